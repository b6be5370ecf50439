/* A joined report as questions and comparisons take it. */
#ifndef WS_JOIN_SIDES_H
#define WS_JOIN_SIDES_H

#include "model/report.h"

/* Makes it a diagnosis that has the trace's findings too, and sets `traced` to the trace's side. */
void ws_sides_part(struct ws_arena *arena, struct ws_report *joined);

#endif
