// Plans the stream of memory samples from the best source that a machine has, for `miss` and `numafast`.
#pragma once

#include "tasks/task.h"

// --source, which a task may offer.
extern const ParamGroup access_params;

typedef struct {
    AccessWant want;
    uint64_t period;        // in operations, for hardware
    uint32_t least_latency; // in cycles, for WANT_SLOW_LOADS
    bool finds_nodes;
    bool finds_objects;
    bool first_touches;
    bool needs_timer; // as with --source timer
} AccessRequest;

// `args` has `sampling_params`. The plan's first event samples time, as for `hotspot`; where no hardware
// serves, its samples are decoded, and a note says why. access_origin_load(plan->details) gives the choice.
bool accesses_plan(const Args *args, const Machine *machine, AccessRequest request, Plan *plan,
                   GError **error);
