#include "base/secret.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

enum { MAX_WORDS = 8, MAX_WORD = 32, MAX_NAME = 96 };

/* The last words of a name, in lower case and without digits. */
struct words {
    char items[MAX_WORDS][MAX_WORD];
    size_t count;
    bool has_lower_case;
};

static void split_name(const char *name, size_t length, struct words *words)
{
    size_t used = 0;
    for (size_t i = length > MAX_NAME ? length - MAX_NAME : 0; i < length; i++) {
        unsigned char byte = (unsigned char)name[i];
        if (!isalpha(byte) || (used && isupper(byte) && islower((unsigned char)name[i - 1])))
            used = 0;
        if (!isalpha(byte) || used == MAX_WORD - 1)
            continue;
        if (used == 0 && words->count == MAX_WORDS)
            memmove(words->items, words->items + 1, --words->count * MAX_WORD);
        words->count += used == 0;
        words->items[words->count - 1][used++] = (char)tolower(byte);
        words->items[words->count - 1][used] = '\0';
        words->has_lower_case |= islower(byte) != 0;
    }
}

static bool ends_with_any(const char *word, const char *const *endings)
{
    while (*endings && !ws_ends_with(word, *endings))
        endings++;
    return *endings != NULL;
}

static enum ws_secrecy key_secrecy(const char *before, bool is_variable)
{
    if (ws_has_word("sort sorting text input output label target data dataset json jsonl column "
                    "field cache primary foreign partition group index row join metric monitor "
                    "content prompt image model state config public pub idempotency object s",
                    before))
        return WS_SECRET_NEVER;
    /* A column of single-cell data, but Azure Batch has keys too. */
    if (ws_has_word("batch layer obs", before))
        return WS_SECRET_IF_RANDOM;
    bool is_named = ws_has_word("api access secret private auth license licence encryption "
                                "account subscription master signing client app admin shared "
                                "session wandb openai anthropic hf comet aws azure",
                                before);
    return is_named || is_variable ? WS_SECRET_USUALLY : WS_SECRET_IF_MIXED;
}

/* What one word says, given the word before it. */
static enum ws_secrecy word_secrecy(const struct words *words, size_t index)
{
    static const char *const passwords[] = {"password", "passwd", "passcode", NULL};
    static const char *const secrets[] = {"secret",  "apikey",     "accesskey",  "secretkey",
                                          "authkey", "accountkey", "privatekey", NULL};
    const char *word = words->items[index];
    const char *before = index ? words->items[index - 1] : "-";
    if (ws_ends_with(word, "passphrase"))
        return WS_SECRET_PHRASE;
    if (ends_with_any(word, passwords) || strcmp(word, "passwords") == 0)
        return WS_SECRET_ALWAYS;
    if (ends_with_any(word, secrets))
        return WS_SECRET_USUALLY;
    /* A language model's tokens. */
    if (ws_ends_with(word, "token"))
        return ws_has_word("eos bos eod eot pad unk sep cls mask stop start end special image "
                           "placeholder initializer modifier class per next first last max min",
                           before)
                   ? WS_SECRET_NEVER
                   : WS_SECRET_USUALLY;
    if (strcmp(word, "key") == 0)
        return key_secrecy(before, !words->has_lower_case);
    if (ws_has_word("keys tokens", word))
        return ws_has_word("api access auth secret", before) ? WS_SECRET_USUALLY : WS_SECRET_NEVER;
    if (strcmp(word, "pass") == 0)
        return ws_has_word("first second single multi two forward backward low high band", before)
                   ? WS_SECRET_NEVER
                   : WS_SECRET_USUALLY;
    if (ws_has_word("pwd pw pgpass dbpass sshpass requirepass storepass keypass authorization "
                    "bearer cookie jwt psk credential credentials creds secrets",
                    word))
        return WS_SECRET_USUALLY;
    if (strcmp(word, "auth") == 0 && index > 0 &&
        (!words->has_lower_case || ws_has_word("hf api basic proxy http", before)))
        return WS_SECRET_USUALLY;
    if (ws_has_word("auth pat sas", word))
        return WS_SECRET_IF_MIXED;
    return ws_has_word("sig signature", word) ? WS_SECRET_IF_RANDOM : WS_SECRET_NEVER;
}

