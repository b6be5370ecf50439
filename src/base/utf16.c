#include "base/utf16.h"

#include "base/text.h"

enum { LOOKED_AT = 1024, REPLACEMENT = 0xfffd };

/* Without a mark, UTF-16 shows as text that is mostly ASCII with a NUL beside each character. */
bool ws_utf16_start(const unsigned char *head, size_t size, struct ws_utf16 *out)
{
    size_t units = (size < LOOKED_AT ? size : LOOKED_AT) / 2;
    size_t little = 0;
    size_t big = 0;
    for (size_t i = 0; i < units; i++) {
        little += head[2 * i] && !head[2 * i + 1];
        big += !head[2 * i] && head[2 * i + 1];
    }
    bool marked = units > 0 && head[0] + head[1] == 0xff + 0xfe;
    if (!marked && little <= units / 2 && big <= units / 2)
        return false;
    *out = (struct ws_utf16){.little_endian = marked ? head[0] == 0xff : little > big};
    return true;
}

static size_t put_unit(struct ws_utf16 *decoder, uint32_t unit, char *out)
{
    bool leads = unit >= 0xd800 && unit < 0xdc00;
    bool trails = unit >= 0xdc00 && unit < 0xe000;
    uint32_t held = decoder->surrogate;
    decoder->surrogate = leads ? unit : 0;
    if (held && trails)
        return ws_utf8_write(0x10000 + ((held - 0xd800) << 10) + (unit - 0xdc00), out);
    size_t length = held ? ws_utf8_write(REPLACEMENT, out) : 0;
    return leads ? length : length + ws_utf8_write(trails ? REPLACEMENT : unit, out + length);
}

size_t ws_utf16_decode(struct ws_utf16 *decoder, const unsigned char *piece, size_t size, char *out)
{
    size_t length = 0;
    for (size_t i = 0; i < size; i++) {
        uint32_t first = decoder->byte;
        uint32_t second = decoder->byte = piece[i];
        decoder->has_byte = !decoder->has_byte;
        if (!decoder->has_byte)
            length += put_unit(decoder,
                               decoder->little_endian ? second << 8 | first : first << 8 | second,
                               out + length);
    }
    return length;
}
