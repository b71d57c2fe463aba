// The target's CPU time as the kernel counts it, against which the samples are checked.
#pragma once

#include "collect/perf_event.h"
#include "recording/plan.h"
#include "recording/records.h"

#include <sys/resource.h>

typedef struct CpuMeter CpuMeter;

// The plan must outlive it.
CpuMeter *cpu_meter_new(const Plan *plan, const Machine *machine);
void cpu_meter_free(CpuMeter *meter);

// Counts a cgroup, or a thread and all that it starts. The whole system needs no call.
bool cpu_meter_watch(CpuMeter *meter, Watch watch, GError **error);

// Any thread may call these. `pids` are the target's running processes, as int.
void cpu_meter_start(CpuMeter *meter, const GArray *pids);
// Sets `time_ns` to the monotonic time of the reading, and the other times, which never fall.
void cpu_meter_read(CpuMeter *meter, const GArray *pids, CheckpointRecord *totals);
// Fixes the reading for good. `usage` is that of a workload that has ended, or NULL.
void cpu_meter_stop(CpuMeter *meter, const GArray *pids, const struct rusage *usage);
