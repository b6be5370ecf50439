#include <math.h>
#include <string.h>

#include "base/text.h"
#include "cli/output.h"

enum { COMMENT_WIDTH = 78 };

static void write_comment(struct ws_buf *out, const char *text)
{
    while (*text) {
        size_t length = strlen(text);
        if (length > COMMENT_WIDTH)
            for (length = COMMENT_WIDTH; length > 1 && text[length] != ' ';)
                length--;
        ws_buf_printf(out, "# %.*s\n", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

/* Exactly, so that reading it back changes nothing. */
static void write_value(struct ws_buf *out, double value, enum ws_unit unit)
{
    static const char *const sizes[] = {"B", "KiB", "MiB", "GiB"};
    size_t size = 0;
    if (unit == WS_UNIT_BYTES || unit == WS_UNIT_RATE) {
        for (; size + 1 < WS_COUNT(sizes) && fmod(value, 1024) == 0; size++)
            value /= 1024;
        ws_buf_printf(out, "%.15g %s%s\n", value, sizes[size], unit == WS_UNIT_RATE ? "/s" : "");
    } else if (unit == WS_UNIT_FRACTION) {
        ws_buf_printf(out, "%.12g%%\n", 100 * value);
    } else {
        ws_buf_printf(out, "%.15g%s\n", value, unit == WS_UNIT_SECONDS ? " s" : "");
    }
}

static void write_text(struct ws_buf *out, const char *name, const char *value, const char *usual,
                       const char *reason)
{
    ws_buf_putc(out, '\n');
    write_comment(out, reason);
    bool changed = value && usual ? strcmp(value, usual) != 0 : value != usual;
    const char *quote = !value || !strpbrk(value, "#; ") ? "" : strchr(value, '"') ? "'" : "\"";
    ws_buf_printf(out, "%s%s =%s%s", changed ? "" : "; ", name, value ? " " : "", quote);
    ws_text_escape(out, value ? value : "");
    ws_buf_printf(out, "%s\n", quote);
}

/* A URL may hold a password, or a key in its query. */
static const char *without_secrets(struct ws_arena *arena, const char *url)
{
    const char *host = url && strstr(url, "://") ? strstr(url, "://") + 3 : url;
    if (!url)
        return NULL;
    const char *at = memrchr(host, '@', strcspn(host, "/"));
    const char *rest = at ? at + 1 : host;
    return ws_arena_printf(arena, "%.*s%.*s", (int)(host - url), url, (int)strcspn(rest, "?"),
                           rest);
}

static void write_model(struct ws_buf *out, struct ws_arena *arena, const struct ws_config *config)
{
    const struct ws_config usual = ws_config_default(arena);
    const struct ws_model_settings *model = &config->model;
#define NUMBER(name, member, reason)                                                               \
    write_text(out, name, ws_arena_printf(arena, "%.15g", model->member),                          \
               ws_arena_printf(arena, "%.15g", usual.model.member), reason)
    ws_buf_puts(out, "\n[model]\n");
    write_text(out, "name", model->name, NULL,
               "The language model. Without a name or a url, nothing leaves this machine.");
    write_text(out, "url", without_secrets(arena, model->url), NULL,
               "Its server, shown here without any password or query.");
    write_text(
        out, "api", model->api ? model->api : "auto", "auto",
        ws_arena_printf(arena, "%s; auto goes by the url and the name.", ws_api_list(arena)));
    write_text(out, "key_file", model->key_file.path, NULL,
               "A file that holds the server's key, if WHYSLOW_API_KEY does not.");
    write_text(out, "redact",
               model->redact == WS_REDACT_ALWAYS  ? "yes"
               : model->redact == WS_REDACT_NEVER ? "no"
                                                  : "auto",
               "auto",
               "Whether to hide paths, users and hosts; auto: from a model on another machine.");
    NUMBER("context", context_tokens,
           "The tokens that the model takes in one call, with its reply.");
    NUMBER("timeout", timeout_s, "The seconds to wait while the server sends nothing.");
    NUMBER("concurrency", concurrency, "The calls to have in flight at once.");
    write_text(out, "cache_dir", model->cache_dir, usual.model.cache_dir,
               "Where replies are kept. Empty: nowhere.");
    write_text(out, "embedding_name", model->embedding_name, NULL,
               "A model whose embeddings are to help in searching the passages.");
    write_text(out, "embedding_url", without_secrets(arena, model->embedding_url), NULL,
               "Its server, if that is not the url above.");
    write_text(out, "embedding_key_file", model->embedding_key_file.path, NULL,
               "A file that holds that server's key.");
#undef NUMBER
    ws_buf_puts(out, "\n[knowledge]\n");
    write_text(out, "site", config->site_knowledge, NULL,
               "The index of the passages that the site added for everyone.");
    write_text(out, "user", config->user_knowledge, usual.user_knowledge,
               "The index that \"whyslow kb add\" writes to.");
}

static void write_jobs(struct ws_buf *out, struct ws_arena *arena, const struct ws_config *config)
{
    const struct ws_job_settings usual = ws_config_default(arena).jobs;
    const struct ws_job_settings *jobs = &config->jobs;
    ws_buf_puts(out, "\n[jobs]\n");
    write_text(out, "logs", jobs->logs, NULL,
               "Where --job looks for logs: folders parted by colons, in which $USER is the job's "
               "owner. Empty: where darshan-config says.");
    write_text(out, "longest_days", ws_arena_printf(arena, "%d", jobs->longest_days),
               ws_arena_printf(arena, "%d", usual.longest_days),
               "Logs with one id that lie more days apart are of different jobs.");
    write_text(out, "tips_from",
               jobs->tips_severity == WS_SEVERITIES ? "never"
                                                    : ws_severity_name(jobs->tips_severity),
               ws_severity_name(usual.tips_severity),
               "The least severity for which --brief, and so a scheduler's hook, gives tips: low, "
               "medium, high or never.");
    write_text(out, "tips_least_cost", ws_arena_printf(arena, "%.15g", jobs->tips_cost_s),
               ws_arena_printf(arena, "%.15g", usual.tips_cost_s),
               "The seconds that a problem must also have cost.");
}

static void write_storage(struct ws_buf *out, const struct ws_config *config)
{
    ws_buf_puts(out, "\n[storage]\n\n# For each mount, a saved probe to price jobs against: "
                     "/scratch = scratch.json\n");
    WS_EACH (probe, config->probes)
        write_text(out, probe->mount, probe->path, NULL, "The probe of this mount.");
}

static enum ws_status run(struct ws_invocation *call, struct ws_error *err)
{
    struct ws_buf out = {0};
    ws_buf_puts(&out, "# whyslow's settings. Defaults are commented out.\n");
    WS_EACH (file, call->config.files)
        ws_buf_printf(&out, "# Read: %s\n", ws_text_safe(call->arena, *file));
    ws_buf_printf(&out, "version = %d\n\n[thresholds]\n", WS_CONFIG_VERSION);

    struct ws_thresholds defaults = ws_thresholds_default();
    size_t count;
    const struct ws_threshold *rows = ws_thresholds_list(&count);
    for (const struct ws_threshold *row = rows; row < rows + count; row++) {
        double value = ws_thresholds_get(&call->config.thresholds, row);
        ws_buf_putc(&out, '\n');
        write_comment(&out, row->reason);
        ws_buf_printf(&out, "%s%s = ", value == ws_thresholds_get(&defaults, row) ? "; " : "",
                      row->name);
        write_value(&out, value, row->unit);
    }
    write_model(&out, call->arena, &call->config);
    write_jobs(&out, call->arena, &call->config);
    write_storage(&out, &call->config);
    return ws_output_send(call, &out, err);
}

const struct ws_command ws_command_config = {
    .name = "config",
    .operands = "",
    .summary = "the settings in force, as a config file to edit",
    .description = "Prints every setting with its value and its reason, as a config file.\n\n"
                   "These files are read in turn, each overriding those before:\n"
                   "  /etc/whyslow/config.ini, or $WHYSLOW_SITE_CONFIG\n"
                   "  ~/.config/whyslow/config.ini, or the same under $XDG_CONFIG_HOME\n"
                   "  $WHYSLOW_CONFIG\n"
                   "  the FILE of --config\n",
    .examples = "  whyslow config\n"
                "  whyslow config -o mine.ini && whyslow diagnose --config mine.ini job.darshan\n",
    .takes = WS_TAKES_OUTPUT | WS_TAKES_CONFIG,
    .run = run,
};