enum ws_secrecy ws_name_secrecy(const char *name, size_t length)
{
    struct words words = {0};
    split_name(name, length, &words);
    if (words.count == 0)
        return WS_SECRET_NEVER;
    const char *last = words.items[words.count - 1];
    enum ws_secrecy secrecy = word_secrecy(&words, words.count - 1);
    if (!secrecy &&
        (strcmp(last, "wandb") == 0 || ws_has_word(words.count == 1 ? "tokens keys" : "api", last)))
        return WS_SECRET_IF_RANDOM;
    /* DB_PASSWORD_PROD is a password, but --password-file is not. */
    for (size_t i = 0; i + 1 < words.count && !secrecy; i++) {
        enum ws_secrecy inner = word_secrecy(&words, i);
        if (!inner || ws_has_word("file files path dir folder env var name names type length len "
                                  "size stdin prompt url uri endpoint hash sha commit column",
                                  last))
            continue;
        secrecy = inner >= WS_SECRET_ALWAYS ||
                          (inner == WS_SECRET_USUALLY &&
                           (!words.has_lower_case || ws_has_word("value string str", last)))
                      ? WS_SECRET_USUALLY
                      : WS_SECRET_IF_RANDOM;
    }
    /* After a switch such as --no-password comes an argument of its own. */
    if (!secrecy || words.count == 1)
        return secrecy;
    return ws_has_word("no ask skip without", words.items[0]) ? WS_SECRET_IF_RANDOM
           : ws_has_word("use with", words.items[0])          ? WS_SECRET_IF_MIXED
                                                              : secrecy;
}

struct makeup {
    size_t upper, lower, digits;
    size_t longest_run; /* of letters and digits */
};

static struct makeup makeup_of(const char *text, size_t length)
{
    struct makeup makeup = {0};
    for (size_t i = 0, run = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];
        makeup.upper += isupper(byte) != 0;
        makeup.lower += islower(byte) != 0;
        makeup.digits += isdigit(byte) != 0;
        run = isalnum(byte) ? run + 1 : 0;
        makeup.longest_run = run > makeup.longest_run ? run : makeup.longest_run;
    }
    return makeup;
}

static bool is_all(const char *text, size_t length, const char *bytes)
{
    while (length > 0 && strchr(bytes, text[length - 1]))
        length--;
    return length == 0;
}

/* A key in base64 may start with a slash too. */
static bool is_path(const char *value, size_t length, const char *lowered, struct makeup makeup)
{
    static const char *const endings[] = {".json", ".pem", ".txt", ".key", ".yaml", ".yml",
                                          ".toml", ".ini", ".env", ".crt", ".py",   NULL};
    if (*value == '/')
        return makeup.upper < 6 || memchr(value, '.', length) || memchr(value, '_', length);
    return ws_starts_with(value, "./") || ws_starts_with(value, "../") ||
           ws_starts_with(value, "~/") || ends_with_any(lowered, endings);
}

/* 512, 1e-4, 300B */
static bool is_small_number(const char *value, size_t length)
{
    bool has_unit =
        length > 1 && isdigit((unsigned char)*value) && strchr("kKMBT", value[length - 1]);
    return length < 6 && is_all(value, length - has_unit, DIGITS ".-e");
}

