#include "diagnose/servers.h"

#include <inttypes.h>
#include <math.h>

#include "base/buf.h"
#include "base/stats.h"

enum { SIZE_KINDS = 16, KINDS = WS_OPS * SIZE_KINDS };

static void add_sample(struct ws_case *c, struct ws_servers *servers,
                       const struct ws_account *account, const struct ws_stripes *stripes,
                       enum ws_op op)
{
    const struct ws_requests *requests = &account->requests[op];
    if (requests->bytes < c->limits->bulk_bytes / 4 || requests->seconds == 0)
        return;
    int exponent;
    frexp(requests->bytes / requests->ops, &exponent);
    exponent = exponent < 0 ? 0 : exponent / 3;
    *WS_PUSH(c->work, &servers->samples) = (struct ws_file_sample){
        .account = account,
        .stripes = stripes,
        .op = op,
        .seconds = requests->seconds / requests->movers,
        .slowdown =
            requests->seconds / (requests->bytes + requests->ops * c->limits->request_overhead),
        .kind = (int)op * SIZE_KINDS + (exponent < SIZE_KINDS ? exponent : SIZE_KINDS - 1),
    };
}

/* Turns each sample's time for a unit of work into a multiple of what is usual for its kind.
 * "Usual" is below the median, since an overloaded server can hold half of the files. */
static void compare_samples(struct ws_case *c, struct ws_servers *servers)
{
    size_t ends[KINDS + 1] = {0};
    WS_EACH (sample, servers->samples)
        ends[sample->kind + 1]++;
    for (int kind = 0; kind < KINDS; kind++)
        ends[kind + 1] += ends[kind];
    double *values = WS_NEW(c->work, double, servers->samples.count);
    WS_EACH (sample, servers->samples)
        values[ends[sample->kind]++] = sample->slowdown;

    double usual[KINDS];
    for (int kind = 0; kind < KINDS; kind++) {
        size_t start = kind ? ends[kind - 1] : 0;
        usual[kind] =
            ends[kind] - start < 4 ? 0 : ws_quantile(values + start, ends[kind] - start, 0.35);
    }
    WS_EACH (sample, servers->samples)
        sample->slowdown = usual[sample->kind] > 0 ? sample->slowdown / usual[sample->kind] : 1;
}

const struct ws_servers *ws_case_servers(struct ws_case *c)
{
    if (c->servers)
        return c->servers;
    struct ws_servers *servers = WS_NEW(c->work, struct ws_servers, 1);
    servers->loads = WS_NEW(c->work, struct ws_server_load, c->job->servers.count);
    WS_EACH (account, c->accounts) {
        const struct ws_stripes *stripes = ws_account_stripes(account);
        if (!stripes || stripes->count == 0 || account->stalled)
            continue;
        double bytes = ws_account_moved(account);
        for (size_t i = 0; i < stripes->count && bytes > 0; i++) {
            if (stripes->servers[i]) {
                servers->loads[stripes->servers[i]->index].bytes += bytes / (double)stripes->count;
                servers->loads[stripes->servers[i]->index].files++;
            }
        }
        add_sample(c, servers, account, stripes, WS_READ);
        add_sample(c, servers, account, stripes, WS_WRITE);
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
    return numbers.count ? WS_SAY(c, " (on %s)", ws_server_names(c, &numbers)) : "";
}

void ws_name_server(struct ws_case *c, struct ws_suspect *suspect, const struct ws_server *server)
{
    if (server && !ws_finding_names_server(&suspect->finding, server->number))
        *WS_PUSH(c->arena, &suspect->finding.servers) = server->number;
}
