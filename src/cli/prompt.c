#include "cli/prompt.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/library.h"
#include "base/lines.h"
#include "base/text.h"
#include "base/units.h"

#define PROMPT "whyslow> "

enum { LONGEST_KEPT = 16 << 10, REPLACEMENT = 0xfffd };

/* libedit is loaded only here, since it and its terminal library would slow every command's start.
 */
static void load_editor(struct ws_prompt *prompt)
{
    static const char *const names[] = {"libedit.so.2", "libedit.so.0", "libedit.so", NULL};
    static const struct ws_library_function functions[] = {
        {"readline", offsetof(struct ws_prompt, read_line)},
        {"add_history", offsetof(struct ws_prompt, add_history)},
    };
    struct ws_error ignored;
    if (ws_library_load(names, functions, WS_COUNT(functions), prompt, &ignored) != WS_OK)
        prompt->read_line = NULL;
}

/* UTF-16 shows by its mark, or by the NUL beside an ASCII character. No question is shorter than
 * two bytes with its line's end, so this waits for nothing that an answer should come before. */
static int read_first_unit(struct ws_prompt *prompt)
{
    int first = getc_unlocked(stdin);
    int second = first == EOF ? EOF : getc_unlocked(stdin);
    prompt->encoding = WS_PROMPT_BYTES;
    if (second == EOF)
        return first;
    if ((first == 0xff && second == 0xfe) || (first && !second)) {
        prompt->encoding = WS_PROMPT_UTF16_LE;
        return second << 8 | first;
    }
    if ((first == 0xfe && second == 0xff) || (!first && second)) {
        prompt->encoding = WS_PROMPT_UTF16_BE;
        return first << 8 | second;
    }
    ungetc(second, stdin);
    return first;
}

/* A byte or a UTF-16 code unit, or EOF. */
static int read_unit(struct ws_prompt *prompt)
{
    if (prompt->encoding == WS_PROMPT_UNKNOWN)
        return read_first_unit(prompt);
    int first = getc_unlocked(stdin);
    if (prompt->encoding == WS_PROMPT_BYTES || first == EOF)
        return first;
    int second = getc_unlocked(stdin);
    if (second == EOF)
        return EOF;
    return prompt->encoding == WS_PROMPT_UTF16_LE ? second << 8 | first : first << 8 | second;
}

/* `held` is a leading surrogate that waits for its partner, or 0. Returns the next such. */
static uint32_t put_utf16(struct ws_buf *text, uint32_t held, uint32_t unit)
{
    bool trails = unit >= 0xdc00 && unit < 0xe000;
    if (held && trails) {
        ws_utf8_encode(text, 0x10000 + ((held - 0xd800) << 10) + (unit - 0xdc00));
        return 0;
    }
    if (held)
        ws_utf8_encode(text, REPLACEMENT);
    if (unit >= 0xd800 && unit < 0xdc00)
        return unit;
    ws_utf8_encode(text, trails ? REPLACEMENT : unit);
    return 0;
}

/* Takes what base/lines.h does, but without reading ahead, so that a line is answered as soon as it
 * has come. A CR ends it at once, and the LF of a CRLF then makes an empty one. */
static char *read_plain(struct ws_prompt *prompt)
{
    struct ws_buf text = {0};
    uint32_t held = 0;
    int unit;
    for (size_t count = 0; (unit = read_unit(prompt)) != EOF && unit != '\n' && unit != '\r';
         count++) {
        if (count == WS_ENDLESS_LINE) {
            ws_error_set(&prompt->failure, WS_EINPUT, "standard input: a line is over %s long",
                         ws_bytes(WS_ENDLESS_LINE).text);
            break;
        }
        if (text.length > LONGEST_KEPT || (text.length == 0 && (unit == ' ' || unit == '\t')))
            continue;
        if (unit == 0)
            ws_buf_putc(&text, WS_LINES_NUL);
        else if (prompt->encoding == WS_PROMPT_BYTES)
            ws_buf_putc(&text, (char)unit);
        else
            held = put_utf16(&text, held, (uint32_t)unit);
    }
    if (ferror(stdin))
        ws_error_set(&prompt->failure, WS_ESYSTEM, "reading standard input: %s", strerror(errno));
    if (prompt->failure.status != WS_OK || (unit == EOF && text.length == 0)) {
        ws_buf_free(&text);
        return NULL;
    }
    ws_buf_putc(&text, '\n');
    return text.data;
}

/* The caller frees the line. */
static char *read_raw(struct ws_prompt *prompt)
{
    if (prompt->read_line) {
        /* The editor needs the user's character set; nothing else may depend on it. */
        setlocale(LC_CTYPE, "");
        char *line = prompt->read_line(PROMPT);
        setlocale(LC_CTYPE, "C");
        if (line && *line)
            prompt->add_history(line);
        return line;
    }
    if (prompt->at_terminal)
        fputs(PROMPT, stderr);
    return read_plain(prompt);
}

const char *ws_prompt_read(struct ws_prompt *prompt, struct ws_arena *arena)
{
    if (!prompt->started) {
        prompt->started = true;
        prompt->at_terminal = isatty(STDIN_FILENO);
        prompt->encoding = prompt->at_terminal ? WS_PROMPT_BYTES : WS_PROMPT_UNKNOWN;
        if (prompt->at_terminal && isatty(STDOUT_FILENO))
            load_editor(prompt);
    }
    char *line = read_raw(prompt);
    if (!line)
        return NULL;
    const char *start = line + (ws_starts_with(line, "\xef\xbb\xbf") ? 3 : 0);
    start += strspn(start, " \t\r\n");
    size_t length = strlen(start);
    while (length > 0 && isspace((unsigned char)start[length - 1]))
        length--;
    const char *question = ws_arena_strndup(arena, start, length);
    free(line);
    return question;
}
