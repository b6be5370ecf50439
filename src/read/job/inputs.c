#include "read/job/inputs.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/map.h"
#include "base/text.h"
#include "base/walk.h"
#include "read/darshan/log.h"

/* A binary log's first bytes hold the sizes of all its regions; a text's reach its first records.
 */
enum { DIGESTED = 16 << 10 };

enum { SMALLEST_HEADER = 360 }; /* of a binary log */

enum { MOST_KEPT = 4 << 20 }; /* bytes of small logs, in one survey */

struct survey {
    struct ws_arena *arena;
    const struct ws_progress *progress;
    struct ws_inputs *inputs;
    struct ws_input *input; /* the one being looked at */
    bool saw_trace;
    bool saw_records;
    bool saw_summary;
    uint64_t trace_id;
    uint64_t region_sizes; /* a digest of them */
    size_t kept_size;
    size_t foreign_count;
    const char *first_foreign;
    struct ws_error first_failure;
};

const char *ws_input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static bool on_header(void *context, const struct ws_log_header *header)
{
    struct survey *survey = context;
    struct ws_input *input = survey->input;
    input->known = header->known;
    input->is_text = header->is_text;
    input->exe = ws_arena_strdup(survey->arena, header->exe);
    input->uid = header->uid;
    input->jobid = header->jobid;
    input->nprocs = header->nprocs;
    input->start_s = header->start_s;
    input->start_fraction_s = fmin(fmax((double)header->start_ns / 1e9, 0), 1);
    input->runtime_s = header->runtime_s > 0 && header->runtime_s < 1e9 ? header->runtime_s : 0;
    input->is_snapshot = header->known && header->end_s == 0;
    input->blur_s = strcmp(header->format, "3.41") < 0 ? 2 : header->is_text;
    const char *parent = strstr(header->metadata, "fork_parent=");
    for (size_t i = 0; i < WS_MODULE_COUNT; i++)
        survey->region_sizes = survey->region_sizes * 31 + header->modules[i].stored_size;
    input->parent = parent ? strtoll(strchr(parent, '=') + 1, NULL, 10) : 0;
    return input->is_text || input->is_snapshot;
}

static void on_record(void *context, const struct ws_log_record *record)
{
    struct survey *survey = context;
    struct ws_input *input = survey->input;
    const struct ws_schema *schema = ws_schema_of(record->module);
    survey->saw_summary |= record->is_total;
    survey->saw_records |= !record->is_total;
    if (record->is_total || (!input->is_snapshot && input->opening))
        return;
    double latest_s = 0;
    for (size_t i = schema->integer_count; i < schema->field_count; i++)
        if (record->values[i].f > latest_s && record->values[i].f < 1e9 &&
            ws_ends_with(schema->fields[i], "_TIMESTAMP"))
            latest_s = record->values[i].f;
    if (latest_s > 0 && !input->opening)
        input->opening =
            record->id ^ ws_hash(record->values, schema->field_count * sizeof *record->values);
    if (!input->is_snapshot)
        return;
    if (record->rank > input->rank)
        input->rank = record->rank;
    input->latest_s = fmax(input->latest_s, latest_s);
}

static void on_trace(void *context, const struct ws_log_trace *trace)
{
    struct survey *survey = context;
    survey->saw_trace = true;
    survey->trace_id = trace->id;
}

static void on_segments(void *context, bool written, const struct ws_log_segment *segments,
                        size_t count)
{
    (void)written;
    struct survey *survey = context;
    if (count > 0 && !survey->input->opening)
        survey->input->opening = survey->trace_id ^ ws_hash(segments, sizeof *segments);
}

static void on_summary(void *context, const struct ws_log_summary *summary)
{
    (void)summary;
    ((struct survey *)context)->saw_summary = true;
}

