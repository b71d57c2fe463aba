// Finds out by trial what this kernel, machine and user allow. Versions say too little: features are
// backported.
#pragma once

#include "recording/plan.h"

// Sets `machine->can`.
void probe_machine(Machine *machine);

// Whether all the counters of a plan work, and all its events can be sampled.
bool probe_plan(const Plan *plan, const Machine *machine);

// Whether the event can be opened for sampling on each type of core that has it. False with errno.
bool probe_event(const Event *event);
