#include "probe/judge.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

const struct ws_profile *ws_judge_profile(const struct ws_judge *judge, const char *name)
{
    const struct ws_profile *profile = ws_probe_profile(judge->probe, name);
    return profile && !*profile->flaw && profile->rate > 0 ? profile : NULL;
}

struct ws_probe_answer *ws_judge_answer(struct ws_judge *judge, const char *name, const char *label,
                                        double value, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct ws_probe_answer *answer = WS_PUSH(judge->arena, &judge->probe->answers);
    *answer = (struct ws_probe_answer){.name = name,
                                       .label = label,
                                       .text = ws_arena_vprintf(judge->arena, format, arguments),
                                       .value = value,
                                       .target = NAN};
    va_end(arguments);
    return answer;
}

/* As the passages name it; NULL if none is specific to it. */
static const char *setting_of(const char *type)
{
    static const char *const rows[][2] = {
        {"lustre", "lustre"}, {"gpfs", "gpfs"},
        {"beegfs", "beegfs"}, {"fuse.daos", "daos"},
        {"nfs nfs4", "nfs"},  {"ext4 xfs btrfs zfs f2fs overlay tmpfs ramfs devtmpfs", "local"},
    };
    for (size_t i = 0; i < WS_COUNT(rows); i++)
        if (ws_has_word(rows[i][0], type))
            return rows[i][1];
    return NULL;
}

struct ws_finding *ws_judge_finding(struct ws_judge *judge, const char *id, const char *title,
                                    enum ws_severity severity, double confidence)
{
    struct ws_finding *finding = WS_PUSH(judge->arena, &judge->report->findings);
    *finding = (struct ws_finding){
        .id = id,
        .title = title,
        .severity = severity,
        .blame = WS_BLAME_MACHINE,
        .confidence = confidence,
        WS_UNPRICED_AND_UNDATED,
        .cost_basis = "It depends on the job.",
    };
    const char *setting = setting_of(judge->probe->file_system);
    *WS_PUSH(judge->arena, &finding->setting) = "python";
    if (setting)
        *WS_PUSH(judge->arena, &finding->setting) = setting;
    return finding;
}

void ws_judge_fact(const struct ws_judge *judge, struct ws_finding *finding, const char *name,
                   double value, enum ws_unit unit, const char *scope)
{
    if (isfinite(value))
        *WS_PUSH(judge->arena, &finding->evidence) = (struct ws_fact){name, value, unit, scope};
}

enum ws_severity ws_judge_miss(struct ws_target target, double factor)
{
    return target.given ? WS_HIGH : factor >= 2 ? WS_MEDIUM : WS_LOW;
}

void ws_judge_suggest(const struct ws_judge *judge, struct ws_finding *finding, const char *options)
{
    const char *directory = judge->probe->directory;
    const struct ws_like *like = &judge->probe->like;
    if (like->patterns.count > 0)
        options = WS_JUDGE_SAY(judge, "--like %s%s%s", ws_text_shell_word(judge->arena, like->log),
                               *options ? " " : "", options);
    ws_strings_add(judge->arena, &finding->commands, "whyslow probe %s%s%s%s", options,
                   *options ? " " : "", *directory == '-' ? "./" : "",
                   *directory ? ws_text_shell_word(judge->arena, directory) : "DIR");
}

static void sum_up(struct ws_arena *arena, struct ws_report *report)
{
    const struct ws_probe *probe = report->probe;
    struct ws_job_summary *job = &report->job;
    *job = (struct ws_job_summary){
        .exe = "",
        .start_time = probe->started > 0 && probe->started < 1e12 ? (int64_t)probe->started : 0,
        .nprocs = NAN,
        .runtime_s = job->runtime_s,
        .io_s = NAN,
        .part_s = {NAN, NAN, NAN},
        .files = NAN,
    };
    WS_EACH (profile, probe->profiles) {
        bool writes = ws_pattern_op(profile->pattern) == WS_WRITE ||
                      strcmp(profile->name, WS_CHECKPOINT) == 0;
        job->bytes[writes ? WS_WRITE : WS_READ] += profile->bytes;
        job->nprocs = fmax(job->nprocs, profile->jobs);
    }
    if (*probe->file_system)
        *WS_PUSH(arena, &job->file_systems) = probe->file_system;
}

