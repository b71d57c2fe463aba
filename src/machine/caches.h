// The caches that a CPU's data passes through, as the firmware describes them. It may leave out any of them.
#pragma once

#include "machine/machine.h"

enum { CACHE_LEVELS = 3 };

// What is unknown is 0.
typedef struct {
    uint64_t bytes;
    guint line_bytes, ways;
    guint sharers; // how many of the CPUs that were asked about use it; at least 1
} Cache;

typedef struct {
    Cache levels[CACHE_LEVELS]; // L1 first
} Caches;

// `among` is of int, sorted.
Caches caches_read(const Machine *machine, int cpu, const GArray *among);
