// Where each CPU lies in the machine. Reading it takes milliseconds, so only the tasks that need it ask.
#pragma once

#include "machine/machine.h"

// Packages and nodes go by the kernel's numbers; the rest are numbered from 0 through the machine. -1 is
// unknown.
typedef struct {
    int cpu;
    int core;
    int ccx; // the CPUs that share a last-level cache
    int die;
    int node;
    int package;
} CpuPlace;

// An array of CpuPlace, one for each online CPU in order.
typedef GArray Topology;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Topology, g_array_unref)

Topology *topology_read(const Machine *machine);

// All is unknown of a CPU that it lacks.
CpuPlace topology_place(const Topology *topology, int cpu);

// How many different ones there are of the member at `offset` in a CpuPlace; 0 if that is unknown.
guint topology_count(const Topology *topology, size_t offset);

// An Arm core's cycle counter runs while either of its threads does, so an idle thread is given its sibling's
// cycles. From 6.18 on, Linux counts cycles on another counter there.
bool idle_threads_count_cycles(const Machine *machine);

// For a plan's details, under "topology". What is missing or damaged reads as an empty one.
json_t *topology_to_json(const Topology *topology);
Topology *topology_from_json(const json_t *json);

// Reads the machine's into `details`.
void topology_describe(const Machine *machine, json_t *details);

static inline Topology *topology_of_details(const json_t *details)
{
    return topology_from_json(json_object_get(details, "topology"));
}
