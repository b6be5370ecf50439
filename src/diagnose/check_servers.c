/* A server that is slower than its peers for the same work, and not because it has more of it. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/buf.h"
#include "base/stats.h"
#include "diagnose/advice.h"
#include "diagnose/servers.h"

enum { MOST_SLOW_SERVERS = 16 };

struct culprits {
    WS_LIST(const struct ws_server *) servers;
    bool *is_slow;  /* by the server's index */
    bool ambiguous; /* they always hold the same files, so any one of them may be the slow one */
    double slow_s;  /* for a file, or for a request */
    double usual_s;
    double samples;
};

/* An overloaded server is slow in proportion to its load. That is the layout's fault. */
static bool load_explains(struct ws_case *c, const struct ws_server *server, double slowdown)
{
    const struct ws_servers *servers = ws_case_servers(c);
    double load = ws_ratio(servers->loads[server->index].bytes, servers->median_bytes);
    return load >= 1.5 && slowdown / load < c->limits->slow_factor * 0.8;
}

static void accuse(struct ws_case *c, struct culprits *culprits, const struct ws_server *server)
{
    *WS_PUSH(c->work, &culprits->servers) = server;
    culprits->is_slow[server->index] = true;
}

static bool touches_culprit(const struct ws_stripes *stripes, const struct culprits *culprits)
{
    for (size_t i = 0; stripes && i < stripes->count; i++)
        if (stripes->servers[i] && culprits->is_slow[stripes->servers[i]->index])
            return true;
    return false;
}

struct tally {
    double files;
    double slow;
    double slowdown; /* summed over the slow ones */
};

/* Counts the files on each server that no culprit so far explains. The last entry is for all. */
static void tally_files(struct ws_case *c, const struct culprits *culprits, struct tally *tallies)
{
    size_t count = c->job->servers.count;
    for (size_t i = 0; i <= count; i++)
        tallies[i] = (struct tally){0};
    WS_EACH (sample, ws_case_servers(c)->samples) {
        if (culprits->servers.count > 0 && touches_culprit(sample->stripes, culprits))
            continue;
        bool slow = sample->slowdown >= c->limits->slow_factor;
        for (size_t i = 0; i <= sample->stripes->count; i++) {
            if (i < sample->stripes->count && !sample->stripes->servers[i])
                continue;
            struct tally *tally =
                &tallies[i < sample->stripes->count ? sample->stripes->servers[i]->index : count];
            tally->files++;
            tally->slow += slow;
            tally->slowdown += slow ? sample->slowdown : 0;
        }
    }
}

/* How unlikely it is, as a log-likelihood, that chance put so many of the slow files on one server.
 */
static double surprise(const struct tally *server, const struct tally *all)
{
    double p = ws_ratio(server->slow, server->files);
    double q = ws_ratio(all->slow, all->files);
    if (server->slow < 2 || p < 0.1 || p < 2 * q)
        return 0;
    return server->files * (p * log(p / q) + (p < 1 ? (1 - p) * log((1 - p) / (1 - q)) : 0));
}

/* From the counters: take the server that best explains the slow files, set its files aside,
 * repeat. */
static void find_by_files(struct ws_case *c, struct culprits *culprits)
{
    size_t count = c->job->servers.count;
    struct tally *tallies = WS_NEW(c->work, struct tally, count + 1);
    while (culprits->servers.count < MOST_SLOW_SERVERS) {
        tally_files(c, culprits, tallies);
        const struct tally *best = NULL;
        double most = log(fmax(ws_case_servers(c)->used, 2)) + 2.5;
        for (size_t i = 0; i < count; i++) {
            double score = surprise(&tallies[i], &tallies[count]);
            if (score > most && !load_explains(c, c->job->servers.items[i],
                                               tallies[i].slowdown / tallies[i].slow)) {
                most = score;
                best = &tallies[i];
            }
        }
        if (!best)
            return;
        size_t before = culprits->servers.count;
        for (size_t i = 0; i < count; i++)
            if (tallies[i].files == best->files && tallies[i].slowdown == best->slowdown)
                accuse(c, culprits, c->job->servers.items[i]);
        culprits->ambiguous |= culprits->servers.count > before + 1;
    }
}

