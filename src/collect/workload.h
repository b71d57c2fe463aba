// The program that Sonde launches. It is forked early and held, so that it inherits nothing of what Sonde
// changes later (limits, signals, threads), and so that events can be opened on it before it runs.
#pragma once

#include "base/common.h"
#include "base/error.h"

#include <sys/resource.h>

typedef struct {
    pid_t pid;
    const char *program;
    int gate;   // a socket: a library's path lets it run, and it answers only if that fails
    int status; // as a shell gives it; -1 while it runs
    struct rusage usage;
} Workload;

// Sonde must have only one thread. The workload is born into the open cgroup `cgroup_fd`, unless that is -1
// or the kernel cannot: `is_in_cgroup` tells. `command` must outlive it.
Workload *workload_fork(char **command, int cgroup_fd, bool *is_in_cgroup, GError **error);
// One that was never released ends without running. One that runs is left alone.
void workload_free(Workload *workload);

// Before it is released: lets it run only on `cpus`, which is of int.
bool workload_bind(Workload *workload, const GArray *cpus, GError **error);

// Returns once it has become the user's program, into which `library` is preloaded unless that is NULL.
bool workload_release(Workload *workload, const char *library, GError **error);

// Does not wait.
bool workload_has_ended(Workload *workload);