/* Reads what the header says. For text, and for a pipe, only the first bytes are looked at. */
static enum ws_status describe(struct survey *survey, struct ws_stream *stream,
                               struct ws_error *err)
{
    struct ws_input *input = survey->input;
    struct ws_sink sink = {.context = survey,
                           .header = on_header,
                           .record = on_record,
                           .trace = on_trace,
                           .segments = on_segments,
                           .summary = on_summary};
    struct ws_read_options options = {.threads = 1};
    size_t size;
    const unsigned char *head = ws_stream_head(stream, &size);
    input->digest = ws_hash(head, size < DIGESTED ? size : DIGESTED);
    input->length = size < WS_STREAM_HEAD ? size : ws_stream_size(stream);
    survey->saw_trace = survey->saw_records = survey->saw_summary = false;
    survey->region_sizes = 0;

    struct ws_stream *front = ws_stream_from_memory(head, size);
    enum ws_status status = ws_darshan_read(front, &sink, &options, err);
    ws_stream_close(front);
    if (!input->is_text || !input->opening)
        input->opening = !input->is_text && size >= SMALLEST_HEADER ? ws_hash(head, SMALLEST_HEADER)
                                                                    : input->digest;
    input->opening ^= survey->region_sizes;
    input->is_trace_text = survey->saw_trace && !survey->saw_records;
    input->is_summary_text = survey->saw_summary && !survey->saw_records;
    if (input->is_snapshot && !input->is_text && ws_stream_can_reopen(stream))
        return ws_darshan_read(stream, &sink, &options, err);
    /* A failure past the header may be an effect of having only the first bytes. */
    return status != WS_OK && size == WS_STREAM_HEAD && ws_darshan_recognise(stream) &&
                   (input->exe || memchr(head, '\n', size))
               ? WS_OK
               : status;
}

/* Opening a file is what costs most on a parallel file system. A snapshot goes on changing. */
static void keep_if_small(struct survey *survey, const struct ws_stream *stream)
{
    size_t size;
    const unsigned char *head = ws_stream_head(stream, &size);
    if (ws_stream_plain_file(stream) < 0 || size != ws_stream_size(stream) ||
        survey->input->is_snapshot || survey->kept_size + size > MOST_KEPT)
        return;
    survey->kept_size += size;
    survey->input->bytes = memcpy(ws_arena_alloc(survey->arena, size, 1), head, size);
    survey->input->size = size;
}

/* Darshan names a snapshot USER_PROGRAM_idN_mmap-log-RUN-RANK.darshan. */
static uint64_t run_of(const char *path)
{
    static const char mark[] = "_mmap-log-";
    const char *name = strrchr(path, '/');
    const char *run = strstr(name ? name : path, mark);
    return run ? strtoull(run + sizeof mark - 1, NULL, 10) : 0;
}

/* Darshan names a finished log USER_PROGRAM_idJOB-PID_DATE-....darshan. */
int64_t ws_input_pid(const char *path, int64_t jobid)
{
    char mark[32];
    int length = snprintf(mark, sizeof mark, "_id%" PRId64 "-", jobid);
    const char *name = strrchr(path, '/');
    const char *found = strstr(name ? name : path, mark);
    int64_t pid = found ? strtoll(found + length, NULL, 10) : 0;
    return pid > 0 && pid <= INT32_MAX ? pid : 0;
}

/* `*foreign` is set for a file that does not claim to be a log. */
static enum ws_status add_file(struct survey *survey, const char *path, bool *foreign,
                               struct ws_error *err)
{
    struct ws_stream *stream;
    *foreign = false;
    if (ws_stream_open(path, &stream, err) != WS_OK)
        return ws_wrap(err, "%s", ws_input_name(path));
    struct ws_input *input = survey->input = WS_NEW(survey->arena, struct ws_input, 1);
    *input = (struct ws_input){.path = ws_arena_strdup(survey->arena, path), .rank = -1};
    if (describe(survey, stream, err) != WS_OK) {
        *foreign = !ws_darshan_recognise(stream) && !strstr(path, ".darshan");
        ws_stream_close(stream);
        return ws_wrap(err, "%s", ws_input_name(path));
    }
    if (!input->exe)
        input->exe = "";
    input->run = input->is_snapshot ? run_of(path) : 0;
    input->pid = ws_input_pid(path, input->jobid);
    keep_if_small(survey, stream);
    if (ws_stream_can_reopen(stream))
        ws_stream_close(stream);
    else
        input->stream = stream;
    *WS_PUSH(survey->arena, &survey->inputs->logs) = input;
    ws_progress_report(survey->progress, "looking for logs", survey->inputs->logs.count, 0);
    return WS_OK;
}