static void claim_by_files(struct ws_case *c, struct ws_suspect *suspect, struct culprits *culprits)
{
    const struct ws_servers *servers = ws_case_servers(c);
    double *slow = WS_NEW(c->work, double, servers->samples.count);
    double *usual = WS_NEW(c->work, double, servers->samples.count);
    size_t count = 0;
    float *shares = WS_NEW(c->work, float, servers->samples.count);
    WS_EACH (sample, servers->samples) {
        if (sample->slowdown >= 1.5 && touches_culprit(sample->stripes, culprits)) {
            shares[sample - servers->samples.items] =
                (float)((1 - 1 / sample->slowdown) * sample->account->below);
            slow[count] = sample->seconds;
            usual[count++] = sample->seconds / sample->slowdown;
        }
    }
    ws_claim_samples(c, suspect, shares);
    culprits->samples = suspect->finding.file_count;
    culprits->slow_s = ws_quantile(slow, count, 0.5);
    culprits->usual_s = ws_quantile(usual, count, 0.5);
}

/* For each server, the traced time of its requests, and the time that the median server would take.
 */
struct timing {
    double ops;
    double seconds[WS_OPS];
    double usual_s[WS_OPS];
};

static struct timing *time_servers(struct ws_case *c)
{
    size_t count = c->job->servers.count;
    struct timing *timings = WS_NEW(c->work, struct timing, count);
    double *paces = WS_NEW(c->work, double, count);
    for (int kind = 0; kind < WS_OPS * WS_SIZE_CLASSES; kind++) {
        int op = kind / WS_SIZE_CLASSES;
        size_t peers = 0;
        for (size_t i = 0; i < count; i++) {
            const struct ws_served *served =
                &c->job->servers.items[i]->served[op][kind % WS_SIZE_CLASSES];
            if (served->ops >= WS_LEAST_TRACED_REQUESTS / 2.0)
                paces[peers++] =
                    served->seconds / (served->bytes + served->ops * c->limits->request_overhead);
        }
        double usual = ws_quantile(paces, peers, 0.4);
        for (size_t i = 0; i < count && peers >= 3; i++) {
            const struct ws_served *served =
                &c->job->servers.items[i]->served[op][kind % WS_SIZE_CLASSES];
            timings[i].ops += served->ops;
            timings[i].seconds[op] += served->seconds;
            timings[i].usual_s[op] +=
                usual * (served->bytes + served->ops * c->limits->request_overhead);
        }
    }
    return timings;
}

static double timing_slowdown(const struct timing *timing)
{
    return timing->ops < WS_LEAST_TRACED_REQUESTS
               ? 0
               : ws_ratio(timing->seconds[WS_READ] + timing->seconds[WS_WRITE],
                          timing->usual_s[WS_READ] + timing->usual_s[WS_WRITE]);
}

/* From a trace, which can tell the servers of one striped file apart. A server's requests must come
 * from several processes or share a file with healthy servers: else its one client may be the slow
 * one. */
static void find_by_requests(struct ws_case *c, const struct timing *timings,
                             struct culprits *culprits)
{
    size_t count = c->job->servers.count;
    bool *striped = WS_NEW(c->work, bool, count);
    double worst = 0;
    WS_EACH (sample, ws_case_servers(c)->samples)
        for (size_t i = 0; sample->stripes->count > 1 && i < sample->stripes->count; i++)
            if (sample->stripes->servers[i])
                striped[sample->stripes->servers[i]->index] = true;
    for (size_t i = 0; i < count; i++)
        worst = fmax(worst, striped[i] ? timing_slowdown(&timings[i]) : 0);
    for (size_t i = 0; i < count; i++) {
        /* A request that spans servers slows the record of the culprit's neighbours too. */
        double slowdown = timing_slowdown(&timings[i]);
        if (!striped[i] || slowdown < c->limits->slow_factor || slowdown - 1 < 0.8 * (worst - 1) ||
            load_explains(c, c->job->servers.items[i], slowdown))
            continue;
        accuse(c, culprits, c->job->servers.items[i]);
        culprits->samples += timings[i].ops;
        culprits->slow_s += timings[i].seconds[WS_READ] + timings[i].seconds[WS_WRITE];
        culprits->usual_s += timings[i].usual_s[WS_READ] + timings[i].usual_s[WS_WRITE];
    }
    culprits->slow_s = ws_ratio(culprits->slow_s, culprits->samples);
    culprits->usual_s = ws_ratio(culprits->usual_s, culprits->samples);
}

