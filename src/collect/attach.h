// Opens events on every thread of running processes, while threads come and go.
#pragma once

#include "collect/cpu_meter.h"
#include "collect/sampler.h"

// `sampler` is NULL if the processes are sampled through their cgroup. `may_repeat` is set if a thread that
// began meanwhile may be sampled twice.
bool attach_to_processes(const GArray *pids, Sampler *sampler, CpuMeter *meter, bool *may_repeat,
                         GError **error);

// Notes the children that the processes have already, which are not followed.
void attach_note_children(const GArray *pids, Writer *writer);

// Fails unless each is a running process.
bool attach_check_processes(const GArray *pids, GError **error);
