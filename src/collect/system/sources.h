// The sources of the kernel's own statistics (recording/statistics.h). None needs privilege or perf events.
#pragma once

#include "collect/source.h"

SourceMaker cpu_times_source_new;
SourceMaker pressure_source_new;
SourceMaker cgroup_source_new;
SourceMaker memory_source_new;
SourceMaker nodes_source_new;
SourceMaker disks_source_new;
SourceMaker network_source_new;
SourceMaker rdma_source_new;
SourceMaker interrupts_source_new;
SourceMaker processes_source_new;

// In bytes, of the cgroup that Sonde itself is in; UINT64_MAX if there is none.
uint64_t cgroup_own_memory_limit(void);
