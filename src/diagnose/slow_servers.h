/* Finding the servers that are slower than their peers for the same work, and not because they
 * have more of it. */
#ifndef WS_DIAGNOSE_SLOW_SERVERS_H
#define WS_DIAGNOSE_SLOW_SERVERS_H

#include "diagnose/servers.h"

/* A server that takes this many times as long is not accused, but gets no new files either. */
#define WS_DOUBTFUL_SLOWDOWN 2.0

struct ws_slow_servers {
    WS_LIST(const struct ws_server *) servers;
    bool *is_slow;  /* by the server's index */
    bool *to_avoid; /* the same: slow or doubtful */
    bool ambiguous; /* some always serve together, so any one of those may be the slow one */
    bool majority;  /* most servers are slow, so the baseline is the fastest ones */
    bool traced;    /* the figures below are for requests, and not for files */
    double slow_s;
    double usual_s;
    double samples;
};

/* An empty set. */
struct ws_slow_servers ws_slow_servers_new(struct ws_case *c, bool majority);
void ws_slow_servers_add(struct ws_case *c, struct ws_slow_servers *slow,
                         const struct ws_server *server);

/* The median load of the servers that hold data, apart from those marked in `left_out`. */
double ws_median_load(struct ws_case *c, const bool *left_out);

/* An overloaded server is slow in proportion to its load. That is the layout's fault. */
bool ws_load_explains(struct ws_case *c, const struct ws_server *server, double slowdown,
                      double usual_bytes);

/* Each finds the slow servers, and claims the time that they cost. The set may be empty.
 * slow_servers_traced.c uses a trace, which can tell the servers of one striped file apart;
 * slow_servers_counted.c uses the times of whole files. */
struct ws_slow_servers ws_slow_servers_by_requests(struct ws_case *c, struct ws_suspect *suspect);
struct ws_slow_servers ws_slow_servers_by_files(struct ws_case *c, struct ws_suspect *suspect);

#endif