/* Without the excess, the time is taken to fall evenly on the processes that use each file. */
static void claim_by_requests(struct ws_case *c, struct ws_suspect *suspect,
                              const struct timing *timings, const struct culprits *culprits)
{
    double excess[WS_OPS] = {0};
    double seconds[WS_OPS] = {0};
    for (enum ws_op op = WS_READ; op <= WS_WRITE; op++) {
        WS_EACH (server, culprits->servers)
            excess[op] +=
                timings[(*server)->index].seconds[op] - timings[(*server)->index].usual_s[op];
        WS_EACH (account, c->accounts)
            if (account->base && account->base->traced &&
                touches_culprit(ws_account_stripes(account), culprits))
                seconds[op] += account->base->traced[op].seconds;
    }
    WS_EACH (account, c->accounts) {
        if (!account->base || !account->base->traced ||
            !touches_culprit(ws_account_stripes(account), culprits))
            continue;
        struct ws_relief relief = {0};
        for (enum ws_op op = WS_READ; op <= WS_WRITE; op++) {
            const struct ws_requests *requests = &account->requests[op];
            double left = fmax(1 - ws_ratio(excess[op], seconds[op]),
                               ws_ratio(culprits->usual_s, culprits->slow_s));
            double after_s = ws_ratio(requests->seconds * left, requests->movers);
            if (excess[op] > 0)
                relief.saved[op] = (float)(account->below - ws_ratio(after_s, account->wall_s[op]));
        }
        ws_claim_relief(c, suspect, account, relief);
    }
}

/* The healthy servers that this job used, as lfs takes them: "0-13,15-23". */
static const char *healthy_servers(struct ws_case *c, const struct culprits *culprits,
                                   double *count)
{
    enum { NUMBERS = 0x10000 };
    bool *healthy = WS_NEW(c->work, bool, NUMBERS + 1);
    WS_EACH (server, c->job->servers)
        if (!culprits->is_slow[(*server)->index] &&
            (*server)->mount == culprits->servers.items[0]->mount)
            healthy[(*server)->number] = true;
    struct ws_buf list = {0};
    for (int first = 0; first < NUMBERS && list.length < 40; first++) {
        int last = first;
        if (!healthy[first])
            continue;
        while (healthy[last + 1])
            last++;
        ws_buf_printf(&list, "%s%d", list.length ? "," : "", first);
        if (last > first)
            ws_buf_printf(&list, "-%d", last);
        *count += last - first + 1;
        first = last;
    }
    return ws_buf_finish(&list, c->arena);
}

