#include "diagnose/slow_servers.h"

#include "base/stats.h"

struct ws_slow_servers ws_slow_servers_new(struct ws_case *c, bool majority)
{
    return (struct ws_slow_servers){.is_slow = WS_NEW(c->work, bool, c->job->servers.count),
                                    .to_avoid = WS_NEW(c->work, bool, c->job->servers.count),
                                    .majority = majority};
}

void ws_slow_servers_add(struct ws_case *c, struct ws_slow_servers *slow,
                         const struct ws_server *server)
{
    *WS_PUSH(c->work, &slow->servers) = server;
    slow->is_slow[server->index] = slow->to_avoid[server->index] = true;
}

double ws_median_load(struct ws_case *c, const bool *left_out)
{
    const struct ws_server_load *loads = ws_case_servers(c)->loads;
    double *bytes = WS_NEW(c->work, double, c->job->servers.count);
    size_t count = 0;
    for (size_t i = 0; i < c->job->servers.count; i++)
        if (!left_out[i] && loads[i].bytes >= c->limits->bulk_bytes)
            bytes[count++] = loads[i].bytes;
    return ws_quantile(bytes, count, 0.5);
}

bool ws_load_explains(struct ws_case *c, const struct ws_server *server, double slowdown,
                      double usual_bytes)
{
    double load = ws_ratio(ws_case_servers(c)->loads[server->index].bytes, usual_bytes);
    return load >= 1.5 && slowdown / load < c->limits->slow_factor * 0.8;
}
