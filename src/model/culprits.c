#include "model/culprits.h"

#include <string.h>

const char *ws_culprits_name(struct ws_arena *arena, const struct ws_finding *finding)
{
    const struct ws_location *location = finding->location;
    if (finding->servers.count > 0)
        return ws_numbers_name(arena, "OST", &finding->servers);
    const char *name = ws_numbers_name(arena, "rank", &finding->ranks);
    if (strcmp(finding->id, "slow-device") == 0 && location->devices.count == 1)
        name = ws_arena_printf(arena, "GPU %.0f of %s", location->devices.items[0], name);
    if (location->hosts.count > 1)
        return ws_arena_printf(arena, "%s on %zu hosts", name, location->hosts.count);
    return location->hosts.count
               ? ws_arena_printf(arena, "%s on %s", name, location->hosts.items[0])
               : name;
}
