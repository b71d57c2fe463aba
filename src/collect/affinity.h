// Which CPUs a thread may run on, on machines of any size.
#pragma once

#include "base/common.h"

// `cpus` is of int, sorted. `tid` is 0 for this thread. False with errno.
bool affinity_set(pid_t tid, const GArray *cpus);
bool affinity_set_one(pid_t tid, int cpu);

// Of int; empty if the thread is gone.
GArray *affinity_get(pid_t tid);
