// What a perf.data says of its events and its machine. A file has that in its header and in "features" after
// its data; a pipe has it in records. See tools/perf/Documentation/perf.data-file-format.txt in Linux.
#pragma once

#include "base/int_map.h"
#include "collect/import/record_stream.h"
#include "collect/perf_record.h"

// These are kept as they are, by the numbers of their bits.
typedef enum {
    FEATURE_CPU_TOPOLOGY = 13,
    FEATURE_NODES = 14,
    FEATURE_PMUS = 16,
    FEATURE_MEMORY_BLOCKS = 22,
    FEATURE_LIMIT,
} KeptFeature;

// Each text is NULL if the file does not give it.
typedef struct {
    GArray *attributes;    // of struct perf_event_attr
    GPtrArray *names;      // of char *, by attribute; there may be fewer, or more
    IntMap ids;            // an event's id to its attribute's index plus 1
    GHashTable *build_ids; // a path to GBytes
    char *host;
    char *kernel;
    char *architecture;
    char *cpu_model;
    char *cpu_id; // as in "AuthenticAMD,25,17,1", or an Arm core's MIDR
    char *command_line;
    GBytes *features[FEATURE_LIMIT];
} PerfHeader;

void perf_header_init(PerfHeader *header);
void perf_header_clear(PerfHeader *header);

// `attribute` is of any version's size, and `ids` are 64-bit. False if there are too many attributes.
bool perf_header_add_attribute(PerfHeader *header, Cursor attribute, Cursor ids);

// `feature` is the number of its bit. Those of no use here are ignored.
bool perf_header_wants_feature(uint64_t feature);
void perf_header_add_feature(PerfHeader *header, uint64_t feature, Cursor bytes);

// Takes what one of perf's own records has for the header, if anything.
void perf_header_take(PerfHeader *header, const RawRecord *record);

// The index of the attribute that one of the kernel's records was written for; -1 if there is none.
int perf_header_attribute_of(const PerfHeader *header, const RawRecord *record);

static inline const struct perf_event_attr *perf_header_attribute(const PerfHeader *header, guint index)
{
    return &g_array_index(header->attributes, struct perf_event_attr, index);
}

// Each is empty if it is unknown.
Cursor perf_header_build_id(const PerfHeader *header, const char *path);
Cursor perf_header_feature(const PerfHeader *header, KeptFeature feature);

// A string of a feature; NULL if it is empty.
char *perf_header_read_text(Cursor *cursor);
