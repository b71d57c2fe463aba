// Tries a group of counters before it is trusted. A group may open and never run, and a hypervisor may let an
// event run and hold it at 0.
#pragma once

#include "recording/plan.h"

// Returns the parts of the group that work, each a GArray of Counter. For a counter that does not, the object
// `missing` gets its name and the reason.
GPtrArray *trial_run(const CounterGroup *group, const Machine *machine, json_t *missing);

// How many general counters of a core PMU work at once; 0 if that cannot be told.
int trial_count_counters(const Pmu *pmu);
