#include "fleet/fleet.h"

#include <math.h>

#include "base/text.h"
#include "fleet/census.h"

enum { MOST_UNREADABLE = 3 };

static void count_files(struct ws_arena *arena, struct ws_store *store, struct ws_report *report)
{
    struct ws_fleet *fleet = report->fleet;
    fleet->pending =
        (double)WS_STORE_INTEGER(store, "SELECT count(*) FROM files WHERE state = 'pending'", "");
    sqlite3_stmt *row = ws_store_query(
        store, "SELECT path, cause FROM logs WHERE state = 'unreadable' ORDER BY path DESC", "");
    while (ws_store_next(store, row))
        if (fleet->unreadable++ < MOST_UNREADABLE)
            ws_strings_add(arena, &report->warnings, "The scan could not read %s: %s.",
                           ws_store_text(row, 0), ws_store_text(row, 1));
    if (fleet->unreadable > MOST_UNREADABLE)
        ws_strings_add(arena, &report->warnings,
                       "Nor %s; the view \"logs\" in the database lists them all.",
                       ws_plural(fleet->unreadable - MOST_UNREADABLE, "more file").text);
    if (fleet->pending > 0)
        ws_strings_add(arena, &report->warnings,
                       "A scan is running or was cut off, and has %s left to diagnose.",
                       ws_plural(fleet->pending, "log").text);
}

/* The findings of incidents come first so far, and in their order. */
static void rank_findings(struct ws_report *report)
{
    for (size_t i = 1; i < report->findings.count; i++) {
        for (size_t at = i; at > 0 && report->findings.items[at].core_hours >
                                          report->findings.items[at - 1].core_hours;
             at--) {
            struct ws_finding moved = report->findings.items[at];
            report->findings.items[at] = report->findings.items[at - 1];
            report->findings.items[at - 1] = moved;
            WS_EACH (incident, report->fleet->incidents)
                incident->finding += incident->finding == (double)(at - 1);
        }
    }
}

static void warn_of_filter(struct ws_arena *arena, const char *what, const char *wanted,
                           const struct ws_names *names, struct ws_report *report)
{
    struct ws_suggestion suggestion = {.word = wanted};
    if (!wanted || ws_strings_hold(&names->all, wanted))
        return;
    WS_EACH (name, names->all)
        ws_suggestion_offer(&suggestion, *name);
    ws_strings_add(arena, &report->warnings, "No job of that time has the %s \"%s\"%s%s%s", what,
                   wanted, suggestion.best ? "; did you mean \"" : "",
                   suggestion.best ? suggestion.best : "", suggestion.best ? "\"?" : ".");
}

static void conclude(struct ws_arena *arena, const struct ws_census *census,
                     struct ws_report *report)
{
    const struct ws_fleet *fleet = report->fleet;
    const struct ws_fleet_query *query = census->query;
    report->blame = report->findings.count ? report->findings.items[0].blame
                    : fleet->jobs > 0      ? WS_BLAME_NONE
                                           : WS_BLAME_UNKNOWN;
    if (fleet->jobs == 0) {
        warn_of_filter(arena, "user", query->user, &census->users, report);
        warn_of_filter(arena, "program", query->program, &census->programs, report);
        warn_of_filter(arena, "main mount", query->mount, &census->mounts, report);
        report->verdict = "There is no such job in the database.";
        return;
    }
    report->verdict =
        fleet->problems.count == 0
            ? ws_arena_printf(arena, "No log shows a problem, in %s.",
                              ws_plural(fleet->jobs, "job").text)
            : ws_arena_printf(
                  arena,
                  "%s of %s lost %s core-hours to I/O problems, %s of all; the costliest is %s.",
                  ws_count(fleet->affected).text, ws_plural(fleet->jobs, "job").text,
                  ws_amount(fleet->lost_core_hours).text,
                  ws_percent(fleet->lost_core_hours / fmax(fleet->core_hours, 1e-12)).text,
                  fleet->problems.items[0].name);
    /* A sick server comes first, whatever it has cost so far, since it goes on hurting everyone. */
    const struct ws_incident *named = NULL;
    WS_EACH (incident, fleet->incidents)
        named = !named || (isnan(named->server) && !isnan(incident->server)) ? incident : named;
    if (named)
        report->verdict = ws_arena_printf(arena, "%s %s", report->verdict,
                                          report->findings.items[(size_t)named->finding].symptom);
}

enum ws_status ws_fleet_report(struct ws_arena *arena, const struct ws_fleet_query *query,
                               const struct ws_thresholds *limits, struct ws_report *out,
                               struct ws_error *err)
{
    struct ws_arena work = {0};
    struct ws_store store;
    struct ws_census census = {.arena = &work, .store = &store, .query = query, .limits = limits};
    struct ws_report report = {
        .command = "fleet", .phase_source = "", .fleet = WS_NEW(arena, struct ws_fleet, 1)};
    enum ws_status status = ws_store_open(&store, query->database, false, err);
    if (status == WS_OK) {
        WS_STORE_RUN(&store, "BEGIN", "");
        ws_census_load(&census);
        ws_census_compare(&census);
        ws_suspect_servers(&census);
        ws_suspect_contention(&census);
        ws_suspect_mounts(&census);
        ws_suspect_regressions(&census);
        ws_incidents_publish(arena, &census, &report);
        ws_standings_publish(arena, &census, &report);
        count_files(arena, &store, &report);
        rank_findings(&report);
        conclude(arena, &census, &report);
        status = ws_store_check(&store, err);
    }
    *WS_PUSH(arena, &report.inputs) = query->database;
    ws_census_free(&census);
    ws_store_close(&store);
    ws_arena_free(&work);
    if (status == WS_OK)
        *out = report;
    return status;
}
