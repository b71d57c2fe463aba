// What the CPUs, the sockets and the server did in a window of time.
#pragma once

#include "recording/statistics.h"
#include "tasks/turbostat/meters.h"

typedef struct {
    CpuPlace place;
    Measure hertz; // while it was busy
    Measure busy;
    double stolen;
} CpuState;

// An array of CpuState for those of `cpus` (of int) that the machine has.
GArray *cpu_states_read(const Meters *meters, const Subjects *times, const GArray *cpus,
                        const Readings *readings);

// The mean of the CPUs whose member of CpuPlace at `offset` is `number`; with SIZE_MAX, of all. Each one's
// frequency weighs as much as it was busy. The place is the first one's.
CpuState cpu_states_mean(const GArray *states, size_t offset, int number);

// The different values (of int, sorted) that the member of CpuPlace at `offset` has.
GArray *distinct_places(const Topology *topology, size_t offset);

typedef struct {
    Measure sockets_watts, dram_watts, server_watts;
    Measure celsius; // of the hottest socket
} MachineState;

MachineState machine_state_read(const Meters *meters, const Readings *readings);

// The energy of a power over the readings' time; missing if too few samples stand behind it.
Measure measure_joules(Measure watts, const Readings *readings);
