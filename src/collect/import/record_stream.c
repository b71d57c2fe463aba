#include "collect/import/record_stream.h"

#include <linux/perf_event.h>
#include <zstd.h>

#define HEADER_BYTES sizeof(struct perf_event_header)

// Bytes that wait to be cut into records.
typedef struct {
    uint8_t *block;
    size_t start;
    size_t end;
} Window;

struct RecordStream {
    int fd;
    uint64_t unread_bytes;
    bool has_size;
    Window stored;
    Window unpacked; // a record may start in one compressed record and end in the next
    ZSTD_DCtx *unpacker;
    ZSTD_inBuffer packed; // within `stored`
    bool may_unpack_more;
    uint64_t payload_bytes; // that follow the last record, outside its size
    bool passes_payloads;   // then it reads little at a time, as more of them will come
    const char *problem;
};

size_t read_up_to(int fd, void *bytes, size_t size)
{
    size_t done = 0;
    for (ssize_t got;
         done < size && (got = TEMP_FAILURE_RETRY(read(fd, (char *)bytes + done, size - done))) > 0;)
        done += (size_t)got;
    return done;
}

RecordStream *record_stream_new(int fd, uint64_t size)
{
    RecordStream *stream = g_new(RecordStream, 1);
    *stream = (RecordStream){
        .fd = fd,
        .unread_bytes = size,
        .has_size = size != UINT64_MAX,
        .stored.block = g_rc_box_alloc(RECORD_BLOCK_BYTES),
        .unpacked.block = g_rc_box_alloc(RECORD_BLOCK_BYTES),
        .unpacker = ZSTD_createDCtx(),
    };
    return stream;
}

void record_stream_free(RecordStream *stream)
{
    g_rc_box_release(stream->stored.block);
    g_rc_box_release(stream->unpacked.block);
    ZSTD_freeDCtx(stream->unpacker);
    g_free(stream);
}

const char *record_stream_problem(const RecordStream *stream)
{
    return stream->problem;
}

static size_t window_bytes(const Window *window)
{
    return window->end - window->start;
}

// Earlier records may still be in use, so a full block is replaced and never overwritten.
static size_t window_make_room(Window *window)
{
    if (window->end == RECORD_BLOCK_BYTES) {
        Window next = { g_rc_box_alloc(RECORD_BLOCK_BYTES), 0, window_bytes(window) };
        memcpy(next.block, window->block + window->start, next.end);
        g_rc_box_release(window->block);
        *window = next;
    }
    return RECORD_BLOCK_BYTES - window->end;
}

static bool cut_record(RecordStream *stream, Window *window, RawRecord *record)
{
    if (window_bytes(window) < HEADER_BYTES)
        return false;
    const uint8_t *bytes = window->block + window->start;
    struct perf_event_header header;
    memcpy(&header, bytes, sizeof header);
    if (header.size < HEADER_BYTES || header.type > UINT16_MAX)
        stream->problem = "what follows its last record is damaged";
    if (stream->problem || header.size > window_bytes(window))
        return false;
    *record = (RawRecord){ header.type, header.misc, bytes,
                           cursor_over(bytes + HEADER_BYTES, header.size - HEADER_BYTES), window->block };
    window->start += header.size;
    return true;
}

static bool read_more(RecordStream *stream)
{
    Window *window = &stream->stored;
    size_t room = window_make_room(window);
    room = stream->passes_payloads ? MIN(room, 8 * KIB) : room;
    ssize_t got =
        TEMP_FAILURE_RETRY(read(stream->fd, window->block + window->end, MIN(room, stream->unread_bytes)));
    if (got < 0)
        stream->problem = "the rest could not be read";
    if (got <= 0)
        return false;
    window->end += (size_t)got;
    stream->unread_bytes -= (size_t)got;
    return true;
}

