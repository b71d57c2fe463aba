// The control groups that perf events can watch: version 1 if it has the perf_event controller, or else 2.
#pragma once

#include "base/common.h"
#include "base/error.h"

typedef struct {
    char *mount;   // where it is mounted
    char *visible; // the group that is seen there
    bool is_v1;
    const char *controller; // that it was found for
} Hierarchy;

// False if none is mounted.
bool hierarchy_find(Hierarchy *hierarchy);
// The same for another controller, or with NULL for version 2.
bool hierarchy_find_for(Hierarchy *hierarchy, const char *controller);
void hierarchy_clear(Hierarchy *hierarchy);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Hierarchy, hierarchy_clear)

// The folder of a process's group; NULL if it has ended or its group is not in sight.
char *cgroup_of_process(const Hierarchy *hierarchy, pid_t pid);

// The folder of a group that the user named, by its path in the hierarchy or in the file system.
char *cgroup_find(const Hierarchy *hierarchy, const char *name, GError **error);

// The processes in a group and under it, as a sorted array of int.
GArray *cgroup_processes(const char *folder);

// Whether the group holds every process of the machine, and not just every one that a container sees.
bool cgroup_is_root(const Hierarchy *hierarchy, const char *folder);

// Makes a group for a workload under `parent`, unless that would change how the workload is scheduled. It
// also removes those that a killed Sonde left behind. NULL if it did not.
char *cgroup_make(const Hierarchy *hierarchy, const char *parent);
bool cgroup_add_process(const char *folder, pid_t pid);
// Moves whatever still runs in a group to its parent, and removes it.
void cgroup_remove(const char *folder);
