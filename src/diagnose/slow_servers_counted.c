/* Slow servers from the counters: those on which the slow files gather. */
#include <math.h>

#include "base/stats.h"
#include "diagnose/slow_servers.h"

/* By how much, as a log-likelihood, an explanation must beat chance. */
#define MARGIN 2.5

struct tally {
    double files;
    double slow;
    double slowdown; /* summed over the slow ones */
    double shared;   /* of the slow ones, those that lie on other servers too */
};

static double slowdown_of(const struct ws_file_sample *sample, const struct ws_slow_servers *found)
{
    return found->majority ? sample->over_fastest : sample->slowdown;
}

static size_t servers_among(const struct ws_file_sample *sample, const bool *marked)
{
    size_t count = 0;
    for (size_t i = 0; i < sample->server_count; i++)
        count += marked[sample->servers[i]->index];
    return count;
}

static bool is_unexplained(const struct ws_file_sample *sample, const struct ws_slow_servers *found)
{
    return sample->server_count > 0 && servers_among(sample, found->is_slow) == 0;
}

static void count_file(struct ws_case *c, struct tally *tally, const struct ws_file_sample *sample,
                       double slowdown)
{
    tally->files++;
    if (slowdown >= c->limits->slow_factor) {
        tally->slow++;
        tally->slowdown += slowdown;
        tally->shared += sample->server_count > 1;
    }
}

/* Counts the files on each server that no slow server explains yet. The last entry is for all. */
static void tally_files(struct ws_case *c, const struct ws_slow_servers *found,
                        struct tally *tallies)
{
    size_t count = c->job->servers.count;
    for (size_t i = 0; i <= count; i++)
        tallies[i] = (struct tally){0};
    WS_EACH (sample, ws_case_servers(c)->samples) {
        if (!is_unexplained(sample, found))
            continue;
        for (size_t i = 0; i < sample->server_count; i++)
            count_file(c, &tallies[sample->servers[i]->index], sample, slowdown_of(sample, found));
        count_file(c, &tallies[count], sample, slowdown_of(sample, found));
    }
}

/* How unlikely it is, as a log-likelihood, that chance put so many slow files on one server. */
static double likelihood_ratio(const struct tally *server, const struct tally *all)
{
    double p = ws_ratio(server->slow, server->files);
    double q = ws_ratio(all->slow, all->files);
    if (server->slow < 2 || p < 0.1 || p < 2 * q)
        return 0;
    return server->files * (p * log(p / q) + (p < 1 ? (1 - p) * log((1 - p) / (1 - q)) : 0));
}

/* Accuses the server that best explains the slow files, and any that shares no slow file and is
 * beyond chance too. Returns false if there is none. */
static bool accuse_outliers(struct ws_case *c, struct ws_slow_servers *found,
                            const struct tally *tallies)
{
    const struct ws_servers *servers = ws_case_servers(c);
    size_t count = c->job->servers.count;
    const struct tally *best = NULL;
    double threshold = log(fmax(servers->used, 2)) + MARGIN;
    double best_score = threshold;
    for (size_t i = 0; i < count; i++) {
        const struct ws_server *server = c->job->servers.items[i];
        double score = likelihood_ratio(&tallies[i], &tallies[count]);
        if (score <= threshold || ws_load_explains(c, server, tallies[i].slowdown / tallies[i].slow,
                                                   servers->median_bytes))
            continue;
        if (tallies[i].shared == 0)
            ws_slow_servers_add(c, found, server);
        if (score > best_score) {
            best_score = score;
            best = &tallies[i];
        }
    }
    size_t before = found->servers.count;
    for (size_t i = 0; best && best->shared > 0 && i < count; i++)
        if (tallies[i].files == best->files && tallies[i].slowdown == best->slowdown &&
            !found->is_slow[i])
            ws_slow_servers_add(c, found, c->job->servers.items[i]);
    found->ambiguous |= found->servers.count > before + 1;
    return best != NULL;
}

/* The log of the number of ways to choose `some` of `all`, to the first order. */
static double entropy(double some, double all)
{
    return some <= 0 || some >= all ? 0
                                    : -some * log(some / all) - (all - some) * log1p(-some / all);
}

/* Marks the servers on which nearly every file is slow, and returns how many they are. */
static double mark_group(struct ws_case *c, const struct tally *tallies, bool *in_group)
{
    size_t count = c->job->servers.count;
    for (size_t i = 0; i < count; i++)
        in_group[i] = tallies[i].slow > 0 &&
                      tallies[i].slow >= (tallies[i].shared > 0 ? 0.95 : 0.75) * tallies[i].files;
    double usual_bytes = ws_median_load(c, in_group);
    double size = 0;
    for (size_t i = 0; i < count; i++) {
        in_group[i] =
            in_group[i] && !ws_load_explains(c, c->job->servers.items[i],
                                             tallies[i].slowdown / tallies[i].slow, usual_bytes);
        size += in_group[i];
    }
    return size;
}

