/* What a trace lacks must not be taken for what the job did. */
#include <string.h>

#include "base/numbers.h"
#include "detect/timeline.h"

/* A worker that began late or was cut off has a step at that end of which it holds only a part. */
static void drop_partial_steps(struct ws_timeline *timeline, size_t worker)
{
    double *start_s = timeline->start_s + ws_cell(timeline, worker, 0);
    const double *end_s = timeline->end_s + ws_cell(timeline, worker, 0);
    double width_s = ldexp((double)timeline->stride, (int)timeline->cut.shift) / 1e9;
    size_t last = timeline->steps - 1;
    while (last > 0 && isnan(start_s[last]))
        last--;
    if (last > 0 && last < timeline->steps - 1)
        start_s[last] = NAN;
    for (size_t step = 0;
         step < timeline->steps && timeline->cut.kind == WS_CUT_TIME && timeline->steps > 4; step++)
        if (end_s[step] - start_s[step] < 0.99 * width_s)
            start_s[step] = NAN;
}

static double kernels_in(const struct ws_timeline *timeline, size_t cell)
{
    double kernels = 0;
    for (size_t i = 0; i < timeline->regions.count; i++)
        kernels += timeline->regions.items[i].on_device
                       ? timeline->calls[cell * timeline->regions.count + i]
                       : 0;
    return kernels;
}

/* The profiler drops a GPU's records when its buffers are full, and goes on with the launches.
 * Returns whether it did. The steps on either side of such a gap are incomplete too. */
static bool drop_unrecorded_steps(struct ws_timeline *timeline, size_t worker)
{
    bool any = false;
    bool lacked = false;
    for (size_t step = 0; step < timeline->steps; step++) {
        size_t cell = ws_cell(timeline, worker, step);
        double launches = 0;
        for (size_t i = 0; i < timeline->regions.count; i++) {
            const struct ws_region *region = &timeline->regions.items[i];
            double calls = timeline->calls[cell * timeline->regions.count + i];
            launches +=
                region->is_runtime && calls > 0 && strstr(region->name, "Launch") ? calls : 0;
        }
        bool lacks = kernels_in(timeline, cell) < launches / 2;
        if (lacks || lacked)
            timeline->start_s[cell] = NAN;
        if (lacks && step > 0)
            timeline->start_s[cell - 1] = NAN;
        any |= lacked = lacks;
    }
    return any;
}

/* The profiler writes kernels and their launches last. So a file that is cut off still has all its
 * steps, and the GPU seems to idle in those at the end. */
static void drop_steps_after_kernels(struct ws_timeline *timeline, size_t worker)
{
    size_t first = ws_cell(timeline, worker, 0);
    size_t last = first + timeline->steps - 1;
    size_t cell = last;
    while (cell > first && kernels_in(timeline, cell) == 0)
        cell--;
    if (cell < first + 2)
        return;
    bool is_short = kernels_in(timeline, cell) <
                    fmin(kernels_in(timeline, cell - 1), kernels_in(timeline, cell - 2));
    for (cell += !is_short; cell <= last; cell++)
        timeline->start_s[cell] = NAN;
}

/* In a trace without communication, the time between calls is as likely spent waiting for others as
 * computing. So is that of a call that only encloses the rest. */
static void doubt_untraced_time(struct ws_timeline *timeline)
{
    const struct ws_digest *first = timeline->workers.items[0].digest;
    size_t regions = timeline->regions.count;
    WS_EACH (region, timeline->regions)
        if (region->doing == WS_WAITING || region->on_device)
            return;
    if (timeline->workers.count == 1 && !first->traits.only_io)
        return;
    double *under_s = WS_NEW(timeline->arena, double, regions);
    bool *is_parent = WS_NEW(timeline->arena, bool, regions);
    for (size_t at = 0; at < timeline->workers.count * timeline->steps * regions; at++)
        under_s[at % regions] += timeline->seconds[at];
    for (size_t i = regions - 1; i > 0; i--) {
        under_s[timeline->regions.items[i].parent] += under_s[i];
        is_parent[timeline->regions.items[i].parent] = true;
    }
    for (size_t i = 0; i < regions; i++)
        if (i == 0 || (is_parent[i] && under_s[i] > 0.8 * under_s[0] &&
                       timeline->regions.items[i].doing == WS_WORKING))
            timeline->regions.items[i].doing = WS_WAITING;
}

void ws_timeline_gaps(struct ws_timeline *timeline)
{
    WS_LIST(int64_t) unrecorded = {0};
    for (size_t i = 0; i < timeline->workers.count; i++) {
        drop_partial_steps(timeline, i);
        if (!ws_has_device(&timeline->workers.items[i]) || timeline->cut.kind == WS_CUT_TIME ||
            timeline->steps <= 3)
            continue;
        drop_steps_after_kernels(timeline, i);
        if (drop_unrecorded_steps(timeline, i))
            *WS_PUSH(timeline->arena, &unrecorded) = timeline->workers.items[i].rank;
    }
    if (unrecorded.count > 0)
        ws_strings_add(timeline->arena, timeline->warnings,
                       "Some steps of rank%s %s have launches but not their kernels, as when the "
                       "profiler's buffers are full. Those steps are left out.",
                       unrecorded.count > 1 ? "s" : "",
                       ws_ranks_words(timeline->arena, unrecorded.items, unrecorded.count));
    doubt_untraced_time(timeline);
}
