/* Taking a path that may hold a saved report or traces as well as a log. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/scratch.h"
#include "base/text.h"
#include "cli/analysis.h"
#include "cli/traces.h"
#include "join/pair.h"
#include "join/sides.h"
#include "model/detection_facts.h"
#include "read/darshan/log.h"
#include "read/job/inputs.h"
#include "read/report/saved.h"
#include "read/trace/sniff.h"

/* Copies the stream to a file that has no name. The caller closes `*fd` if it is set. Of what is
 * neither log nor trace, and may never end, the head is enough for a reader to refuse it. */
static enum ws_status spool(struct ws_stream *stream, int *fd, struct ws_error *err)
{
    if (ws_scratch_open(fd, err) != WS_OK)
        return err->status;
    if (ws_sniff_trace(stream) || ws_darshan_recognise(stream))
        return ws_stream_copy(stream, *fd, &(uint64_t){0}, err);
    size_t size;
    const unsigned char *head = ws_stream_head(stream, &size);
    return ws_scratch_write(*fd, head, size, err);
}

static const char *renamed(struct ws_arena *arena, const char *text, const char *old,
                           const char *name)
{
    const char *at = strstr(text, old);
    return at ? ws_arena_printf(arena, "%.*s%s%s", (int)(at - text), text, name, at + strlen(old))
              : text;
}

enum ws_status ws_analysis_detect(struct ws_analysis *analysis, struct ws_arena *arena,
                                  const char *const *paths, size_t count, struct ws_reports *out,
                                  struct ws_error *err)
{
    struct ws_traces traces = {0};
    struct ws_report *report = WS_NEW(arena, struct ws_report, 1);
    enum ws_status status = ws_traces_detect(analysis, arena, paths, count, &traces, report, err);
    ws_traces_close(&traces);
    if (status == WS_OK)
        *out = (struct ws_reports){report, 1, 1};
    return status;
}

/* Looking at a pipe's first bytes has used them up, so a copy is analysed. */
static enum ws_status analyse_pipe(struct ws_analysis *analysis, struct ws_arena *arena,
                                   struct ws_stream *stream, const char *name,
                                   struct ws_reports *out, struct ws_error *err)
{
    int fd = -1;
    bool is_trace = ws_sniff_trace(stream);
    enum ws_status status = spool(stream, &fd, err);
    const char *path = ws_arena_printf(arena, "/dev/fd/%d", fd);
    if (status != WS_OK) {
        status = ws_wrap(err, "%s", name);
    } else if ((status = (is_trace ? ws_analysis_detect : ws_analysis_run)(analysis, arena, &path,
                                                                           1, out, err)) != WS_OK) {
        const char *message = ws_arena_strdup(arena, err->message);
        ws_error_set(err, status, "%s", renamed(arena, message, path, name));
    } else {
        out->items[0].inputs.items[0] = name;
        WS_EACH (warning, out->items[0].warnings)
            *warning = renamed(arena, *warning, path, name);
        WS_EACH (finding, out->items[0].findings)
            WS_EACH (command, finding->commands)
                *command = is_trace ? renamed(arena, *command, path, "TRACE") : *command;
    }
    if (fd >= 0)
        close(fd);
    return status;
}

/* A folder with a log stands for that job, whatever else lies there. */
static enum ws_status analyse_folder(struct ws_analysis *analysis, struct ws_arena *arena,
                                     const char *path, struct ws_reports *out, struct ws_error *err)
{
    struct ws_reports all;
    if (ws_analysis_everything(analysis, arena, &path, 1, &all, err) != WS_OK)
        return err->status;
    *out = (struct ws_reports){0};
    WS_EACH (report, all)
        if (ws_report_has_log(report))
            *WS_PUSH(arena, out) = *report;
    if (out->count == 0)
        *out = all;
    return WS_OK;
}

/* Diagnoses or detects, by what the path holds. A saved report is given as it was saved. */
static enum ws_status load(struct ws_analysis *analysis, struct ws_arena *arena, const char *path,
                           struct ws_reports *out, struct ws_error *err)
{
    const char *name = ws_input_name(path);
    struct stat file;
    if (ws_sniff_traces_at(path))
        return ws_analysis_detect(analysis, arena, &path, 1, out, err);
    if (strcmp(path, "-") != 0 && stat(path, &file) == 0 && S_ISDIR(file.st_mode))
        return analyse_folder(analysis, arena, path, out, err);
    struct ws_stream *stream;
    if (ws_stream_open(path, &stream, err) != WS_OK)
        return ws_wrap(err, "%s", name);
    const char *buried =
        ws_darshan_recognise(stream) || ws_sniff_trace(stream) ? NULL : ws_sniff_buried(stream);
    enum ws_status status;
    if (ws_saved_recognise(stream) && !ws_sniff_trace(stream))
        status = ws_saved_read(arena, stream, out, err) == WS_OK ? WS_OK : ws_wrap(err, "%s", name);
    else if (buried)
        status = ws_fail(err, WS_EINPUT, "%s: %s", name, buried);
    else if (ws_stream_can_reopen(stream))
        status = ws_analysis_run(analysis, arena, &path, 1, out, err);
    else
        status = analyse_pipe(analysis, arena, stream, name, out, err);
    ws_stream_close(stream);
    return status;
}

enum ws_status ws_analysis_load_one(struct ws_analysis *analysis, struct ws_arena *arena,
                                    const char *path, const char *commands, struct ws_report *out,
                                    struct ws_error *err)
{
    const char *name = ws_input_name(path);
    struct ws_reports reports = {0};
    enum ws_status status = load(analysis, arena, path, &reports, err);
    if (status != WS_OK)
        return status;
    if (reports.count != 1)
        return ws_fail(err, WS_EUSAGE,
                       "%s holds %zu separate jobs; name one job's log, folder or report", name,
                       reports.count);
    if (ws_report_is_joined(&reports.items[0]))
        ws_sides_part(arena, &reports.items[0]);
    if (!ws_has_word(commands, reports.items[0].command))
        return ws_fail(err, WS_EINPUT, "%s: it is a report of whyslow %s, not of diagnose", name,
                       reports.items[0].command);
    *out = reports.items[0];
    if (out->detection)
        ws_detection_set_facts(arena, out);
    if (out->inputs.count == 0)
        *WS_PUSH(arena, &out->inputs) = name;
    return WS_OK;
}
