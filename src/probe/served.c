/* Whether a device is known to have served a section of somebody's fio job. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "probe/foreign.h"
#include "probe/plan.h"
#include "probe/proof.h"

/* fio samples the kernel's counters every 250 ms, and misses what follows a section's last sample.
 */
#define UNCOUNTED_S 0.3

/* Of the I/O that fio made, the share that the devices must have counted to prove that they served
 * it, and the share below which they cannot have. */
#define SERVED_SHARE 0.8
#define UNSERVED_SHARE 0.5

static double countable_share(const struct ws_fio_side *side)
{
    return side->runtime_s > UNCOUNTED_S ? 1 - UNCOUNTED_S / side->runtime_s : 0;
}

/* The devices' count as a share of `made`. Bytes are exact. Requests can be split on the way down,
 * but direct ones cannot vanish. NaN without counters. */
static double served_share(const struct ws_fio_device *device, struct ws_fio_device made)
{
    return isnan(device->bytes) ? device->requests / made.requests : device->bytes / made.bytes;
}

static bool may_be_direct(const struct ws_fio_job *job)
{
    return job->options_known ? ws_fio_is_direct(job) : !ws_starts_with(job->name, WS_CACHED);
}

/* The counters are of the whole run, so they vouch for a section only if they cover all of them. */
static bool counters_cover(const struct ws_fio_run *run, const struct ws_fio_job *own,
                           enum ws_op op)
{
    struct ws_fio_device made = {0};
    WS_EACH (job, run->jobs) {
        double share = job == own || may_be_direct(job) ? countable_share(&job->sides[op]) : 0;
        made.requests += share * job->sides[op].requests;
        made.bytes += share * job->sides[op].bytes;
    }
    return made.bytes > 0 && served_share(&run->device[op], made) >= SERVED_SHARE;
}

static bool have_same(const struct ws_fio_job *a, const struct ws_fio_job *b, const char *option)
{
    const char *left = ws_fio_option(a, option);
    const char *right = ws_fio_option(b, option);
    return left && right ? strcmp(left, right) == 0 : left == right;
}

/* Unless they are named, a job's files are called after the job. */
static bool use_same_files(const struct ws_fio_job *writer, const struct ws_fio_job *reader)
{
    const char *listed = ws_fio_option(reader, "filename");
    if (strcmp(writer->name, WS_FILL) == 0 && listed && ws_starts_with(listed, "whyslow.data."))
        return true;
    const char *format = ws_fio_option(reader, "filename_format");
    bool named = listed || (format && !strstr(format, "$jobname"));
    return have_same(writer, reader, "directory") && have_same(writer, reader, "filename") &&
           have_same(writer, reader, "filename_format") &&
           (named || strcmp(writer->name, reader->name) == 0);
}

/* The bytes that the reader's jobs on one host range over. */
static double dataset_bytes(const struct ws_fio_job *reader)
{
    bool shared = ws_fio_option(reader, "filename") && !ws_fio_flag(reader, "offset_increment");
    return ws_fio_extent(reader) * (shared ? 1 : fmax(ws_fio_size(reader, "numjobs"), 1));
}

static bool was_written_first(const struct ws_fio_run *run, const struct ws_fio_job *reader)
{
    double written = 0;
    WS_EACH (job, run->jobs)
        if (job->group < reader->group && strcmp(job->host, reader->host) == 0 &&
            use_same_files(job, reader))
            written += fmin(job->sides[WS_WRITE].bytes, ws_fio_extent(job) * job->jobs);
    return written >= 0.99 * dataset_bytes(reader);
}

/* Network file systems have no counters, so the files have to rule out holes and caches. */
static bool files_suffice(const struct ws_fio_run *run, const struct ws_fio_job *job, enum ws_op op)
{
    if (!job->options_known || !isnan(run->device[op].requests))
        return false;
    if (op == WS_WRITE && ws_fio_extent(job) > 0 && !ws_fio_repeats(job, op))
        return true;
    return ws_fio_is_direct(job) && dataset_bytes(job) >= WS_BEYOND_CACHES_BYTES &&
           (op == WS_WRITE || was_written_first(run, job));
}

void ws_audit_device(const struct ws_fio_run *run, const struct ws_entry *entry,
                     struct ws_profile *profile)
{
    const struct ws_fio_job *job = entry->job;
    enum ws_op op = entry->side == &job->sides[WS_READ] ? WS_READ : WS_WRITE;
    const struct ws_fio_device *device = &run->device[op];
    double bytes = countable_share(entry->side) * profile->bytes;
    /* Read-ahead joins buffered reads, so only their bytes can be compared. */
    double requests =
        strcmp(profile->access, "buffered") == 0 ? NAN : bytes / profile->request_bytes;
    if (op == WS_READ && !*profile->cache && !ws_profile_is_cached_pass(profile) &&
        served_share(device, (struct ws_fio_device){requests, bytes}) < UNSERVED_SHARE)
        profile->cache = WS_NEVER_WRITTEN;

    /* Write-back joins buffered writes too. Whether they were flushed is audited by itself. */
    bool written_back = op == WS_WRITE && strcmp(profile->access, "buffered") == 0 &&
                        isnan(device->bytes) && device->requests > 0;
    profile->evidence = *profile->cache                                ? WS_NO_EVIDENCE
                        : written_back || counters_cover(run, job, op) ? WS_BY_COUNTERS
                        : files_suffice(run, job, op)                  ? WS_BY_FILES
                                                                       : WS_NO_EVIDENCE;
}
