/* A step waits only for its slowest worker, so stragglers in the same step divide one delay. */
#include "detect/fault.h"

/* A fault that keeps this much of its own cost is not said to share it. */
#define NEARLY_ALL 0.95

struct straggler {
    struct ws_fault *fault;
    double *delays_s;  /* by step; they add up to its own cost */
    bool *shares_with; /* by straggler, itself too: whether they have a worker in common */
    double lag_s;      /* in the step at hand: its delay, with those of its workers' other faults */
    double part_s;
    double alone_s; /* what mending it alone would save */
};

static bool is_straggler(const struct ws_fault *fault)
{
    return !fault->common && !fault->remark && fault->use < (enum ws_use)WS_OWN_USES &&
           fault->kind != WS_SLOW_SERVER && fault->cost_s > 0;
}

static bool share_a_worker(const struct ws_fault *a, const struct ws_fault *b)
{
    size_t i = 0;
    size_t j = 0;
    while (i < a->workers.count && j < b->workers.count &&
           a->workers.items[i] != b->workers.items[j])
        ++*(a->workers.items[i] < b->workers.items[j] ? &i : &j);
    return i < a->workers.count && j < b->workers.count;
}

/* Evenly over its window, unless it is known in which steps it outlasted its peers. */
static double *spread_cost(const struct ws_inquiry *inquiry, const struct ws_fault *fault)
{
    const struct ws_anomaly *window = &fault->anomaly;
    double *delays_s = WS_NEW(inquiry->arena, double, inquiry->timeline->steps);
    double sum_s = 0;
    for (size_t step = window->from; step < window->to && fault->beyond_s; step++)
        sum_s += fault->beyond_s[step];
    for (size_t step = window->from; step < window->to; step++)
        delays_s[step] = fault->own_cost_s * (fault->beyond_s && sum_s > 0
                                                  ? fault->beyond_s[step] / sum_s
                                                  : 1 / (double)(window->to - window->from));
    return delays_s;
}

static void share_step(struct straggler *all, size_t count, size_t step)
{
    double sum_s = 0;
    double longest_s = 0;
    for (struct straggler *each = all; each < all + count; each++) {
        each->lag_s = 0;
        for (size_t i = 0; i < count && each->delays_s[step] > 0; i++)
            each->lag_s += each->shares_with[i] ? all[i].delays_s[step] : 0;
        longest_s = fmax(longest_s, each->lag_s);
        sum_s += each->delays_s[step];
    }
    for (struct straggler *each = all; each < all + count && sum_s > 0; each++) {
        double rival_s = 0;
        for (size_t i = 0; i < count; i++)
            rival_s = fmax(rival_s, each->shares_with[i] ? 0 : all[i].lag_s);
        each->part_s += each->delays_s[step] * longest_s / sum_s;
        each->alone_s += fmin(each->delays_s[step], fmax(each->lag_s - rival_s, 0));
    }
}

void ws_inquire_overlaps(struct ws_inquiry *inquiry)
{
    WS_LIST(struct straggler) all = {0};
    WS_EACH (fault, inquiry->faults)
        if (is_straggler(fault))
            *WS_PUSH(inquiry->arena, &all) =
                (struct straggler){.fault = fault, .delays_s = spread_cost(inquiry, fault)};
    if (all.count < 2)
        return;
    WS_EACH (each, all) {
        each->shares_with = WS_NEW(inquiry->arena, bool, all.count);
        for (size_t i = 0; i < all.count; i++)
            each->shares_with[i] = share_a_worker(each->fault, all.items[i].fault);
    }
    for (size_t step = 0; step < inquiry->timeline->steps; step++)
        share_step(all.items, all.count, step);
    WS_EACH (each, all) {
        struct ws_fault *fault = each->fault;
        if (each->part_s >= NEARLY_ALL * fault->own_cost_s)
            continue;
        fault->cost_s = each->part_s;
        fault->cost_low_s = fmin(each->alone_s, each->part_s);
        fault->cost_high_s = fault->own_cost_s;
    }
}