bool ws_value_is_secret(enum ws_secrecy secrecy, const char *value, size_t length)
{
    char lowered[MAX_NAME] = "";
    for (size_t i = 0; i < length && length < sizeof lowered; i++)
        lowered[i] = (char)tolower((unsigned char)value[i]);
    bool is_reference = length > 1 && *value == '$' &&
                        (value[1] == '{' || is_all(value + 1, length - 1, UPPER "_"));
    if (!secrecy || length == 0 || is_reference || ws_has_word("true false none null", lowered))
        return false;
    if (secrecy >= WS_SECRET_ALWAYS)
        return true;
    struct makeup makeup = makeup_of(value, length);
    if (is_path(value, length, lowered, makeup) || (*value == '<' && value[length - 1] == '>') ||
        is_small_number(value, length) ||
        ws_has_word("yes no on off auto word subword char byte bpe", lowered))
        return false;
    bool has_letters = makeup.upper + makeup.lower > 0;
    bool is_random =
        length >= 16 && ((makeup.longest_run >= 12 && makeup.digits && has_letters) ||
                         (makeup.upper >= 5 && makeup.lower >= 5) || makeup.longest_run >= 24);
    if (secrecy == WS_SECRET_IF_MIXED)
        return is_random || memchr(value, ':', length) || makeup.longest_run >= 16 ||
               (makeup.longest_run >= 6 && makeup.digits && has_letters);
    return secrecy == WS_SECRET_USUALLY || is_random;
}

bool ws_is_command_end(const char *text)
{
    return !*text || ws_starts_with(text, "<TRUNCATED>");
}

/* Whether this follows a prefix that ordinary names have too, such as hf_Longformer. */
static bool is_token_body(const char *body, size_t length)
{
    struct makeup makeup = makeup_of(body, length);
    size_t unusual = makeup.upper + makeup.digits;
    if (makeup.longest_run >= 30 || (makeup.longest_run >= 20 && unusual >= 6))
        return true;
    if (makeup.longest_run == length && length >= 12 && makeup.upper >= 8)
        return true;
    if (body[length] == '<')
        return ws_is_command_end(body + length);
    return !body[length] && makeup.longest_run >= 7 && makeup.upper >= 3 &&
           makeup.upper * 3 >= length;
}

size_t ws_known_token_length(const char *text)
{
    enum { MAX_JUDGED = 128 };
    static const struct format {
        const char *prefix;
        const char *punctuation; /* that the rest may have */
        size_t min_length;       /* of the rest; 0 if the prefix alone proves little */
    } formats[] = {
        {"hf_", "", 0},         {"api_org_", "", 0},     {"sk-", "-_", 0},
        {"sk_live_", "", 8},    {"sk_test_", "", 8},     {"gsk_", "", 0},
        {"xai-", "", 0},        {"r8_", "", 0},          {"npm_", "", 0},
        {"ghp_", "", 8},        {"gho_", "", 8},         {"ghu_", "", 8},
        {"ghs_", "", 16},       {"ghr_", "", 16},        {"github_pat_", "_", 8},
        {"glpat-", "-_.", 8},   {"xoxb-", "-", 8},       {"xoxp-", "-", 8},
        {"xapp-", "-", 16},     {"AKIA", "", 12},        {"ASIA", "", 16},
        {"AIza", "-_", 16},     {"ya29.", "-_.", 16},    {"eyJ", "-_.=", 16},
        {"nvapi-", "-_", 16},   {"wandb_v1_", "-_", 16}, {"pypi-Ag", "-_", 16},
        {"dckr_pat_", "-_", 8}, {"hvs.", "-_", 20},      {"dapi", "", 32},
    };
    /* Unrolled, it compares with constants. It runs on every part of every file's name. */
#pragma GCC unroll 32
    for (size_t i = 0; i < WS_COUNT(formats); i++) {
        const struct format *format = &formats[i];
        if (text[0] != format->prefix[0] || text[1] != format->prefix[1] ||
            !ws_starts_with(text, format->prefix))
            continue;
        const char *body = text + strlen(format->prefix);
        size_t length = 0;
        for (; isalnum((unsigned char)body[length]) ||
               (body[length] && strchr(format->punctuation, body[length]));
             length++)
            if (length == MAX_JUDGED && !format->min_length && !is_token_body(body, length))
                return 0;
        bool is_cut = length >= 4 && ws_is_command_end(body + length) &&
                      (format->min_length <= 12 || body[length]);
        if (format->min_length ? length >= format->min_length || is_cut
                               : is_token_body(body, length))
            return (size_t)(body - text) + length;
    }
    return 0;
}
