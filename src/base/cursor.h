// A bounds-checked reader of untrusted little-endian bytes.
//
// A read past the end returns zero, moves to the end and sets `failed`, which stays set. So a parser reads
// a whole structure and checks once, and a loop that runs while cursor_left() always ends.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Sonde runs on little-endian machines");

typedef struct {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
} Cursor;

static inline Cursor cursor_over(const void *bytes, size_t size)
{
    return (Cursor){ .at = bytes, .end = size ? (const uint8_t *)bytes + size : bytes };
}

static inline size_t cursor_left(const Cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(Cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
}

// The next `size` bytes, or NULL if there are fewer.
static inline const uint8_t *cursor_take(Cursor *cursor, uint64_t size)
{
    if (__builtin_expect(size > cursor_left(cursor), 0)) {
        cursor_fail(cursor);
        return NULL;
    }
    const uint8_t *bytes = cursor->at;
    if (size)
        cursor->at += size;
    return bytes;
}

// A cursor over the next `size` bytes. It starts out failed if there are fewer.
static inline Cursor cursor_split(Cursor *cursor, uint64_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    return cursor->failed ? (Cursor){ .failed = true } : cursor_over(bytes, size);
}

// An unsigned integer of 1 to 8 bytes.
static inline uint64_t cursor_uint(Cursor *cursor, size_t size)
{
    uint64_t value = 0;
    const uint8_t *bytes = cursor_take(cursor, size);
    if (bytes && size <= sizeof value)
        memcpy(&value, bytes, size);
    return value;
}

static inline uint8_t cursor_u8(Cursor *cursor)
{
    return (uint8_t)cursor_uint(cursor, 1);
}

static inline uint16_t cursor_u16(Cursor *cursor)
{
    return (uint16_t)cursor_uint(cursor, 2);
}

static inline uint32_t cursor_u32(Cursor *cursor)
{
    return (uint32_t)cursor_uint(cursor, 4);
}

static inline uint64_t cursor_u64(Cursor *cursor)
{
    return cursor_uint(cursor, 8);
}

// Seven bits a byte, lowest first: DWARF's ULEB128 and protobuf's varint.
static inline uint64_t cursor_varint(Cursor *cursor)
{
    uint64_t value = 0;
    for (uint64_t shift = 0; cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        if (shift < 64)
            value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(cursor);
    return 0;
}

// A string that ends in a NUL, or "" if none follows.
static inline const char *cursor_string(Cursor *cursor)
{
    const uint8_t *nul = cursor_left(cursor) ? memchr(cursor->at, 0, cursor_left(cursor)) : NULL;
    if (!nul) {
        cursor_fail(cursor);
        return "";
    }
    return (const char *)cursor_take(cursor, (size_t)(nul - cursor->at) + 1);
}
