#include "read/trace/formats.h"

#include "read/chrome/chrome.h"
#include "read/dxt/dxt.h"
#include "read/nsight/nsight.h"
#include "read/otf2/otf2.h"

static const struct ws_trace_format *const formats[] = {
    &ws_format_chrome,
    &ws_format_otf2,
    &ws_format_nsight,
    &ws_format_darshan,
};

const struct ws_trace_format *ws_trace_format_of(const struct ws_stream *stream)
{
    for (size_t i = 0; i < WS_COUNT(formats); i++)
        if (formats[i]->recognise(stream))
            return formats[i];
    return NULL;
}
