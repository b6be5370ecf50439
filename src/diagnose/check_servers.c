/* A server that is slower than its peers for the same work, and not because it has more of it. */
#include <math.h>

#include "diagnose/advice_lustre.h"
#include "diagnose/slow_servers.h"

static void advise(struct ws_case *c, struct ws_suspect *suspect,
                   const struct ws_slow_servers *slow, const char *names)
{
    const struct ws_mount *mount = ws_worst(suspect)->file->mount;
    const char *path = mount->fs == WS_FS_LUSTRE ? mount->path : "";
    const char *when = c->job->start_time > 0 ? WS_SAY(c, ", with the time: %s for %s",
                                                       ws_date(c->job->start_time).text,
                                                       ws_seconds(c->job->runtime_s).text)
                                              : "";
    suspect->finding.fix =
        WS_SAY(c, "Report %s%s%s to the administrators%s. %s", names, *path ? " of " : "", path,
               when, ws_advise_other_osts(c, suspect, slow));
}

void ws_check_slow_server(struct ws_case *c, struct ws_suspect *suspect)
{
    if (ws_case_servers(c)->used < 2)
        return;
    struct ws_slow_servers slow = ws_slow_servers_by_requests(c, suspect);
    if (slow.servers.count == 0)
        slow = ws_slow_servers_by_files(c, suspect);
    if (slow.servers.count == 0 || !ws_worst(suspect))
        return;

    struct ws_finding *finding = &suspect->finding;
    WS_EACH (server, slow.servers) {
        *WS_PUSH(c->arena, &finding->servers) = (*server)->number;
        *WS_PUSH(c->arena, &c->report->service.slow_servers) =
            (struct ws_ost){ws_arena_strdup(c->arena, (*server)->mount->path), (*server)->number};
    }
    ws_numbers_settle(&finding->servers);
    const char *names = ws_server_names(c, &finding->servers);
    double slowdown = ws_ratio(slow.slow_s, slow.usual_s);
    double load = ws_ratio(ws_case_servers(c)->loads[slow.servers.items[0]->index].bytes,
                           ws_case_servers(c)->median_bytes);
    finding->confidence = slow.ambiguous || slow.majority ? 0.7 : slow.samples >= 8 ? 0.95 : 0.75;
    finding->symptom = WS_SAY(
        c,
        "%s on %s take %s each (the %s), where the same work takes %s on the other %s: %s times as "
        "long.",
        ws_plural(slow.samples, slow.traced ? "request" : "file").text, names,
        ws_seconds(slow.slow_s).text, slow.traced ? "mean" : "median",
        ws_seconds(slow.usual_s).text,
        ws_plural(fmax(ws_case_servers(c)->used - (double)slow.servers.count, 1), "OST").text,
        ws_times(slowdown).text);
    finding->cause = WS_SAY(
        c,
        "This job's load does not explain it: %s degraded, or busy with other jobs. The ranks that "
        "use slow servers are victims, and the rest wait for them. It is not the code's fault.%s",
        slow.ambiguous ? "the log cannot tell apart servers that always work together, and of "
                         "those at least one is"
        : slow.servers.count > 1 ? "these servers are"
                                 : "the server is",
        slow.majority ? " Most of the job's OSTs are slow, so they may instead be a slower tier."
                      : "");
    finding->cost_basis = "The slowest rank's time, less what it would be if these servers were as "
                          "fast as their peers.";
    advise(c, suspect, &slow, names);
    ws_evidence(c, suspect, "slowdown", slowdown, WS_UNIT_FACTOR, names);
    ws_evidence(c, suspect, slow.traced ? "seconds_per_request" : "seconds_per_file", slow.slow_s,
                WS_UNIT_SECONDS, names);
    ws_evidence(c, suspect, slow.traced ? "seconds_per_request" : "seconds_per_file", slow.usual_s,
                WS_UNIT_SECONDS, "other OSTs");
    ws_evidence(c, suspect, "load_over_median", load, WS_UNIT_FACTOR, names);
}
