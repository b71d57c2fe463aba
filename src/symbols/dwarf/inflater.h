// A compressed stream that is unpacked piece by piece. libdeflate could only unpack it whole.
#pragma once

#include "base/cursor.h"

typedef enum { CODEC_ZLIB, CODEC_ZSTD } Codec;

typedef struct Inflater Inflater;

Inflater *inflater_new(Codec codec, Cursor input);
// A second reader at the same place in a zlib stream.
Inflater *inflater_copy(Inflater *inflater);
void inflater_free(Inflater *inflater);

// The next `size` bytes; false if the stream is damaged or ends before them.
bool inflater_read(Inflater *inflater, uint8_t *output, uint32_t size);
// The first byte of input that it still needs.
const uint8_t *inflater_input(const Inflater *inflater);
