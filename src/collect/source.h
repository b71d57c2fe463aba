// Something that is read at each tick: counters, sensors, the kernel's statistics.
//
// All calls come from the main thread, and must be quick: what may block belongs in a thread of the source's
// own. What a source cannot read gets no reading, and a note that says why.
#pragma once

#include "collect/scope.h"
#include "collect/workload.h"
#include "recording/writer.h"

// All outlive the source.
typedef struct {
    const Plan *plan;
    const Machine *machine;
    const Scope *scope;
    const GArray *pids;       // of int: the processes attached to, or the workload if it is the target
    const Workload *workload; // or NULL. It is held until after the first tick, unless there is a delay
    Session *session;         // its `details` are saved after all sources are made, and at the end
    Writer *writer;
} SourceParts;

typedef struct {
    Writer *writer;
    uint64_t time_ns, span_ns; // as in ReadingRecord
    bool is_first;             // collection starts: totals get their baseline, and nothing is recorded
    bool is_last;
    uint64_t origin_ns; // the monotonic time at which collection starts
} Tick;

typedef struct Source Source;

struct Source {
    void (*poll)(Source *source, const Tick *tick);
    void (*destroy)(Source *source);
    const char *library; // to preload into the workload, or NULL
};

// An error ends the run before the workload starts.
typedef Source *SourceMaker(const SourceParts *parts, GError **error);

SourceMaker counters_source_new;
SourceMaker perf_stat_source_new;
SourceMaker accounts_source_new;
SourceMaker hsmp_source_new;
SourceMaker sensor_totals_source_new;
SourceMaker sensor_states_source_new;
SourceMaker chain_source_new;
SourceMaker bmc_source_new;

// Records a state, or what a total grew by.
void tick_add(const Tick *tick, Id series, int64_t value);

// A series whose source gives a running total. It starts as zeros but for `series`.
typedef struct {
    Id series;
    bool has_last;
    uint64_t last;
} RunningTotal;

// Records what it grew by. One that fell has been reset, and only gets a new baseline.
void tick_add_total(const Tick *tick, RunningTotal *total, uint64_t now);
