#include "diagnose/servers.h"

#include <inttypes.h>
#include <math.h>

#include "base/buf.h"
#include "base/stats.h"

enum { SIZE_KINDS = 16, KINDS = WS_OPS * SIZE_KINDS };

static void add_sample(struct ws_case *c, struct ws_servers *servers, struct ws_file_sample sample,
                       enum ws_op op)
{
    const struct ws_requests *requests = &sample.account->requests[op];
    if (requests->bytes < c->limits->bulk_bytes / 4 || requests->seconds == 0)
        return;
    int exponent;
    frexp(requests->bytes / requests->ops, &exponent);
    exponent = exponent < 0 ? 0 : exponent / 3;
    sample.op = op;
    sample.seconds = requests->seconds / requests->movers;
    sample.slowdown =
        requests->seconds / (requests->bytes + requests->ops * c->limits->request_overhead);
    sample.kind = sample.stripes->pool->index * KINDS + (size_t)op * SIZE_KINDS +
                  (size_t)(exponent < SIZE_KINDS ? exponent : SIZE_KINDS - 1);
    *WS_PUSH(c->work, &servers->samples) = sample;
}

/* Turns each sample's time for a unit of work into a multiple of what is usual for its kind.
 * "Usual" is below the median, since an overloaded server can hold half of the files. */
static void compare_samples(struct ws_case *c, struct ws_servers *servers)
{
    size_t kinds = c->job->pools.count * KINDS;
    size_t *ends = WS_NEW(c->work, size_t, kinds + 1);
    WS_EACH (sample, servers->samples)
        ends[sample->kind + 1]++;
    for (size_t kind = 0; kind < kinds; kind++)
        ends[kind + 1] += ends[kind];
    double *values = WS_NEW(c->work, double, servers->samples.count);
    WS_EACH (sample, servers->samples)
        values[ends[sample->kind]++] = sample->slowdown;

    double *usual = WS_NEW(c->work, double, kinds);
    double *fastest = WS_NEW(c->work, double, kinds);
    for (size_t kind = 0; kind < kinds; kind++) {
        size_t start = kind ? ends[kind - 1] : 0;
        if (ends[kind] - start < 4)
            continue;
        usual[kind] = ws_quantile(values + start, ends[kind] - start, 0.35);
        fastest[kind] = ws_quantile(values + start, ends[kind] - start, WS_FASTEST_QUANTILE);
    }
    WS_EACH (sample, servers->samples) {
        bool has_peers = fastest[sample->kind] > 0;
        sample->over_fastest = has_peers ? sample->slowdown / fastest[sample->kind] : 1;
        sample->slowdown = has_peers ? sample->slowdown / usual[sample->kind] : 1;
    }
}

/* Adds the account's data to its servers' loads, and lists those servers in the sample. `listed_by`
 * holds, for each server, the last account that listed it. */
static void spread_data(struct ws_case *c, struct ws_servers *servers,
                        struct ws_file_sample *sample, const struct ws_account **listed_by)
{
    const struct ws_account *account = sample->account;
    const struct ws_file *file = account->file;
    size_t room = 0;
    for (size_t k = 0; k < file->stripes_count; k++)
        room += file->stripes[k].count;
    struct ws_server **listed = WS_NEW(c->work, struct ws_server *, room);
    sample->servers = listed;
    double bytes = ws_account_moved(account);
    for (size_t k = 0; k < file->stripes_count; k++) {
        const struct ws_stripes *stripes = &file->stripes[k];
        double share = ws_account_share_in(account, stripes);
        for (size_t i = 0; i < stripes->count; i++) {
            struct ws_server *server = stripes->servers[i];
            if (!server)
                continue;
            servers->loads[server->index].bytes += bytes * share / (double)stripes->count;
            if (share < WS_MIN_COMPONENT_SHARE || listed_by[server->index] == account)
                continue;
            listed_by[server->index] = account;
            servers->loads[server->index].files += bytes > 0;
            listed[sample->server_count++] = server;
        }
    }
}

const struct ws_servers *ws_case_servers(struct ws_case *c)
{
    if (c->servers)
        return c->servers;
    struct ws_servers *servers = WS_NEW(c->work, struct ws_servers, 1);
    servers->loads = WS_NEW(c->work, struct ws_server_load, c->job->servers.count);
    const struct ws_account **listed_by =
        WS_NEW(c->work, const struct ws_account *, c->job->servers.count);
    WS_EACH (account, c->accounts) {
        struct ws_file_sample sample = {.account = account, .stripes = ws_account_stripes(account)};
        if (!sample.stripes || sample.stripes->count == 0 || account->stalled)
            continue;
        spread_data(c, servers, &sample, listed_by);
        add_sample(c, servers, sample, WS_READ);
        add_sample(c, servers, sample, WS_WRITE);
    }
    compare_samples(c, servers);

    double *bytes = WS_NEW(c->work, double, c->job->servers.count);
    size_t used = 0;
    for (size_t i = 0; i < c->job->servers.count; i++)
        if (servers->loads[i].bytes >= c->limits->bulk_bytes)
            bytes[used++] = servers->loads[i].bytes;
    servers->used = (double)used;
    servers->median_bytes = ws_quantile(bytes, used, 0.5);
    return c->servers = servers;
}

void ws_claim_samples(struct ws_case *c, struct ws_suspect *suspect, const float *shares)
{
    const struct ws_servers *servers = ws_case_servers(c);
    const struct ws_file_sample *samples = servers->samples.items;
    for (size_t i = 0; i < servers->samples.count;) {
        const struct ws_account *account = samples[i].account;
        struct ws_relief relief = {0};
        for (; i < servers->samples.count && samples[i].account == account; i++)
            relief.saved[samples[i].op] = shares[i];
        if (relief.saved[WS_READ] + relief.saved[WS_WRITE] > 0)
            ws_claim_relief(c, suspect, account, relief);
    }
}

const char *ws_server_names(struct ws_case *c, const struct ws_numbers *servers)
{
    struct ws_buf names = {0};
    size_t shown = servers->count > 5 ? 4 : servers->count;
    ws_buf_puts(&names, servers->count == 1 ? "OST " : "OSTs ");
    for (size_t i = 0; i < shown; i++)
        ws_buf_printf(&names, "%s%" PRId64,
                      i == 0                    ? ""
                      : i + 1 == servers->count ? " and "
                                                : ", ",
                      servers->items[i]);
    if (shown < servers->count)
        ws_buf_printf(&names, " and %zu more", servers->count - shown);
    return ws_buf_finish(&names, c->arena);
}

const char *ws_stripes_words(struct ws_case *c, const struct ws_stripes *stripes)
{
    struct ws_numbers numbers = {0};
    for (size_t i = 0; stripes && i < stripes->count; i++)
        if (stripes->servers[i])
            *WS_PUSH(c->work, &numbers) = stripes->servers[i]->number;
    ws_numbers_settle(&numbers);
    return numbers.count ? WS_SAY(c, " (on %s)", ws_server_names(c, &numbers)) : "";
}

void ws_name_server(struct ws_case *c, struct ws_suspect *suspect, const struct ws_server *server)
{
    if (server && !ws_finding_names_server(&suspect->finding, server->number))
        *WS_PUSH(c->arena, &suspect->finding.servers) = server->number;
}
