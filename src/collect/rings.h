// A ring for each CPU, into which the kernel writes that CPU's records, and the threads that empty them.
#pragma once

#include "collect/pipeline.h"
#include "recording/plan.h"

// The fields of every record in a ring. A sample may add PERF_SAMPLE_CALLCHAIN, and its user registers and
// stack.
#define RING_SAMPLE_TYPE                                                                              \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | \
     PERF_SAMPLE_PERIOD)

typedef struct Rings Rings;

// The rings of the plan's CPUs have `wanted_bytes` each, or as many as may be locked in memory. The other
// CPUs get small ones, as what a process maps there matters too.
Rings *rings_new(const Plan *plan, const Machine *machine, size_t wanted_bytes, GError **error);
// Empties them one last time, if they were started.
void rings_free(Rings *rings);

size_t rings_bytes(const Rings *rings);
guint rings_reader_count(const Rings *rings);

// Sends an event's records to the ring of the machine's CPU at `index`. False with errno.
bool rings_connect(Rings *rings, guint index, int event_fd);

// `layout` must outlive the rings. The pipeline needs a source for each reader.
void rings_start(Rings *rings, const struct perf_event_attr *layout, Pipeline *pipeline);
