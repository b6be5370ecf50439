/* The table of trace formats. */
#ifndef WS_READ_TRACE_FORMATS_H
#define WS_READ_TRACE_FORMATS_H

#include "read/trace/reader.h"

/* The format that recognises the stream, or NULL. */
const struct ws_trace_format *ws_trace_format_of(const struct ws_stream *stream);

#endif
