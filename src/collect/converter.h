// Turns the kernel's records, in the order of their times, into a recording's. One thread uses it.
#pragma once

#include "collect/accesses/page_nodes.h"
#include "collect/processes.h"
#include "recording/accesses.h"

typedef struct Converter Converter;

typedef struct {
    const Origin *origin; // NULL for a live run
    Architecture architecture;
    uint64_t origin_ns; // the records' time at which the recording starts
    bool stacks;
    bool keeps_idle;
    bool only_family; // see collect/processes.h
    const char *source_folder;
    const AccessPlan *accesses;        // NULL unless memory samples are wanted
    const MemoryBlocks *memory_blocks; // of the machine that recorded; NULL for a live run
    Heap *heap;                        // or NULL
} ConverterOptions;

Converter *converter_new(Writer *writer, const ConverterOptions *options);
// Writes all that is still to come of names, lines and source, for the caller to flush.
void converter_free(Converter *converter);

Processes *converter_processes(Converter *converter);
Modules *converter_modules(Converter *converter);

// Sets `origin_ns`, where only the records tell it. It must come before the first sample.
void converter_start_at(Converter *converter, uint64_t origin_ns);

// `event` is the index of a sample's event in the session. True if a sample was written.
bool converter_take(Converter *converter, const PerfRecord *record, uint32_t event);

// Writes only the stack of a sample; 0 if its process is not to be recorded.
Id converter_stack(Converter *converter, const PerfRecord *record);

// Has the new frames' lines looked up. Call it several times a second.
void converter_resolve(Converter *converter);

// Call this before each flush, with the records' time. It waits up to about `patience_ns` for lines.
void converter_settle(Converter *converter, uint64_t time_ns, uint64_t patience_ns);

// What the records have told of so far: `lost`, `throttles` and `tasks`.
CheckpointRecord converter_totals(const Converter *converter);
