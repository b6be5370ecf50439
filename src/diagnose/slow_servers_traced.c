/* Slow servers from a trace: those whose requests take longer than their peers' do. */
#include <math.h>

#include "base/stats.h"
#include "diagnose/slow_servers.h"

/* For each server, the traced time of its requests, and the time that its peers would take. */
struct timing {
    double ops;
    double spans;
    double seconds[WS_OPS];
    double usual_s[WS_OPS];
    double slowdown; /* 0 if the requests are too few */
};

static double work_of(const struct ws_case *c, const struct ws_served *served)
{
    return served->bytes + served->ops * c->limits->request_overhead;
}

/* Compares the servers of one pool, in one direction and class of requests. */
static void time_peers(struct ws_case *c, const struct ws_server *const *peers, size_t count,
                       int kind, double quantile, double *paces, struct timing *timings)
{
    int op = kind / WS_SIZE_CLASSES;
    size_t timed = 0;
    for (size_t i = 0; i < count; i++) {
        const struct ws_served *served = &peers[i]->served[op][kind % WS_SIZE_CLASSES];
        if (served->ops >= WS_LEAST_TRACED_REQUESTS / 2.0)
            paces[timed++] = served->seconds / work_of(c, served);
    }
    double usual = ws_quantile(paces, timed, quantile);
    for (size_t i = 0; i < count && timed >= 3; i++) {
        const struct ws_served *served = &peers[i]->served[op][kind % WS_SIZE_CLASSES];
        struct timing *timing = &timings[peers[i]->index];
        timing->ops += served->ops;
        timing->spans += served->spans;
        timing->seconds[op] += served->seconds;
        timing->usual_s[op] += usual * work_of(c, served);
    }
}

static struct timing *time_servers(struct ws_case *c, double quantile)
{
    size_t count = c->job->servers.count;
    struct timing *timings = WS_NEW(c->work, struct timing, count);
    double *paces = WS_NEW(c->work, double, count);
    WS_LIST(const struct ws_server *) *pools =
        ws_arena_alloc(c->work, c->job->pools.count, sizeof *pools);
    WS_EACH (server, c->job->servers)
        *WS_PUSH(c->work, &pools[(*server)->pool->index]) = *server;
    for (size_t i = 0; i < c->job->pools.count; i++)
        for (int kind = 0; kind < WS_OPS * WS_SIZE_CLASSES; kind++)
            time_peers(c, pools[i].items, pools[i].count, kind, quantile, paces, timings);
    for (struct timing *timing = timings; timing < timings + count; timing++)
        if (timing->ops >= WS_LEAST_TRACED_REQUESTS)
            timing->slowdown = ws_ratio(timing->seconds[WS_READ] + timing->seconds[WS_WRITE],
                                        timing->usual_s[WS_READ] + timing->usual_s[WS_WRITE]);
    return timings;
}

static bool is_traced(const struct ws_account *account)
{
    return account->base && account->base->traced;
}

/* What the layouts say of a server whose requests are slow. */
struct neighbours {
    bool healthy; /* it shares a file with a healthy server, so the client is not the slow part */
    bool slower;  /* its requests also touch a slower server, which explains them */
    bool as_slow; /* they also touch one that is about as slow */
};

static bool has_healthy_server(const struct ws_case *c, const struct ws_stripes *stripes,
                               const struct timing *timings)
{
    for (size_t i = 0; i < stripes->count; i++) {
        double slowdown = stripes->servers[i] ? timings[stripes->servers[i]->index].slowdown : 0;
        if (slowdown > 0 && slowdown < c->limits->slow_factor)
            return true;
    }
    return false;
}

/* A request that spans stripes is charged to the servers on each side of a slow one too. */
static void compare_with_adjacent(const struct ws_stripes *stripes, size_t at,
                                  const struct timing *timings, struct neighbours *found)
{
    const struct timing *own = &timings[stripes->servers[at]->index];
    size_t reach = (size_t)fmin(round(own->spans / own->ops), (double)stripes->count);
    for (size_t step = 1; step < reach; step++) {
        for (int side = 0; side < 2; side++) {
            const struct ws_server *other =
                stripes->servers[(side ? at + step : at + stripes->count - step) % stripes->count];
            if (!other || other == stripes->servers[at])
                continue;
            double excess = timings[other->index].slowdown - 1;
            found->slower |= own->slowdown - 1 < 0.8 * excess;
            found->as_slow |= excess >= 0.8 * (own->slowdown - 1);
        }
    }
}

static struct neighbours *survey_layouts(struct ws_case *c, const struct timing *timings,
                                         bool majority)
{
    struct neighbours *found = WS_NEW(c->work, struct neighbours, c->job->servers.count);
    WS_EACH (account, c->accounts) {
        const struct ws_file *file = account->file;
        size_t components = is_traced(account) ? file->stripes_count : 0;
        bool in_file = false;
        /* The few fast servers of another component may be flash, in a pool that is not recorded.
         */
        for (size_t k = 0; k < components && (!majority || file->has_pools); k++)
            in_file |= has_healthy_server(c, &file->stripes[k], timings);
        for (size_t k = 0; k < components; k++) {
            const struct ws_stripes *stripes = &file->stripes[k];
            bool healthy =
                (in_file && stripes->width == 1) || has_healthy_server(c, stripes, timings);
            for (size_t i = 0; i < stripes->count; i++) {
                const struct ws_server *server = stripes->servers[i];
                if (!server || timings[server->index].slowdown < c->limits->slow_factor)
                    continue;
                found[server->index].healthy |= healthy;
                compare_with_adjacent(stripes, i, timings, &found[server->index]);
            }
        }
    }
    return found;
}

