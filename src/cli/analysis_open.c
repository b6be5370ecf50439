/* Setting up an analysis: which model, if any, and which knowledge. */
#include <string.h>

#include "cli/analysis.h"
#include "cli/console.h"

static enum ws_status embed(void *client, struct ws_arena *arena, const char *const *texts,
                            size_t count, float **vectors, size_t *dimensions, struct ws_error *err)
{
    return ws_client_embed(client, arena, texts, count, vectors, dimensions, err);
}

static bool redacts(void *client)
{
    return ws_client_redacts_embeddings(client);
}

static struct ws_model_settings settings_for(const struct ws_invocation *call)
{
    if (call->no_model || !(call->command->takes & WS_TAKES_MODEL))
        return (struct ws_model_settings){0};
    struct ws_model_settings model = call->config.model;
    model.name = call->model ? call->model : model.name;
    if (call->model_url) {
        /* The config's API is that of the config's server. */
        bool same = model.url && strcmp(model.url, call->model_url) == 0;
        model.api = same || !model.url ? model.api : NULL;
        model.url = call->model_url;
    }
    model.cache_dir = call->no_cache ? NULL : model.cache_dir;
    model.redact = call->redact == WS_REDACT_IF_REMOTE ? model.redact : call->redact;
    model.dry_run = call->dry_run;
    return model;
}

enum ws_status ws_analysis_open(struct ws_analysis *analysis, const struct ws_invocation *call,
                                struct ws_error *err)
{
    *analysis = (struct ws_analysis){
        .call = call,
        .model = settings_for(call),
        .knowledge = {.site_path = call->config.site_knowledge,
                      .user_path = call->config.user_knowledge},
    };
    const struct ws_model_settings *model = &analysis->model;
    analysis->has_model = analysis->reviews =
        model->name || (model->url && (call->model_url || !model->embedding_name));
    if (call->dry_run && call->format == WS_FORMAT_HTML)
        return ws_fail(err, WS_EUSAGE, "--dry-run shows its requests as text or JSON, not as HTML");
    if (call->dry_run && !analysis->has_model)
        return ws_fail(
            err, WS_EUSAGE,
            "--dry-run shows what a model would be sent, so it needs --model or --model-url");
    if (ws_analysis_open_probes(analysis, err) != WS_OK)
        return err->status;
    if (!analysis->has_model && !model->embedding_name)
        return WS_OK;
    if (ws_client_open(model, &analysis->client, err) != WS_OK)
        return err->status;
    analysis->knowledge.cache_dir = model->cache_dir;
    if (model->embedding_name && !call->dry_run && model->redact != WS_REDACT_ALWAYS)
        analysis->knowledge.embedder = (struct ws_embedder){.model = model->embedding_name,
                                                            .embed = embed,
                                                            .redacts = redacts,
                                                            .context = analysis->client};
    return WS_OK;
}

void ws_analysis_close(struct ws_analysis *analysis)
{
    ws_knowledge_close(&analysis->knowledge);
    ws_client_close(analysis->client);
    analysis->client = NULL;
}

const struct ws_progress *ws_analysis_progress(const struct ws_analysis *analysis)
{
    return analysis->silent ? NULL : ws_console_progress(analysis->call);
}

struct ws_agent ws_analysis_agent(struct ws_analysis *analysis)
{
    return (struct ws_agent){
        .client = analysis->has_model ? analysis->client : NULL,
        .settings = &analysis->model,
        .knowledge = &analysis->knowledge,
        .progress = ws_analysis_progress(analysis),
    };
}

void ws_analysis_note_trouble(const struct ws_analysis *analysis, struct ws_arena *arena,
                              struct ws_strings *warnings)
{
    if (analysis->knowledge.trouble.status != WS_OK)
        ws_strings_add(arena, warnings,
                       "The search for passages went on without part of its means: %s.",
                       analysis->knowledge.trouble.message);
}
