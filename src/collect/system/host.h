// What several sources ask of the machine that Sonde runs on.
#pragma once

#include "base/common.h"

// The ids that tracepoints and SPE give are those of the first PID namespace.
bool host_is_first_pid_namespace(void);

// The online NUMA nodes, as a sorted array of int; NULL if the kernel knows none.
GArray *host_nodes(void);

// The memory that Sonde may take for a while: half of what is available, and of its cgroup's limit.
uint64_t host_spare_bytes(void);