static struct ws_slow_servers find(struct ws_case *c, const struct timing *timings, bool majority)
{
    size_t count = c->job->servers.count;
    struct ws_slow_servers found = ws_slow_servers_new(c, majority);
    found.traced = true;
    for (size_t i = 0; i < count; i++)
        found.to_avoid[i] = timings[i].slowdown >= WS_DOUBTFUL_SLOWDOWN;
    double usual_bytes = ws_median_load(c, found.to_avoid);
    const struct neighbours *neighbours = survey_layouts(c, timings, majority);
    /* Once a server is proven slow, one that is slow for several files needs no healthy neighbour.
     */
    for (int pass = 0; pass < 2 && (pass == 0 || found.servers.count > 0); pass++) {
        for (size_t i = 0; i < count; i++) {
            const struct ws_server *server = c->job->servers.items[i];
            bool proven =
                pass == 0 ? neighbours[i].healthy : ws_case_servers(c)->loads[i].files > 1;
            if (!proven || found.is_slow[i] || timings[i].slowdown < c->limits->slow_factor ||
                neighbours[i].slower ||
                ws_load_explains(c, server, timings[i].slowdown, usual_bytes))
                continue;
            ws_slow_servers_add(c, &found, server);
            found.ambiguous |= neighbours[i].as_slow;
            found.samples += timings[i].ops;
            found.slow_s += timings[i].seconds[WS_READ] + timings[i].seconds[WS_WRITE];
            found.usual_s += timings[i].usual_s[WS_READ] + timings[i].usual_s[WS_WRITE];
        }
    }
    found.ambiguous &= found.servers.count > 1;
    found.slow_s = ws_ratio(found.slow_s, found.samples);
    found.usual_s = ws_ratio(found.usual_s, found.samples);
    return found;
}

/* Whether the timed servers fall into a healthy few and a slow majority, with hardly any between.
 */
static bool most_are_slow(const struct ws_case *c, const struct timing *timings)
{
    double timed = 0;
    double slow = 0;
    double between = 0;
    for (size_t i = 0; i < c->job->servers.count; i++) {
        double slowdown = timings[i].slowdown;
        timed += slowdown > 0;
        slow += slowdown >= c->limits->slow_factor;
        between += slowdown >= WS_DOUBTFUL_SLOWDOWN && slowdown < c->limits->slow_factor;
    }
    return slow > timed / 2 && between <= timed / 10;
}

static bool uses_slow_server(const struct ws_account *account, const struct ws_slow_servers *found)
{
    const struct ws_file *file = account->file;
    for (size_t k = 0; is_traced(account) && k < file->stripes_count; k++) {
        const struct ws_stripes *stripes = &file->stripes[k];
        for (size_t i = 0; i < stripes->count && ws_account_share_in(account, stripes) > 0; i++)
            if (stripes->servers[i] && found->is_slow[stripes->servers[i]->index])
                return true;
    }
    return false;
}

/* Without the excess, the time is taken to fall evenly on the processes that use each file. */
static void claim(struct ws_case *c, struct ws_suspect *suspect, const struct timing *timings,
                  const struct ws_slow_servers *found)
{
    double excess[WS_OPS] = {0};
    double seconds[WS_OPS] = {0};
    for (enum ws_op op = WS_READ; op <= WS_WRITE; op++) {
        WS_EACH (server, found->servers)
            excess[op] +=
                timings[(*server)->index].seconds[op] - timings[(*server)->index].usual_s[op];
        WS_EACH (account, c->accounts)
            if (uses_slow_server(account, found))
                seconds[op] += account->base->traced[op].seconds;
    }
    WS_EACH (account, c->accounts) {
        if (!uses_slow_server(account, found))
            continue;
        struct ws_relief relief = {0};
        for (enum ws_op op = WS_READ; op <= WS_WRITE; op++) {
            const struct ws_requests *requests = &account->requests[op];
            double left = fmax(1 - ws_ratio(excess[op], seconds[op]),
                               ws_ratio(found->usual_s, found->slow_s));
            double after_s = ws_ratio(requests->seconds * left, requests->movers);
            if (excess[op] > 0)
                relief.saved[op] = (float)(account->below - ws_ratio(after_s, account->wall_s[op]));
        }
        ws_claim_relief(c, suspect, account, relief);
    }
}

struct ws_slow_servers ws_slow_servers_by_requests(struct ws_case *c, struct ws_suspect *suspect)
{
    const struct timing *timings = time_servers(c, WS_FASTEST_QUANTILE);
    struct ws_slow_servers found = {0};
    if (most_are_slow(c, timings))
        found = find(c, timings, true);
    if (found.servers.count == 0) {
        timings = time_servers(c, 0.4);
        found = find(c, timings, false);
    }
    if (found.servers.count > 0)
        claim(c, suspect, timings, &found);
    return found;
}
