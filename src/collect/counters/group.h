// Counters that are open as one group, and are read in one call.
#pragma once

#include "collect/perf_event.h"
#include "recording/plan.h"

enum { GROUP_COUNTERS_MAX = 128 };

// As the kernel gives it.
typedef struct {
    uint64_t count;
    uint64_t enabled_ns, running_ns;
    uint64_t values[GROUP_COUNTERS_MAX];
} GroupTotals;

// An array of int: the descriptors, which it closes. The first leads, and is disabled. NULL with errno.
GArray *group_open(const GArray *counters, Watch watch, int cpu);
void group_enable(const GArray *descriptors);
bool group_read(const GArray *descriptors, GroupTotals *totals);