/* Where many servers are slow, none stands out. They are accused together if naming them tells
 * which files are slow more briefly than listing those files does. A server with a single file adds
 * nothing to that test, so such servers are accused only beside several that are proven slow. */
static void accuse_group(struct ws_case *c, struct ws_slow_servers *found,
                         const struct tally *tallies)
{
    size_t count = c->job->servers.count;
    bool *in_group = WS_NEW(c->work, bool, count);
    double size = mark_group(c, tallies, in_group);
    if (size == 0)
        return;
    bool *stands_alone = WS_NEW(c->work, bool, count);
    struct tally inside = {0};
    struct tally outside = {0};
    WS_EACH (sample, ws_case_servers(c)->samples) {
        if (!is_unexplained(sample, found))
            continue;
        size_t members = servers_among(sample, in_group);
        count_file(c, members > 0 ? &inside : &outside, sample, slowdown_of(sample, found));
        for (size_t i = 0; members == 1 && i < sample->server_count; i++)
            stands_alone[sample->servers[i]->index] = true;
    }
    /* Servers that hold the same files are one choice. */
    double choices = 0;
    double chosen = 0;
    WS_EACH (sample, ws_case_servers(c)->samples) {
        for (size_t i = 0; i < sample->server_count && is_unexplained(sample, found); i++) {
            size_t index = sample->servers[i]->index;
            double weight = 1 / tallies[index].files;
            weight /= tallies[index].files == tallies[sample->servers[0]->index].files &&
                              !stands_alone[index]
                          ? (double)sample->server_count
                          : 1;
            choices += weight;
            chosen += in_group[index] ? weight : 0;
        }
    }
    double gain = entropy(tallies[count].slow, tallies[count].files) -
                  entropy(inside.slow, inside.files) - entropy(outside.slow, outside.files) -
                  entropy(chosen, choices);
    bool proven = gain > log(fmax(choices, 2)) + MARGIN && outside.slow <= 0.2 * outside.files;
    bool completes = found->servers.count >= 3 && !found->ambiguous && inside.shared == 0 &&
                     outside.slow <= 0.02 * outside.files;
    for (size_t i = 0; i < count && (proven || completes); i++) {
        if (in_group[i]) {
            ws_slow_servers_add(c, found, c->job->servers.items[i]);
            found->ambiguous |= !stands_alone[i];
        }
    }
}

static void mark_doubtful(struct ws_case *c, struct ws_slow_servers *found)
{
    double *balance = WS_NEW(c->work, double, c->job->servers.count);
    bool *cleared = WS_NEW(c->work, bool, c->job->servers.count);
    WS_EACH (sample, ws_case_servers(c)->samples) {
        bool slow = slowdown_of(sample, found) >= WS_DOUBTFUL_SLOWDOWN;
        for (size_t i = 0; i < sample->server_count; i++) {
            cleared[sample->servers[i]->index] |= !slow;
            if (is_unexplained(sample, found))
                balance[sample->servers[i]->index] += slow ? 1 : -1;
        }
    }
    for (size_t i = 0; i < c->job->servers.count; i++)
        found->to_avoid[i] |=
            balance[i] > 0 || (!cleared[i] && ws_case_servers(c)->loads[i].files > 0);
}

static void claim(struct ws_case *c, struct ws_suspect *suspect, struct ws_slow_servers *found)
{
    const struct ws_servers *servers = ws_case_servers(c);
    double *slow = WS_NEW(c->work, double, servers->samples.count);
    double *usual = WS_NEW(c->work, double, servers->samples.count);
    size_t count = 0;
    float *shares = WS_NEW(c->work, float, servers->samples.count);
    WS_EACH (sample, servers->samples) {
        double slowdown = slowdown_of(sample, found);
        if (slowdown >= 1.5 && servers_among(sample, found->is_slow) > 0) {
            shares[sample - servers->samples.items] =
                (float)((1 - 1 / slowdown) * sample->account->below);
            slow[count] = sample->seconds;
            usual[count++] = sample->seconds / slowdown;
        }
    }
    ws_claim_samples(c, suspect, shares);
    found->samples = suspect->finding.file_count;
    found->slow_s = ws_quantile(slow, count, 0.5);
    found->usual_s = ws_quantile(usual, count, 0.5);
}

struct ws_slow_servers ws_slow_servers_by_files(struct ws_case *c, struct ws_suspect *suspect)
{
    struct tally *tallies = WS_NEW(c->work, struct tally, c->job->servers.count + 1);
    struct ws_slow_servers found = ws_slow_servers_new(c, true);
    tally_files(c, &found, tallies);
    double slow_share =
        ws_ratio(tallies[c->job->servers.count].slow, tallies[c->job->servers.count].files);
    if (slow_share > 0.5)
        accuse_group(c, &found, tallies);
    if (found.servers.count == 0) {
        found.majority = false;
        do
            tally_files(c, &found, tallies);
        while (accuse_outliers(c, &found, tallies));
        accuse_group(c, &found, tallies);
    }
    if (found.servers.count > 0) {
        mark_doubtful(c, &found);
        claim(c, suspect, &found);
    }
    return found;
}
