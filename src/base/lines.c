#include "base/lines.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "base/utf16.h"

enum {
    CHUNK = 64 << 10,
    CAPACITY = WS_LONGEST_LINE + WS_UTF16_ROOM(CHUNK) + 1,
};

struct ws_lines {
    struct ws_stream *stream;
    struct ws_utf16 utf16;
    unsigned char *raw; /* UTF-16 before it is decoded; NULL for any other text */
    char *data;         /* text in which every line ends in LF */
    size_t start, end;
    size_t number;
    bool after_cr;  /* an LF that comes next ends no line */
    size_t skipped; /* of an over-long line whose end has not come; else 0 */
    bool ended;
    struct ws_error failure; /* why it ended, if its status is not WS_OK */
};

struct ws_lines *ws_lines_open(struct ws_stream *stream)
{
    size_t size;
    const unsigned char *head = ws_stream_head(stream, &size);
    struct ws_lines *lines = ws_calloc(1, sizeof *lines);
    lines->stream = stream;
    lines->data = ws_malloc(CAPACITY);
    if (ws_utf16_start(head, size, &lines->utf16))
        lines->raw = ws_malloc(CHUNK);
    return lines;
}

/* Rewrites the line ends and NULs of the text after `from`. A run of CRs before an LF, which a
 * second conversion to CRLF leaves, gives empty lines. */
static void normalise(struct ws_lines *lines, size_t from)
{
    char *data = lines->data;
    size_t size = lines->end - from;
    if (!lines->after_cr && !memchr(data + from, '\r', size) && !memchr(data + from, 0, size))
        return;
    bool after_cr = lines->after_cr;
    size_t kept = from;
    for (size_t i = from; i < from + size; i++) {
        char byte = data[i];
        bool drop = after_cr && byte == '\n';
        after_cr = byte == '\r';
        data[kept] = (char)(after_cr ? '\n' : byte ? byte : WS_LINES_NUL);
        kept += !drop;
    }
    lines->after_cr = after_cr;
    lines->end = kept;
}

/* Moves what is unread, which must not exceed the longest line, to the front and reads on. */
static void fill(struct ws_lines *lines)
{
    size_t unread = lines->end - lines->start;
    memmove(lines->data, lines->data + lines->start, unread);
    lines->start = 0;
    lines->end = unread;

    void *target = lines->raw ? (void *)lines->raw : lines->data + unread;
    size_t size = 0;
    enum ws_status status = ws_stream_read(lines->stream, target, CHUNK, &size, &lines->failure);
    if (status != WS_OK || size == 0) {
        lines->ended = true;
        return;
    }
    lines->end +=
        lines->raw ? ws_utf16_decode(&lines->utf16, lines->raw, size, lines->data + unread) : size;
    normalise(lines, unread);
}

static struct ws_line make_line(struct ws_lines *lines, char *text, size_t length, bool terminated)
{
    if (length > WS_LONGEST_LINE) {
        length = WS_LONGEST_LINE;
        terminated = false;
    }
    text[length] = '\0';
    /* Files that were joined have a mark at the start of each. */
    size_t mark = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return (struct ws_line){text + mark, length - mark, ++lines->number, terminated};
}

enum ws_status ws_lines_next(struct ws_lines *lines, struct ws_line *line, struct ws_error *err)
{
    for (;;) {
        char *text = lines->data + lines->start;
        size_t unread = lines->end - lines->start;
        const char *newline = memchr(text, '\n', unread);
        size_t length = newline ? (size_t)(newline - text) : unread;
        if (newline || unread > WS_LONGEST_LINE || (lines->ended && unread)) {
            bool is_rest = lines->skipped > 0;
            lines->start += length + (newline != NULL);
            lines->skipped = newline ? 0 : lines->skipped + length;
            if (lines->skipped > WS_ENDLESS_LINE)
                return ws_fail(err, WS_EINPUT, "a line is over %s long",
                               ws_bytes(WS_ENDLESS_LINE).text);
            if (is_rest)
                continue;
            *line = make_line(lines, text, length, newline != NULL);
            return WS_OK;
        }
        if (lines->ended)
            break;
        fill(lines);
    }
    if (lines->failure.status != WS_OK) {
        *err = lines->failure;
        return err->status;
    }
    *line = (struct ws_line){.number = lines->number};
    return WS_OK;
}

void ws_lines_close(struct ws_lines *lines)
{
    if (!lines)
        return;
    free(lines->raw);
    free(lines->data);
    free(lines);
}
