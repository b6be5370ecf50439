/* From the paths that a user gave to the jobs that they hold. */
#ifndef WS_READ_JOB_INPUTS_H
#define WS_READ_JOB_INPUTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/progress.h"
#include "base/stream.h"

/* One log, and what its header says. */
struct ws_input {
    const char *path;
    struct ws_stream *stream; /* kept open if it cannot be opened again; else NULL */
    const void *bytes;        /* all of a small log, which saves opening it again; else NULL */
    size_t size;              /* of those */

    bool known; /* it has a header, so the fields below hold */
    bool is_text;
    bool is_trace_text;   /* darshan-dxt-parser's */
    bool is_summary_text; /* only --total, --perf or --file */
    const char *exe;
    int64_t uid;
    int64_t jobid;
    int64_t nprocs;
    int64_t start_s;
    double start_fraction_s;
    double runtime_s; /* 0 in a snapshot */
    double blur_s;    /* how far its start and end may be out, where it has only whole seconds */
    int64_t pid;      /* from the name that Darshan gave the file, or 0 */
    int64_t parent;   /* the process id of the process that forked it without exec, or 0 */
    bool is_snapshot; /* one process's log while its job ran */
    int64_t rank;     /* of a snapshot; -1 if it has no records */
    double latest_s;  /* of a snapshot: its last timestamp */
    uint64_t run;     /* of a snapshot: the number that its ranks' names share, or 0 */
    int64_t process;  /* its number in a job without MPI, set when the job is loaded */
    uint64_t digest;  /* of its first bytes, to know a copy */
    uint64_t opening; /* a digest of so little that a cut-off copy has it too */
    uint64_t length;  /* in bytes, to know the better of two copies */
};

/* When it started, as Unix time. */
static inline double ws_input_start_s(const struct ws_input *input)
{
    return (double)input->start_s + input->start_fraction_s;
}

/* How long it is known to have run: a snapshot, up to its last timestamp. */
static inline double ws_input_length_s(const struct ws_input *input)
{
    return input->runtime_s > input->latest_s ? input->runtime_s : input->latest_s;
}

struct ws_input_list {
    struct ws_input **items;
    size_t count, capacity;
};

struct ws_inputs {
    struct ws_input_list logs;
    struct ws_strings warnings; /* about files that were passed over */
};

/* Looks at each path: a log, "-" for standard input, or a folder that is searched for logs. Fails
 * if a path does not exist, or if there is no log at all; other faults are warnings. Release with
 * ws_inputs_close, even after a failure. */
enum ws_status ws_inputs_survey(struct ws_arena *arena, const char *const *paths, size_t count,
                                const struct ws_progress *progress, struct ws_inputs *out,
                                struct ws_error *err);

/* Closes the streams that were kept open. The rest lives on in the arena. */
void ws_inputs_close(struct ws_inputs *inputs);

/* The process id in the name of a log of this job; 0 if it has none. */
int64_t ws_input_pid(const char *path, int64_t jobid);

/* The name to show for a path. */
const char *ws_input_name(const char *path);

#endif