static void pass_over(struct survey *survey, const struct ws_error *cause)
{
    if (survey->first_failure.status == WS_OK)
        survey->first_failure = *cause;
    *WS_PUSH(survey->arena, &survey->inputs->warnings) =
        ws_arena_printf(survey->arena, "Left out %s.", cause->message);
}

static void on_unreadable(void *context, const char *path, const char *reason)
{
    struct ws_error cause;
    ws_error_set(&cause, WS_EINPUT, "%s: %s", path, reason);
    pass_over(context, &cause);
}

static void on_file(void *context, const char *path, const struct stat *status)
{
    (void)status;
    struct survey *survey = context;
    struct ws_error cause;
    bool foreign = false;
    if (add_file(survey, path, &foreign, &cause) == WS_OK)
        return;
    if (!foreign)
        pass_over(survey, &cause);
    else if (survey->foreign_count++ == 0)
        survey->first_foreign = ws_arena_strdup(survey->arena, path);
}

static enum ws_status add_folder(struct survey *survey, const char *path, struct ws_error *err)
{
    size_t before = survey->inputs->logs.count;
    survey->first_failure.status = WS_OK;
    ws_walk(path, &(struct ws_walker){on_file, on_unreadable, survey});
    if (survey->inputs->logs.count > before)
        return WS_OK;
    if (survey->first_failure.status != WS_OK)
        return ws_fail(err, WS_EINPUT, "%s", survey->first_failure.message);
    return ws_fail(err, WS_EINPUT, "%s: the folder holds no Darshan log", path);
}

enum ws_status ws_inputs_survey(struct ws_arena *arena, const char *const *paths, size_t count,
                                const struct ws_progress *progress, struct ws_inputs *out,
                                struct ws_error *err)
{
    struct survey survey = {.arena = arena, .progress = progress, .inputs = out};
    *out = (struct ws_inputs){0};
    for (size_t i = 0; i < count; i++) {
        struct stat status = {0};
        bool foreign = false;
        bool exists = strcmp(paths[i], "-") == 0 || stat(paths[i], &status) == 0;
        if (exists && S_ISDIR(status.st_mode)) {
            if (add_folder(&survey, paths[i], err) != WS_OK)
                return err->status;
        } else if (add_file(&survey, paths[i], &foreign, err) != WS_OK) {
            /* Among many files, as a shell pattern gives them, a bad one does not stop the rest. */
            if (!exists || count == 1)
                return err->status;
            pass_over(&survey, err);
        }
    }
    if (out->logs.count == 0)
        return ws_fail(err, WS_EINPUT, "%s", survey.first_failure.message);
    if (survey.foreign_count == 1)
        ws_strings_add(arena, &out->warnings, "Passed over %s, which is not a Darshan log.",
                       survey.first_foreign);
    else if (survey.foreign_count > 1)
        ws_strings_add(arena, &out->warnings,
                       "Passed over %zu files that are not Darshan logs, such as %s.",
                       survey.foreign_count, survey.first_foreign);
    return WS_OK;
}

void ws_inputs_close(struct ws_inputs *inputs)
{
    WS_EACH (input, inputs->logs) {
        ws_stream_close((*input)->stream);
        (*input)->stream = NULL;
    }
}