static void advise(struct ws_case *c, struct ws_suspect *suspect, const struct culprits *culprits,
                   const char *names)
{
    const struct ws_account *worst = ws_worst(suspect);
    const struct ws_server *server = culprits->servers.items[0];
    const char *mount = server->mount->fs == WS_FS_LUSTRE ? server->mount->path : "";
    double count = 0;
    const char *healthy = healthy_servers(c, culprits, &count);
    suspect->finding.fix = WS_SAY(
        c,
        "Report %s%s%s to the administrators%s. Until it is mended, put new files on other OSTs.",
        names, *mount ? " of " : "", mount,
        c->job->start_time > 0
            ? WS_SAY(c, ", with the time: %s for %s", ws_date(c->job->start_time).text,
                     ws_seconds(c->job->runtime_s).text)
            : "");
    /* A list of OSTs stripes each file over all of them, which suits only files that are wide
     * already. */
    size_t stripes = ws_account_stripes(worst)->count;
    if (count > 0 && 2 * (double)stripes < count)
        WS_COMMAND(
            c, suspect,
            "lfs setstripe -c %zu -i %.*s %s/NEW_FILE  # for each, taking -i in turn from %s",
            stripes, (int)strspn(healthy, "0123456789"), healthy, ws_shell_directory(c, worst),
            healthy);
    else if (count > 0)
        WS_COMMAND(c, suspect, "lfs setstripe -c %.0f -o %s %s  # undo it later with -d", count,
                   healthy, ws_shell_directory(c, worst));
    WS_COMMAND(c, suspect, "lfs find %s --ost %" PRId64 "  # the files that are on it now",
               ws_shell_directory(c, worst), server->number);
}

void ws_check_slow_server(struct ws_case *c, struct ws_suspect *suspect)
{
    if (ws_case_servers(c)->used < 2)
        return;
    struct culprits culprits = {.is_slow = WS_NEW(c->work, bool, c->job->servers.count)};
    struct timing *timings = time_servers(c);
    find_by_requests(c, timings, &culprits);
    bool traced = culprits.servers.count > 0;
    if (traced) {
        claim_by_requests(c, suspect, timings, &culprits);
    } else {
        find_by_files(c, &culprits);
        if (culprits.servers.count > 0)
            claim_by_files(c, suspect, &culprits);
    }
    if (culprits.servers.count == 0 || !ws_worst(suspect))
        return;

    struct ws_finding *finding = &suspect->finding;
    WS_EACH (server, culprits.servers) {
        ws_name_server(c, suspect, *server);
        *WS_PUSH(c->arena, &c->report->service.slow_servers) =
            (struct ws_ost){ws_arena_strdup(c->arena, (*server)->mount->path), (*server)->number};
    }
    const char *names = ws_server_names(c, &finding->servers);
    double slowdown = ws_ratio(culprits.slow_s, culprits.usual_s);
    double load = ws_ratio(ws_case_servers(c)->loads[culprits.servers.items[0]->index].bytes,
                           ws_case_servers(c)->median_bytes);
    finding->confidence = culprits.ambiguous ? 0.7 : culprits.samples >= 8 ? 0.95 : 0.75;
    finding->symptom = WS_SAY(
        c,
        "%s on %s take %s each (the %s), where the same work takes %s on the other %s: %s times as "
        "long.",
        ws_plural(culprits.samples, traced ? "request" : "file").text, names,
        ws_seconds(culprits.slow_s).text, traced ? "mean" : "median",
        ws_seconds(culprits.usual_s).text,
        ws_plural(fmax(ws_case_servers(c)->used - (double)culprits.servers.count, 1), "OST").text,
        ws_times(slowdown).text);
    finding->cause = WS_SAY(
        c,
        "This job's load does not explain it: %s degraded, or busy with other jobs. The ranks that "
        "use it are victims, and the rest wait for them. It is not the code's fault.",
        culprits.ambiguous           ? "these servers hold the same files, and at least one is"
        : culprits.servers.count > 1 ? "these servers are"
                                     : "the server is");
    finding->cost_basis = "The slowest rank's time, less what it would be if these servers were as "
                          "fast as their peers.";
    advise(c, suspect, &culprits, names);
    ws_evidence(c, suspect, "slowdown", slowdown, WS_UNIT_FACTOR, names);
    ws_evidence(c, suspect, traced ? "seconds_per_request" : "seconds_per_file", culprits.slow_s,
                WS_UNIT_SECONDS, names);
    ws_evidence(c, suspect, traced ? "seconds_per_request" : "seconds_per_file", culprits.usual_s,
                WS_UNIT_SECONDS, "other OSTs");
    ws_evidence(c, suspect, "load_over_median", load, WS_UNIT_FACTOR, names);
}
