// The converter's part that decodes the accesses at timer samples, and names the data of any access.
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
} TakenSample;

// Adds to what the hardware has told in `access`. False if the sample has no access.
bool access_stream_take(AccessStream *stream, const TakenSample *taken, AccessRecord *access);

// Before each flush, with the records' time.
void access_stream_settle(AccessStream *stream, uint64_t time_ns);
