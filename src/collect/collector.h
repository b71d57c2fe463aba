// Carries out a plan on this machine: launches or attaches, records, and knows when to end.
//
// It takes over the process's signals, and raises its limits on descriptors and locked memory.
#pragma once

#include "recording/writer.h"

typedef struct Collector Collector;

typedef struct {
    uint64_t elapsed_ns; // 0 during the delay
    uint64_t flushed_ns; // what the recording on disk covers
    uint64_t samples;
} Progress;

// The arguments must outlive it. On failure, a workload has not run.
Collector *collector_start(const Plan *plan, const Machine *machine, Session *session, Writer *writer,
                           GError **error);
void collector_free(Collector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Collector, collector_free)

// Waits for a moment. False once collection should end.
bool collector_wait(Collector *collector, Progress *progress);

// For a caller that stops waiting for a reason of its own. `cause` must outlive the collector.
void collector_end(Collector *collector, const char *cause);

// Completes the recording. It is whole even if this fails to save why it ended.
bool collector_finish(Collector *collector, GError **error);

// Whether the user asked, with Ctrl-\, for no report.
bool collector_was_abandoned(const Collector *collector);

// The workload's id if it still runs, or else 0.
pid_t collector_running_workload(Collector *collector);
// Waits for the workload, and gives its status as a shell does; 0 if there is none.
int collector_wait_for_workload(Collector *collector);
