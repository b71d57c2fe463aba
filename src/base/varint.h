// Writes what cursor_varint() reads.
#pragma once

#include <glib.h>
#include <stdint.h>

enum { VARINT_BYTES_MAX = 10 };

// Each returns how many bytes it wrote.
static inline guint varint_encode(uint64_t value, uint8_t encoded[static VARINT_BYTES_MAX])
{
    guint size = 0;
    for (; value >= 0x80; value >>= 7)
        encoded[size++] = (uint8_t)value | 0x80;
    encoded[size++] = (uint8_t)value;
    return size;
}

static inline guint append_varint(GByteArray *bytes, uint64_t value)
{
    uint8_t encoded[VARINT_BYTES_MAX];
    guint size = varint_encode(value, encoded);
    g_byte_array_append(bytes, encoded, size);
    return size;
}
