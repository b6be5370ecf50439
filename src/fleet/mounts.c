/* When many users' applications become slower together, it is none of theirs that changed. */
#include <math.h>

#include "fleet/census.h"

enum { LEAST_USERS = 3 };

/* Of the mount's applications that ran often enough to show it. Many hardly depend on I/O. */
#define LEAST_SHARE 0.2

/* Noise can move the start of a regression by a run or two. */
#define SLACK_S (12 * 3600)

struct moment {
    uint32_t mount;
    int64_t time;
};

static struct moment first_seen(const struct ws_suspicion *regression)
{
    const struct ws_census_job *first = regression->victims.items[0].job;
    return (struct moment){first->mount, ws_census_job_start(first)};
}

static bool could_begin_at(const struct ws_suspicion *suspicion, struct moment moment)
{
    return suspicion->last_sound && suspicion->last_sound->mount == moment.mount &&
           ws_census_job_start(suspicion->last_sound) - SLACK_S <= moment.time &&
           moment.time <= first_seen(suspicion).time + SLACK_S;
}

static size_t count_beginning_at(const struct ws_census *census, struct moment moment)
{
    size_t count = 0;
    WS_EACH (suspicion, census->suspicions)
        count += could_begin_at(suspicion, moment);
    return count;
}

static size_t count_users(const struct ws_census *census, struct moment moment)
{
    struct ws_map users = {0};
    WS_EACH (suspicion, census->suspicions)
        if (could_begin_at(suspicion, moment))
            ws_map_put(&users, suspicion->last_sound->user, suspicion);
    size_t count = users.count;
    ws_map_free(&users);
    return count;
}

static size_t count_witnesses(const struct ws_census *census, struct moment moment)
{
    size_t count = 0;
    WS_EACH (history, census->histories)
        count += history->count >= WS_RUNS_BEFORE + WS_RUNS_AFTER &&
                 history->runs[0]->mount == moment.mount &&
                 ws_census_job_start(history->runs[WS_RUNS_BEFORE - 1]) <= moment.time &&
                 ws_census_job_start(history->runs[history->count - WS_RUNS_AFTER]) >= moment.time;
    return count;
}

static int by_start(const void *left, const void *right)
{
    const struct ws_victim *a = left;
    const struct ws_victim *b = right;
    return (a->job->id > b->job->id) - (a->job->id < b->job->id);
}

static void join_at(struct ws_census *census, struct moment moment, size_t witnesses)
{
    struct ws_suspicion joined = {.id = WS_FLEET_STORAGE};
    size_t kept = 0;
    WS_EACH (suspicion, census->suspicions) {
        if (!could_begin_at(suspicion, moment)) {
            census->suspicions.items[kept++] = *suspicion;
            continue;
        }
        joined.applications++;
        WS_EACH (victim, suspicion->victims)
            *WS_PUSH(census->arena, &joined.victims) = *victim;
    }
    joined.exposed = fmax((double)witnesses, joined.applications);
    WS_SORT(joined.victims, by_start);
    census->suspicions.count = kept;
    *WS_PUSH(census->arena, &census->suspicions) = joined;
}

/* Joins those of the moment at which the most began, if they are enough. */
static bool join_most(struct ws_census *census, uint32_t mount)
{
    struct moment best = {mount, 0};
    size_t most = 0;
    WS_EACH (suspicion, census->suspicions) {
        if (!suspicion->last_sound || suspicion->last_sound->mount != mount)
            continue;
        size_t count = count_beginning_at(census, first_seen(suspicion));
        best = count > most ? first_seen(suspicion) : best;
        most = count > most ? count : most;
    }
    if (most == 0 || count_users(census, best) < LEAST_USERS)
        return false;
    size_t witnesses = count_witnesses(census, best);
    if ((double)most < LEAST_SHARE * (double)witnesses)
        return false;
    join_at(census, best, witnesses);
    return true;
}

void ws_suspect_mounts(struct ws_census *census)
{
    for (uint32_t mount = 0; mount < census->mounts.all.count;)
        mount += !join_most(census, mount);
}
