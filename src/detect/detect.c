#include "detect/detect.h"

#include "detect/report.h"

enum { MOST_FINDINGS = 20 };

const char *const ws_method_names[WS_METHODS] = {"both", "stats", "network"};

static int costliest_first(const void *left, const void *right)
{
    const struct ws_fault *a = left;
    const struct ws_fault *b = right;
    if (a->remark != b->remark)
        return a->remark ? 1 : -1;
    if (a->own_cost_s != b->own_cost_s)
        return a->own_cost_s > b->own_cost_s ? -1 : 1;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind
                              : (a->workers.items[0] > b->workers.items[0]) -
                                    (a->workers.items[0] < b->workers.items[0]);
}

static void add_findings(const struct ws_reporter *reporter)
{
    const struct ws_faults *faults = &reporter->inquiry->faults;
    struct ws_report *report = reporter->report;
    for (size_t i = 0; i < faults->count && i < MOST_FINDINGS; i++) {
        struct ws_finding finding = ws_reporter_fault(reporter, &faults->items[i]);
        ws_reporter_descent(reporter, &faults->items[i], finding.location);
        *WS_PUSH(reporter->arena, &report->findings) = finding;
    }
    if (faults->count > MOST_FINDINGS)
        ws_strings_add(reporter->arena, &report->warnings,
                       "Only the %d costliest of %zu faults are listed.", MOST_FINDINGS,
                       faults->count);
}

/* Ranks that stall on a slow server are its effect, and no fault of their own. Nor is it a fault
 * to be slower in one region and quicker in all. */
static void drop_faultless(struct ws_faults *faults)
{
    double servers_s = 0;
    WS_EACH (fault, *faults)
        servers_s += fault->kind == WS_SLOW_SERVER ? fault->cost_s : 0;
    size_t kept = 0;
    WS_EACH (fault, *faults)
        if (fault->cost_s >= 0 && (fault->kind != WS_IO_STALL || servers_s == 0 ||
                                   (fault->common && fault->cost_s > 2 * servers_s)))
            faults->items[kept++] = *fault;
    faults->count = kept;
}

enum ws_status ws_detect(struct ws_arena *arena, const struct ws_digests *digests,
                         const struct ws_detect_options *options, struct ws_report *report,
                         struct ws_exhibits *exhibits, struct ws_error *err)
{
    struct ws_arena work = {0};
    struct ws_strings warnings = {0};
    struct ws_timeline timeline = {
        .arena = &work, .warnings = &warnings, .file_names = options->file_names};
    enum ws_status status = ws_timeline_build(&timeline, digests, err);
    WS_EACH (warning, warnings)
        *WS_PUSH(arena, &report->warnings) = ws_arena_strdup(arena, *warning);
    if (status == WS_OK) {
        struct ws_talks talks = ws_talks_follow(&timeline);
        struct ws_inquiry inquiry = {&work, &timeline, &talks,
                                     .uses_stats = options->method != WS_METHOD_NETWORK};
        if (options->method != WS_METHOD_STATS)
            inquiry.learnt =
                ws_graph_surprises(&talks, options->seed, options->threads, options->team);
        ws_inquire_peers(&inquiry);
        ws_inquire_job(&inquiry);
        ws_inquire_groups(&inquiry);
        ws_inquire_links(&inquiry);
        ws_inquire_servers(&inquiry);
        ws_inquire_costs(&inquiry);
        drop_faultless(&inquiry.faults);
        ws_inquire_overlaps(&inquiry);
        WS_SORT(inquiry.faults, costliest_first);

        struct ws_reporter reporter = {arena, &inquiry, &timeline, options->thresholds, report};
        report->command = "detect";
        report->phase_source = "";
        ws_reporter_overview(&reporter);
        report->detection->method = ws_method_names[options->method];
        ws_reporter_missing_ranks(&reporter);
        add_findings(&reporter);
        ws_reporter_caveats(&reporter);
        ws_reporter_verdict(&reporter);
        if (options->views)
            ws_reporter_views(&reporter);
        ws_reporter_exhibits(&reporter, exhibits);
    }
    ws_arena_free(&work);
    return status;
}
