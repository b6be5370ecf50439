#include "detect/detect.h"

#include <ctype.h>
#include <string.h>

#include "base/numbers.h"
#include "detect/report.h"

enum { MOST_FINDINGS = 20, ENOUGH_STEPS = 5 };

const char *const ws_method_names[WS_METHODS] = {"both", "stats", "network"};

static int costliest_first(const void *left, const void *right)
{
    const struct ws_fault *a = left;
    const struct ws_fault *b = right;
    if (a->remark != b->remark)
        return a->remark ? 1 : -1;
    if (a->cost_s != b->cost_s)
        return a->cost_s > b->cost_s ? -1 : 1;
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

static void warn_of_missing_ranks(const struct ws_reporter *reporter)
{
    const struct ws_timeline *timeline = reporter->timeline;
    const struct ws_detection *detection = reporter->report->detection;
    double last = (double)timeline->workers.items[timeline->workers.count - 1].rank;
    double size = fmax(timeline->world_size, detection->ranks > 1 ? last + 1 : 1);
    if (detection->ranks >= size)
        return;
    WS_LIST(int64_t) missing = {0};
    for (int64_t rank = 0; (double)rank < size && size < 1e6; rank++)
        if (ws_worker_of(timeline, rank) == WS_NOWHERE)
            *WS_PUSH(reporter->inquiry->arena, &missing) = rank;
    ws_strings_add(reporter->arena, &reporter->report->warnings,
                   "There are traces of only %s of the %s ranks%s%s. A culprit among the others "
                   "cannot be seen.",
                   ws_count(detection->ranks).text, ws_count(size).text,
                   missing.count ? "; missing: " : "",
                   ws_ranks_words(reporter->arena, missing.items, missing.count));
}

static bool is_silent(const struct ws_reporter *reporter)
{
    return reporter->timeline->workers.count > 1 && reporter->inquiry->talks->waits.count == 0;
}

static void add_blind_spots(const struct ws_reporter *reporter)
{
    const struct ws_timeline *timeline = reporter->timeline;
    struct ws_report *report = reporter->report;
    struct ws_strings *spots = &report->blind_spots;
    size_t alone = 0;
    bool cut_off = false;
    WS_EACH (role, timeline->roles)
        alone += role->workers.count == 1;
    WS_EACH (worker, timeline->workers)
        cut_off |= worker->digest->messages_cut_off;
    if (alone > 0)
        ws_strings_add(
            reporter->arena, spots,
            "Whether %s slower than it should be throughout: it has no peer that does the same "
            "work.",
            timeline->workers.count == 1
                ? "this one rank is"
                : WS_REPORTER_SAY(reporter, "one of %s is", ws_plural((double)alone, "rank").text));
    if (isnan(report->detection->hosts) && timeline->workers.count > 1)
        ws_strings_add(
            reporter->arena, spots, "%s",
            timeline->hosts.count
                ? "The hosts' names. Which ranks share one is inferred from their GPUs' numbers."
                : "Which ranks share a host, so a slow host may pass for an imbalance.");
    if (is_silent(reporter))
        ws_strings_add(reporter->arena, spots,
                       "Who waited for whom: no communication could be followed, so the clocks are "
                       "not aligned either.");
    if (timeline->cut.kind == WS_CUT_TIME)
        ws_strings_add(reporter->arena, spots,
                       "Slow phases and drift: no steps were found, so the run was cut by time. "
                       "Mark steps, as prof.step() does.");
    else if (timeline->steps < ENOUGH_STEPS)
        ws_strings_add(reporter->arena, spots,
                       "What comes and goes, and small differences: record %d steps or more.",
                       4 * ENOUGH_STEPS);
    if (cut_off)
        ws_strings_add(
            reporter->arena, spots,
            "Slow links late in the run: only each rank's first 50,000 messages are followed.");
}

static bool could_decide(const struct ws_reporter *reporter, enum ws_fault_kind kind)
{
    const struct ws_timeline *timeline = reporter->timeline;
    if (kind == WS_SLOW_PHASE || kind == WS_DRIFT)
        return timeline->cut.kind != WS_CUT_TIME && timeline->steps >= ENOUGH_STEPS;
    if ((kind == WS_SLOW_DEVICE || kind == WS_GPU_STARVED) &&
        reporter->report->detection->devices == 0)
        return false;
    if (kind == WS_SLOW_LINK && is_silent(reporter))
        return false;
    /* The kinds before this one need peers; servers can be each other's. */
    return kind >= WS_IO_STALL || timeline->workers.count > 1;
}

static void add_unchecked(const struct ws_reporter *reporter)
{
    struct ws_report *report = reporter->report;
    for (enum ws_fault_kind kind = 0; kind < WS_FAULT_KINDS; kind++)
        if (!could_decide(reporter, kind) && !ws_report_find(report, ws_detect_ids[kind]))
            *WS_PUSH(reporter->arena, &report->unchecked) = ws_detect_ids[kind];
}

static void conclude(const struct ws_reporter *reporter)
{
    struct ws_report *report = reporter->report;
    const struct ws_detection *detection = report->detection;
    size_t problems = 0;
    WS_EACH (finding, report->findings)
        problems += finding->severity > WS_INFO;
    if (problems == 0) {
        bool partial = report->job.partial || detection->ranks == 1 || reporter->timeline->left_out;
        report->blame = partial ? WS_BLAME_UNKNOWN : WS_BLAME_NONE;
        report->verdict = WS_REPORTER_SAY(
            reporter, "Nothing abnormal in %s of %s%s.",
            ws_plural(detection->steps,
                      reporter->timeline->cut.kind == WS_CUT_TIME ? "slice" : "step")
                .text,
            ws_plural(detection->ranks, "rank").text,
            partial ? ", but a culprit may be among ranks that were not traced, or were left out"
                    : ": no rank, host or GPU held the others up");
        return;
    }
    const struct ws_finding *worst = report->findings.items;
    char *title = ws_arena_strdup(reporter->arena, worst->title);
    title[0] = (char)tolower((unsigned char)title[0]);
    report->blame = worst->blame;
    report->verdict = WS_REPORTER_SAY(
        reporter, "%s: %s%s (%s) cost about %s (%s%s).%s",
        worst->blame == WS_BLAME_MACHINE ? "Hardware" : "Software", title,
        worst->location->region && strcmp(worst->id, "gpu-starved") != 0
            ? WS_REPORTER_SAY(reporter, " in %s",
                              ws_region_short_name(reporter->arena, worst->location->region))
            : "",
        ws_reporter_culprits(reporter, worst), ws_seconds(worst->cost_s).text,
        ws_percent(worst->cost_s / detection->steps_s).text,
        ws_report_steps_fill_trace(report) ? "" : " of the traced steps",
        problems > 1 ? WS_REPORTER_SAY(reporter, " There %s %s more.", problems > 2 ? "are" : "is",
                                       ws_count((double)problems - 1).text)
                     : "");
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
        WS_SORT(inquiry.faults, costliest_first);

        struct ws_reporter reporter = {arena, &inquiry, &timeline, options->thresholds, report};
        report->command = "detect";
        report->phase_source = "";
        ws_reporter_overview(&reporter);
        report->detection->method = ws_method_names[options->method];
        warn_of_missing_ranks(&reporter);
        add_findings(&reporter);
        add_blind_spots(&reporter);
        add_unchecked(&reporter);
        conclude(&reporter);
        if (options->views)
            ws_reporter_views(&reporter);
        ws_reporter_exhibits(&reporter, exhibits);
    }
    ws_arena_free(&work);
    return status;
}
