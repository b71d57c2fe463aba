// A ring for each CPU, into which the kernel writes that CPU's records, and the threads that empty them.
#pragma once

#include "collect/accesses/spe_ring.h"
#include "collect/pipeline.h"
#include "collect/trace/ration.h"
#include "machine/machine.h"

// The fields of every record in a ring. A sample may add PERF_SAMPLE_CALLCHAIN, PERF_SAMPLE_RAW, its user
// registers and stack, and what it knows of an access.
#define RING_SAMPLE_TYPE                                                                              \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | \
     PERF_SAMPLE_PERIOD)

typedef struct Rings Rings;

// The rings of `cpus` have `wanted_bytes` each, or as many as may be locked in memory. The other
// CPUs get small ones, as what a process maps there matters too.
Rings *rings_new(const GArray *cpus, const Machine *machine, size_t wanted_bytes, GError **error);
// Empties them one last time, if they were started.
void rings_free(Rings *rings);

size_t rings_bytes(const Rings *rings);
guint rings_reader_count(const Rings *rings);

// Sends an event's records to the ring of the machine's CPU at `index`. False with errno.
bool rings_connect(Rings *rings, guint index, int event_fd);

// The same for an event of SPE, before the start. The first on each CPU takes over its ring's memory, half of
// it for an AUX area.
bool rings_connect_spe(Rings *rings, guint index, int event_fd, bool is_of_task, const SpeUse *use);

// All must outlive the rings.
typedef struct {
    const struct perf_event_attr *layout;
    Pipeline *pipeline;
    guint first_source; // in the pipeline, which needs one for each reader
    bool marks_gaps;    // a ring that filled up gives a RECORD_TYPE_GAP. Only for samples with no stacks
    Ration *ration;     // on which the samples are spent, or NULL
} RingsUse;

void rings_start(Rings *rings, RingsUse use);
