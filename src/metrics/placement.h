// How one event would be counted on a machine, for a plan's target; or why it cannot be.
#pragma once

#include "metrics/event_spec.h"
#include "recording/plan.h"

typedef struct {
    const Pmu *pmu;
    Counter counter; // its name is the event's own code
} Seat;

typedef struct {
    GArray *seats;    // of Seat: one on each PMU that counts it
    PollKind poll;    // POLL_COUNTERS, unless another source has it
    char *obstacle;   // a clause in lower case, or NULL if it can be counted
    bool lost_kernel; // all modes were wanted, and only user mode is allowed
} Placement;

typedef struct {
    const Catalogue *catalogue;
    const Machine *machine;
    const Plan *plan;
    bool user, kernel; // the modes of an event that names none
} Venue;

Placement *placement_new(const EventSpec *event, const Venue *venue);
void placement_free(Placement *placement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Placement, placement_free)

// Whether a PMU counts for a part of the machine, and not for tasks.
bool pmu_is_uncore(const Pmu *pmu);
