// The records in perf's data, one at a time, with compressed ones unpacked. It reads no further ahead than a
// block, so the input may be a pipe, or of any size.
#pragma once

#include "base/common.h"
#include "base/cursor.h"

// The types that perf adds to the kernel's: see tools/lib/perf/include/perf/event.h in Linux.
enum {
    PERF_TOOL_ATTRIBUTE = 64,
    PERF_TOOL_TRACING_DATA = 66,
    PERF_TOOL_BUILD_ID = 67,
    PERF_TOOL_FINISHED_ROUND = 68,
    PERF_TOOL_AUXTRACE_INFO = 70,
    PERF_TOOL_AUXTRACE = 71,
    PERF_TOOL_EVENT_UPDATE = 78,
    PERF_TOOL_TIME_CONV = 79,
    PERF_TOOL_FEATURE = 80,
    PERF_TOOL_COMPRESSED = 81,
    PERF_TOOL_COMPRESSED2 = 83,
    PERF_TOOL_LAST = 84,
};

// More than any record, whose size has 16 bits.
#define RECORD_BLOCK_BYTES (256 * KIB)

typedef struct {
    uint32_t type;
    uint16_t misc;
    const uint8_t *bytes; // from its header on
    Cursor body;          // what follows the header
    void *block;          // a g_rc_box that holds the bytes: acquire it to keep them past the next record
} RawRecord;

typedef struct RecordStream RecordStream;

// Reads `size` bytes from where `fd` stands, or with UINT64_MAX to its end. `fd` stays the caller's.
RecordStream *record_stream_new(int fd, uint64_t size);
void record_stream_free(RecordStream *stream);

// False at the end.
bool record_stream_next(RecordStream *stream, RawRecord *record);

// Some records are followed by bytes outside their size. This is where those of the last one start in a file.
uint64_t record_stream_offset(const RecordStream *stream);
// Or the next part of them, which lasts until the next call. False after the last.
bool record_stream_payload(RecordStream *stream, Cursor *part);

// After the end: why it came early, as a clause, or NULL.
const char *record_stream_problem(const RecordStream *stream);

// Reads until it has `size` bytes or the input ends, and returns how many it has.
size_t read_up_to(int fd, void *bytes, size_t size);
