// The AUX area of one CPU's ring, into which SPE writes its records.
#pragma once

#include "collect/accesses/spe.h"

#include <stdatomic.h>

typedef struct SpeRing SpeRing;

// What all the CPUs' rings share. It must outlive them.
typedef struct {
    SpeSources sources;
    uint64_t period;
    atomic_bool is_enabled; // the events are meant to run
} SpeUse;

// `page` starts the ring that `fd` has mapped. NULL with errno.
SpeRing *spe_ring_new(struct perf_event_mmap_page *page, int fd, size_t size, int cpu, bool is_of_task,
                      const SpeUse *use);
void spe_ring_free(SpeRing *ring);

// Before reading starts: each event that writes there, the first too. They must outlive the ring.
void spe_ring_add_event(SpeRing *ring, int fd);

// Before the CPU's other records are read: has the hardware hand over what it has written.
void spe_ring_flush(SpeRing *ring);

// For each PERF_RECORD_AUX in `batch` from `offset` on, appends the samples that it tells of.
void spe_ring_drain(SpeRing *ring, GByteArray *batch, guint offset);
