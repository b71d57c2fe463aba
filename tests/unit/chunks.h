// Data files put together byte by byte, with what the writer would never put in them.
#pragma once

#include "recording/layout.h"

static inline GByteArray *data_file_new(void)
{
    return g_byte_array_append(g_byte_array_new(), (const uint8_t *)DATA_FILE_MAGIC, DATA_FILE_MAGIC_BYTES);
}

static inline void append_packed_chunk(GByteArray *file, ChunkHeader header, const void *packed, size_t size)
{
    header.packed_bytes = (uint32_t)size;
    header.checksum = chunk_checksum(&header, packed);
    g_byte_array_append(file, (const uint8_t *)&header, sizeof header);
    g_byte_array_append(file, packed, (guint)size);
}

// The payload is zstd as RFC 8878 has it, in one block that is not compressed. `starts_frame` is true of each
// chunk of samples, and of the first chunk of definitions.
static inline void append_chunk(GByteArray *file, ChunkHeader header, bool starts_frame, const void *plain,
                                size_t size)
{
    static const uint8_t frame_header[] = { 0x28, 0xb5, 0x2f, 0xfd, 0, 0x38 }; // a window of 128 KiB
    uint32_t block_header = (uint32_t)size << 3 | (header.kind == CHUNK_SAMPLES);
    g_autoptr(GByteArray) packed = g_byte_array_new();
    g_byte_array_append(packed, frame_header, starts_frame ? sizeof frame_header : 0);
    g_byte_array_append(packed, (const uint8_t *)&block_header, 3);
    g_byte_array_append(packed, plain, (guint)size);
    header.plain_bytes = (uint32_t)size;
    append_packed_chunk(file, header, packed->data, packed->len);
}
