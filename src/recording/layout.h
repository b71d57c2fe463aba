// How records lie in a recording's data file. The writer and the reader both follow these tables.
#pragma once

#include "base/common.h"
#include "recording/records.h"

#define DATA_FILE_NAME "records"
#define DATA_FILE_MAGIC "SONDE\r\n\032"

enum { DATA_FILE_MAGIC_BYTES = sizeof DATA_FILE_MAGIC - 1 };

typedef enum {
    CHUNK_DEFINITIONS = 1, // pieces of one zstd stream, read from the start
    CHUNK_SAMPLES = 2,     // each a zstd frame of its own, so that a reader can pick by time
    CHUNK_READINGS = 3,    // the same, but flushed at times of their own
    CHUNK_RANKS = 4,       // and again
    CHUNK_KIND_LIMIT,
} ChunkKind;

// A reader refuses a chunk that claims more, packed or unpacked.
#define CHUNK_BYTES_MAX (256 * MIB)

typedef struct {
    uint32_t checksum; // CRC-32 of the rest of the header and the payload
    uint32_t kind;
    uint32_t packed_bytes;
    uint32_t plain_bytes;
    uint64_t first_ns; // the times that its samples lie between
    uint64_t last_ns;
} ChunkHeader;

uint32_t chunk_checksum(const ChunkHeader *header, const void *payload);

// Each field is a column of varints, coded so that the usual value is small or repeats.
typedef enum {
    CODING_PLAIN,
    CODING_DELTA,  // the signed difference from the row before
    CODING_SIGNED, // the signed difference from 0
    CODING_TIME,   // as CODING_DELTA, in steps of SAMPLE_TIME_STEP_NS
    CODING_FRESH,  // a value above all before it as twice the gap plus 1; any other as twice itself
} Coding;

typedef struct {
    uint8_t offset;
    uint8_t size;
    Coding coding;
    bool is_reference;
    RecordKind refers_to;
} Field;

enum { FIELDS_MAX = 16 };

typedef struct {
    size_t size;
    Field fields[FIELDS_MAX + 1]; // ends with one of size 0
    ChunkKind stream;             // 0 for a definition
    bool has_bytes;               // the last field is a TextRecord's size, whose bytes follow as a column
} Layout;

extern const Layout layouts[RECORD_KIND_COUNT];

// Room for a record of any kind.
typedef union {
    uint64_t words[FIELDS_MAX];
    uint64_t time_ns; // of one that is streamed
    TextRecord text;
    LocationRecord location;
    SampleRecord sample;
} AnyRecord;

static inline ChunkKind chunk_kind_of(RecordKind kind)
{
    return layouts[kind].stream ? layouts[kind].stream : CHUNK_DEFINITIONS;
}

// Of a record whose layout has bytes.
static inline TextRecord *bytes_in(RecordKind kind, const void *record)
{
    return (TextRecord *)((const char *)record + layouts[kind].size) - 1;
}

// `state` starts at 0 for each column of each streamed chunk, and of the whole stream of definitions.
uint64_t field_encode(const Field *field, const void *record, uint64_t *state);

static inline uint64_t field_decode(const Field *field, uint64_t code, void *record, uint64_t *state)
{
    uint64_t value = code;
    if (field->coding == CODING_FRESH) {
        value = code & 1 ? (*state += (code >> 1) + 1) : code >> 1;
    } else if (field->coding != CODING_PLAIN) {
        *state = (field->coding == CODING_SIGNED ? 0 : *state) + (code >> 1 ^ -(code & 1));
        value = field->coding == CODING_TIME ? *state * SAMPLE_TIME_STEP_NS : *state;
    }

    void *member = (char *)record + field->offset;
    if (field->size == sizeof(uint32_t))
        *(uint32_t *)member = (uint32_t)value;
    else
        memcpy(member, &value, sizeof value);
    return value;
}

// A location is mostly in its function's file and just after its line, so it is stored as the difference: the
// files' ids by exclusive or, and the lines as in CODING_DELTA.
LocationRecord location_encode(LocationRecord location, const FunctionRecord *function);
LocationRecord location_decode(LocationRecord stored, const FunctionRecord *function);
