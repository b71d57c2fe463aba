// An Arm core's cycle counter runs while either of its threads does, so an idle thread is given its sibling's
// cycles. From 6.18 on, Linux counts cycles on another counter there.
#pragma once

#include "machine/topology.h"

#include <string.h>

static inline bool idle_threads_count_cycles(const Machine *machine)
{
    if (g_strcmp0(machine->architecture, "aarch64") != 0 ||
        (machine->kernel && strverscmp(machine->kernel, "6.18") >= 0))
        return false;
    g_autoptr(Topology) topology = topology_read(machine);
    guint cores = topology_count(topology, offsetof(CpuPlace, core));
    return cores && cores < topology->len;
}
