/* Finding steps whose marker was recorded while calls inside were not, as when a tracer's buffer
 * overflows. Their time would pass for the program's own computing. */
#include "base/stats.h"
#include "detect/coverage.h"

/* Of a full step's length. Fewer calls are a loss only if this much more time is in no call. */
#define MIN_EXTRA_UNTRACED 0.2

/* Of the other workers. Where so many communicate in a step, one that does not has lost calls. */
#define MIN_COMMUNICATING 0.6

/* A step is sparse if it has under `max_share` of the calls at a quantile of the worker's steps.
 * The second row is for a worker that lost most of its steps. */
static const struct {
    double quantile, max_share;
} sparse[] = {{0.5, 0.75}, {0.9, 0.15}};

static double events_in(const struct ws_step_coverage *cell)
{
    return (double)cell->records.calls + cell->records.kernels;
}

static void find_sparse_steps(struct ws_step_coverage *row, size_t steps, double quantile,
                              double max_share)
{
    double values[WS_MOST_STEPS];
    size_t count = 0;
    for (size_t step = 0; step < steps; step++)
        if (row[step].present)
            values[count++] = events_in(&row[step]);
    double full = ws_quantile(values, count, quantile);
    count = 0;
    for (size_t step = 0; step < steps; step++)
        if (row[step].present && events_in(&row[step]) >= full)
            values[count++] = row[step].untraced_s + MIN_EXTRA_UNTRACED * row[step].length_s;
    double max_untraced_s = ws_quantile(values, count, 0.5);
    for (size_t step = 0; step < steps; step++)
        row[step].lost_calls |= row[step].present && events_in(&row[step]) < max_share * full &&
                                row[step].untraced_s > max_untraced_s;
}

/* A GPU's waiting shows in its kernels, whatever calls were recorded. */
static void find_silent_workers(const struct ws_timeline *timeline, struct ws_step_coverage *cells,
                                size_t step)
{
    double others = -1;
    double communicating = 0;
    for (size_t i = 0; i < timeline->workers.count; i++) {
        const struct ws_step_coverage *cell = &cells[ws_cell(timeline, i, step)];
        others += cell->present;
        communicating += cell->records.messages > 0;
    }
    if (communicating == 0 || communicating < MIN_COMMUNICATING * others)
        return;
    for (size_t i = 0; i < timeline->workers.count; i++) {
        struct ws_step_coverage *cell = &cells[ws_cell(timeline, i, step)];
        cell->lost_calls |= cell->present && cell->records.messages == 0 &&
                            !ws_has_device(&timeline->workers.items[i]);
    }
}

/* A loss begins and ends within a step, which then has fewer events than the one beyond it. */
static void add_edges(struct ws_step_coverage *row, size_t steps)
{
    bool follows_loss = false;
    for (size_t step = 0; step < steps; step++) {
        bool lost = row[step].lost_calls;
        bool has_next = step + 1 < steps;
        if (follows_loss && (!has_next || events_in(&row[step]) < events_in(&row[step + 1])))
            row[step].lost_calls = true;
        if (has_next && row[step + 1].lost_calls &&
            (step == 0 || events_in(&row[step]) < events_in(&row[step - 1])))
            row[step].lost_calls = true;
        follows_loss = lost;
    }
}

void ws_coverage_lost_calls(const struct ws_timeline *timeline, struct ws_step_coverage *cells)
{
    /* Only steps that the program names begin at the same point of it on all ranks. */
    if (timeline->cut.kind == WS_CUT_TIME || timeline->cut.priority > 0)
        return;
    for (size_t step = 0; step < timeline->steps; step++)
        find_silent_workers(timeline, cells, step);
    for (size_t i = 0; i < timeline->workers.count; i++) {
        struct ws_step_coverage *row = cells + ws_cell(timeline, i, 0);
        for (size_t k = 0; k < WS_COUNT(sparse); k++)
            find_sparse_steps(row, timeline->steps, sparse[k].quantile, sparse[k].max_share);
        add_edges(row, timeline->steps);
    }
}
