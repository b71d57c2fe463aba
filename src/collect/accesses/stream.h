// The converter's part that writes the stream of memory samples, whatever their source.
#pragma once

#include "collect/stack_walk.h"
#include "recording/accesses.h"

typedef struct AccessStream AccessStream;

// The arguments must outlive it.
AccessStream *access_stream_new(const AccessPlan *plan, Modules *modules, Processes *processes,
                                Architecture architecture);
void access_stream_free(AccessStream *stream);

// A sample of an event that feeds the stream, as the converter has it.
typedef struct {
    const AccessEvent *event;
    const PerfRecord *record;
    Process *process;
    const Walk *walk;
    SampleRecord sample;
} TakenSample;

// Writes its access, if it has one.
void access_stream_take(AccessStream *stream, const TakenSample *taken);

// Every record that is no sample, once the processes have had it.
void access_stream_update(AccessStream *stream, const PerfRecord *record);

// Before each flush, with the records' time.
void access_stream_settle(AccessStream *stream, uint64_t time_ns);
