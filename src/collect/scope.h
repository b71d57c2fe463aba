// What the events are opened on, so as to see a plan's target.
//
// A task's own timer starts afresh with the task, so it never fires in one shorter than its period. With
// privilege, a program is therefore watched through a cgroup that holds it, whose timer runs on.
#pragma once

#include "collect/cgroup.h"
#include "collect/perf_event.h"
#include "recording/plan.h"

typedef struct {
    Watch watch;   // with WATCH_TASK, each of the target's threads
    bool is_wider; // it may see other processes too, whose records must be dropped
    char *folder;  // of the cgroup
    bool is_own;   // Sonde made the cgroup, for the workload
    Hierarchy hierarchy;
} Scope;

Scope *scope_new(const Plan *plan, const Machine *machine, GError **error);
void scope_free(Scope *scope);

// For when the workload cannot be put into the cgroup made for it.
void scope_fall_back_to_tasks(Scope *scope);

// Whether a process of the target has been moved to a cgroup where it is not seen.
bool scope_has_lost(const Scope *scope, pid_t pid);