static void add_blind_spots(struct ws_judge *judge)
{
    const struct ws_probe *probe = judge->probe;
    struct ws_strings *spots = &judge->report->blind_spots;
    if (probe->hosts == 1 && probe->profiles.count > 0)
        ws_strings_add(judge->arena, spots,
                       "What several hosts get together: one host's link may be the limit, or they "
                       "may share this. --hosts measures it.");
    if (probe->like.patterns.count > 0)
        return;
    if (probe->hosts > 1 && *probe->directory)
        ws_strings_add(
            judge->arena, spots,
            "Lock-step training on these hosts: fio cannot model it. Run the probe on "
            "one of them.%s",
            probe->metadata.count
                ? WS_JUDGE_SAY(judge, " Metadata was measured from %s alone.", probe->host)
                : "");
    if (!*probe->directory)
        ws_strings_add(judge->arena, spots,
                       "Lock-step training and metadata, which fio cannot model, and the client's "
                       "memory and file system, which it does not record.");
    if (probe->metadata.count > 0)
        ws_strings_add(judge->arena, spots,
                       "Metadata from a client that has never seen the files. The phases imitate "
                       "tar, git and Python; Meta's PRISM and Google Cloud's scripts run such "
                       "programs themselves.");
    if (probe->profiles.count + probe->lockstep.trials.count > 0)
        ws_strings_add(judge->arena, spots,
                       "Time that is not the storage's: decoding samples, copying from the GPU and "
                       "serialising. Nor what other users will do to it later.");
}

static bool misses_a_target(const struct ws_report *report)
{
    WS_EACH (finding, report->findings)
        if (finding->severity == WS_HIGH && strcmp(finding->id, "untested-target") != 0)
            return true;
    return false;
}

static const char *write_verdict(const struct ws_judge *judge)
{
    const struct ws_finding *cached = ws_report_find(judge->report, "maybe-cached");
    const struct ws_finding *unsettled = ws_report_find(judge->report, "unsettled");
    struct ws_buf verdict = {0};
    if (judge->clauses.count == 0 && judge->probe->like.patterns.count > 0)
        ws_buf_puts(&verdict, "No verdict: nothing in this run measures the job's requests.");
    else if (judge->clauses.count == 0)
        ws_buf_puts(&verdict, "No verdict: nothing in this run measures what the storage can give "
                              "to training, checkpoints or retrieval.");
    else if (cached && cached->severity > WS_INFO)
        ws_buf_puts(&verdict, "Do not plan with these figures: they may be a cache's. ");
    else if (misses_a_target(judge->report))
        ws_buf_puts(&verdict, "Your targets are not met. ");
    else if (ws_report_reaches(judge->report, WS_HIGH))
        ws_buf_puts(&verdict, "Not all of your targets were tested. ");
    else if (judge->tested_a_target)
        ws_buf_puts(&verdict, "The targets that you gave are met. ");
    WS_EACH (clause, judge->clauses)
        ws_buf_printf(&verdict, "%s%s", clause == judge->clauses.items ? "" : " ", *clause);
    if (judge->clauses.count > 0 && unsettled && unsettled->severity > WS_INFO)
        ws_buf_puts(&verdict, " The rate had not settled.");
    else if (judge->clauses.count > 0 && judge->probe->quick)
        ws_buf_puts(&verdict, " This was a quick look; plan with a full run.");
    return ws_buf_finish(&verdict, judge->arena);
}

void ws_probe_judge(struct ws_arena *arena, const struct ws_goals *goals, struct ws_report *report)
{
    struct ws_judge judge = {
        .arena = arena, .goals = goals, .report = report, .probe = report->probe};
    *report = (struct ws_report){.command = "probe",
                                 .inputs = report->inputs,
                                 .job = report->job,
                                 .phase_source = "",
                                 .probe = report->probe,
                                 .warnings = report->warnings};
    memset(&judge.probe->answers, 0, sizeof judge.probe->answers);
    if (judge.probe->like.patterns.count == 0)
        judge.probe->like = (struct ws_like){.log = "", .io_s = NAN};
    if (judge.probe->lockstep.trials.count == 0)
        judge.probe->lockstep.workload = goals->workload;
    ws_judge_training(&judge);
    ws_judge_checkpoint(&judge);
    ws_judge_retrieval(&judge);
    ws_judge_metadata(&judge);
    ws_judge_like(&judge);
    ws_judge_evenness(&judge);
    ws_judge_trust(&judge);
    ws_report_rank(report);
    sum_up(arena, report);
    add_blind_spots(&judge);
    report->verdict = write_verdict(&judge);
    report->blame = ws_report_reaches(report, WS_LOW) ? report->findings.items[0].blame
                    : judge.clauses.count > 0         ? WS_BLAME_NONE
                                                      : WS_BLAME_UNKNOWN;
}
