#include "symbols/dwarf/inflater.h"

#include "base/common.h"

#include <zstd.h>

// ISA-L is twice as fast as zlib, but its AArch64 code unpacks some streams wrongly (intel/isa-l, 316).
#ifdef HAVE_ISAL
#include <isa-l/igzip_lib.h>

typedef struct inflate_state Deflate;

static void deflate_begin(Deflate *stream)
{
    isal_inflate_init(stream);
}

static void deflate_copy(Deflate *from, Deflate *to)
{
    *to = *from;
}

static bool deflate_advance(Deflate *stream)
{
    return isal_inflate(stream) == ISAL_DECOMP_OK;
}

static void deflate_end(G_GNUC_UNUSED Deflate *stream)
{
}
#else
#include <zlib.h>

typedef z_stream Deflate;

static void deflate_begin(Deflate *stream)
{
    inflateInit2(stream, -MAX_WBITS);
}

static void deflate_copy(Deflate *from, Deflate *to)
{
    inflateCopy(to, from);
}

static bool deflate_advance(Deflate *stream)
{
    int status = inflate(stream, Z_NO_FLUSH);
    return status == Z_OK || status == Z_STREAM_END;
}

static void deflate_end(Deflate *stream)
{
    inflateEnd(stream);
}
#endif

enum { ZLIB_HEADER_SIZE = 2 };

struct Inflater {
    Cursor input;
    Deflate *deflate; // one of these two
    ZSTD_DStream *zstd;
};

Inflater *inflater_new(Codec codec, Cursor input)
{
    Inflater *inflater = g_new0(Inflater, 1);
    inflater->input = input;
    if (codec == CODEC_ZSTD) {
        inflater->zstd = ZSTD_createDStream();
    } else {
        cursor_take(&inflater->input, ZLIB_HEADER_SIZE);
        inflater->deflate = g_new0(Deflate, 1);
        deflate_begin(inflater->deflate);
    }
    return inflater;
}

Inflater *inflater_copy(Inflater *inflater)
{
    Inflater *copy = g_new0(Inflater, 1);
    copy->input = inflater->input;
    copy->deflate = g_new0(Deflate, 1);
    deflate_copy(inflater->deflate, copy->deflate);
    return copy;
}

void inflater_free(Inflater *inflater)
{
    if (!inflater)
        return;
    if (inflater->deflate)
        deflate_end(inflater->deflate);
    g_free(inflater->deflate);
    ZSTD_freeDStream(inflater->zstd);
    g_free(inflater);
}

static bool advance_deflate(Deflate *stream, ZSTD_inBuffer *input, ZSTD_outBuffer *output)
{
    stream->next_in = (uint8_t *)input->src;
    stream->avail_in = (uint32_t)input->size;
    stream->next_out = output->dst;
    stream->avail_out = (uint32_t)output->size;
    bool sound = deflate_advance(stream);
    input->pos = input->size - stream->avail_in;
    output->pos = output->size - stream->avail_out;
    return sound;
}

bool inflater_read(Inflater *inflater, uint8_t *output, uint32_t size)
{
    for (size_t done = 0; done < size;) {
        ZSTD_inBuffer from = { inflater->input.at, MIN(cursor_left(&inflater->input), GIB) };
        ZSTD_outBuffer to = { output + done, size - done };
        bool sound = inflater->deflate
                         ? advance_deflate(inflater->deflate, &from, &to)
                         : inflater->zstd && !ZSTD_isError(ZSTD_decompressStream(inflater->zstd, &to, &from));
        if (!sound || (!from.pos && !to.pos))
            return false;
        cursor_take(&inflater->input, from.pos);
        done += to.pos;
    }
    return true;
}

const uint8_t *inflater_input(const Inflater *inflater)
{
    return inflater->input.at;
}
