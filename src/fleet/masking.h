/* Taking secrets out of a database that an earlier release filled. */
#ifndef WS_FLEET_MASKING_H
#define WS_FLEET_MASKING_H

#include "fleet/store.h"

/* For the writer, outside a transaction. It does its work once for each database. */
void ws_store_mask_secrets(struct ws_store *store);

#endif
