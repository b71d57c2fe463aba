// The kernel's perf records, parsed. They are the same in a ring and in a perf.data file.
#pragma once

#include "base/cursor.h"
#include "symbols/unwind.h"

#include <linux/perf_event.h>

// PERF_FORMAT_LOST, which older headers lack.
#define PERF_READ_LOST (1 << 4)

// Sonde's own type of record: those of one CPU from its time until `until_ns` may be missing.
enum { RECORD_TYPE_GAP = 0x5347 };

// The id of a task so far into its exit that it has none.
#define TASK_ID_NONE UINT32_MAX

// A file is known by its build ID where the kernel gives that, and otherwise by its inode.
typedef struct {
    uint64_t start;
    uint64_t size;
    uint64_t file_offset;
    const char *path;
    Cursor build_id;
    uint64_t inode;
    uint64_t generation;
    bool is_executable;
} PerfMapping;

// What the hardware tells of a sampled load or store, as in AccessRecord.
typedef struct {
    uint64_t address;
    uint64_t physical_address;
    uint32_t latency;
    uint16_t flags;
    uint8_t served;
    uint8_t size;
} PerfAccess;

// Sonde's own too: a sample from the AUX area. It is parsed as a PERF_RECORD_SAMPLE of an unknown process.
enum { RECORD_TYPE_TRACED = 0x5354 };

typedef struct {
    struct perf_event_header header;
    uint64_t id, ip, time_ns, period;
    uint32_t tid, cpu;
    PerfAccess access;
} TracedSample;

typedef struct {
    uint64_t ip;
    uint64_t period;
    Cursor callchain;
    Cursor raw;            // a tracepoint's fields
    uint64_t register_abi; // PERF_SAMPLE_REGS_ABI_NONE for a task with no user side
    uint64_t register_mask;
    Cursor registers;
    Cursor stack;
    uint64_t data_source;
    PerfAccess access; // parsing gives only its addresses and its latency
} PerfSample;

// It points into the bytes that it was parsed from. What the attribute did not ask for is 0.
typedef struct {
    uint32_t type;
    uint16_t misc;
    uint32_t pid;
    uint32_t tid;
    uint32_t cpu; // UINT32_MAX if unknown
    uint64_t time_ns;
    uint64_t id;
    union {
        PerfSample sample;
        PerfMapping mapping;
        const char *name; // PERF_RECORD_COMM
        struct {
            uint32_t pid;
            uint32_t tid;
        } parent; // PERF_RECORD_FORK
        uint64_t lost;
        uint64_t until_ns;
        uint64_t aux_flags;
    };
} PerfRecord;

// `bytes` start with the record's header, and are as many as it says. False if they are too few for its type.
bool perf_record_parse(const struct perf_event_attr *attribute, const void *bytes, PerfRecord *record);

// The value for sample_regs_user that gives all that unwinding needs.
uint64_t perf_register_mask(Architecture architecture);
// False if the sample has no user registers.
bool perf_sample_registers(const PerfSample *sample, Architecture architecture, Registers *registers);