static void unpack_more(RecordStream *stream)
{
    Window *window = &stream->unpacked;
    window_make_room(window);
    ZSTD_outBuffer output = { window->block, RECORD_BLOCK_BYTES, window->end };
    if (ZSTD_isError(ZSTD_decompressStream(stream->unpacker, &output, &stream->packed)))
        stream->problem = "its compressed data is damaged";
    window->end = output.pos;
    stream->may_unpack_more = stream->packed.pos < stream->packed.size || output.pos == output.size;
}

// The newer type says how much of it is not padding.
static void start_unpacking(RecordStream *stream, const RawRecord *record)
{
    Cursor body = record->body;
    if (record->type == PERF_TOOL_COMPRESSED2)
        body = cursor_split(&body, cursor_u64(&body));
    if (body.failed)
        stream->problem = "its compressed data is damaged";
    stream->packed = (ZSTD_inBuffer){ body.at, cursor_left(&body), 0 };
    stream->may_unpack_more = true;
}

static uint64_t payload_after(const RawRecord *record)
{
    Cursor body = record->body;
    return record->type == PERF_TOOL_AUXTRACE       ? cursor_u64(&body)
           : record->type == PERF_TOOL_TRACING_DATA ? cursor_u32(&body)
                                                    : 0;
}

uint64_t record_stream_offset(const RecordStream *stream)
{
    return (uint64_t)lseek(stream->fd, 0, SEEK_CUR) - window_bytes(&stream->stored);
}

bool record_stream_payload(RecordStream *stream, Cursor *part)
{
    Window *window = &stream->stored;
    if (!stream->payload_bytes || (!window_bytes(window) && !read_more(stream)))
        return false;
    *part = cursor_over(window->block + window->start, MIN(stream->payload_bytes, window_bytes(window)));
    window->start += cursor_left(part);
    stream->payload_bytes -= cursor_left(part);
    return true;
}

// A block is held for as long as any of its records, so a long payload is kept out of it. Its last word is
// still read, to show that the file has it.
static void pass_payload(RecordStream *stream)
{
    Window *window = &stream->stored;
    uint64_t kept = window_bytes(window) + sizeof(uint64_t), passed = stream->payload_bytes - kept;
    if (stream->payload_bytes <= kept || passed > MIN(stream->unread_bytes, INT64_MAX) ||
        lseek(stream->fd, (off_t)passed, SEEK_CUR) < 0)
        return;
    window->end = window->start;
    stream->unread_bytes -= passed;
    stream->payload_bytes = sizeof(uint64_t);
    stream->passes_payloads = true;
}

static bool next_stored(RecordStream *stream, RawRecord *record)
{
    Window *window = &stream->stored;
    pass_payload(stream);
    do {
        size_t skipped = MIN(stream->payload_bytes, window_bytes(window));
        window->start += skipped;
        stream->payload_bytes -= skipped;
        if (cut_record(stream, window, record)) {
            stream->payload_bytes = payload_after(record);
            return true;
        }
    } while (!stream->problem && read_more(stream));
    return false;
}

// With `perf record -o - >FILE 2>&1`, perf's last words follow its data.
static void judge_end(RecordStream *stream)
{
    static const char farewell[] = "[ perf r";
    const Window *window = &stream->stored;
    if (window_bytes(window) >= HEADER_BYTES &&
        memcmp(window->block + window->start, farewell, HEADER_BYTES) == 0)
        stream->problem = NULL;
    else if (stream->problem)
        return;
    else if (window_bytes(window) || window_bytes(&stream->unpacked) || stream->payload_bytes)
        stream->problem = "it ends in the middle of a record";
    else if (stream->has_size && stream->unread_bytes)
        stream->problem = "it is shorter than its header says";
}

bool record_stream_next(RecordStream *stream, RawRecord *record)
{
    while (!stream->problem) {
        if (cut_record(stream, &stream->unpacked, record))
            return true;
        if (stream->may_unpack_more)
            unpack_more(stream);
        else if (!next_stored(stream, record))
            break;
        else if (record->type == PERF_TOOL_COMPRESSED || record->type == PERF_TOOL_COMPRESSED2)
            start_unpacking(stream, record);
        else
            return true;
    }
    judge_end(stream);
    return false;
}
