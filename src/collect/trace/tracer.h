// A consumer of the kernel's tracepoints, and of its records of switches. A plan asks for one by its
// TraceKind, and trace/tracing.c lists the makers.
//
// After the maker, all calls come from the pipeline's thread, in the order of time and up to a tenth of a
// second late. Times count from the start of collection. A tracer sees the target on every CPU, since what
// begins on one may end on another: to honour `plan->cpus` is up to it.
//
// It writes streamed records of a kind in CHUNK_SAMPLES, with times that are no earlier than its last flush.
#pragma once

#include "collect/converter.h"
#include "collect/scope.h"
#include "recording/writer.h"

enum { TRACE_FIELDS_MAX = 6, TRACEPOINTS_MAX = 10 };

typedef struct {
    const char *name;                     // as in "syscalls/sys_enter_futex"
    const char *fields[TRACE_FIELDS_MAX]; // integers, by their names in its format file
    const char *filter;                   // for the kernel, as in "(op & 127) == 0"; or NULL

    // Its hits have stacks, which cost microseconds each. They are therefore rationed to some thousands a
    // second on each CPU, and the rest are dropped with no gap. To get every hit as well, name the tracepoint
    // without a stack before this: at each passage the two hits come at nearly the same time, in either
    // order.
    bool has_stack;
    // It is wanted in whatever task it is hit, and not only in the target's.
    bool is_everywhere;
    bool is_optional; // this kernel may lack it, and then it is never hit
} Tracepoint;

typedef struct Tracing Tracing;

// The task is the one that was running.
typedef struct {
    uint64_t time_ns;
    uint32_t pid, tid, cpu;
    guint point;                      // an index into the tracer's `points`
    int64_t fields[TRACE_FIELDS_MAX]; // in the order in which they were named
    Tracing *tracing;
    const PerfRecord *record;
} Hit;

// The ids in the recording of the hit's thread, and of its stack in the kernel and the program. Each is
// written when first asked for, and can be asked for only during the call that gave the hit.
Id hit_thread(const Hit *hit);
Id hit_stack(const Hit *hit); // 0 without `has_stack`

// The same id for any thread, under its present name.
Id tracing_thread(Tracing *tracing, uint32_t pid, uint32_t tid);
// For a tracer that looks into processes or walks stacks by itself.
Converter *tracing_converter(Tracing *tracing);

typedef enum {
    TASK_BORN,
    TASK_EXECUTES, // a new program: the other threads of its process are gone
    TASK_ENDS,
    // Only with `wants_switches`:
    TASK_RUNS,
    TASK_BLOCKS,
    TASK_IS_PREEMPTED, // or yields. Before Linux 4.17 this comes as TASK_BLOCKS
} TaskChange;

// What happened to one of the target's threads. The same may be told twice, but for switches.
typedef struct {
    uint64_t time_ns;
    uint32_t pid, tid, cpu;
    TaskChange change;
} TaskEvent;

// All outlive the tracer.
typedef struct {
    Tracing *tracing;
    const Scope *scope;
    const GArray *pids; // of int: the processes attached to, or the workload if it is the target
    uint64_t origin_ns; // the monotonic time at which collection starts
} TraceTarget;

typedef struct Tracer Tracer;

// All calls but `destroy` may be NULL.
struct Tracer {
    Tracepoint points[TRACEPOINTS_MAX]; // until one with no name. Any needs NEED_TRACEPOINTS
    bool wants_switches;                // which need no privilege

    // On the main thread, before all the rest. Unless there is a delay, collection has just started.
    void (*start)(Tracer *tracer, const TraceTarget *target);
    void (*hit)(Tracer *tracer, const Hit *hit);
    void (*task)(Tracer *tracer, const TaskEvent *event);
    // The kernel had no room: anything from now, `from_ns`, until `to_ns` may be missing. What was under way
    // cannot be timed.
    void (*gap)(Tracer *tracer, uint64_t from_ns, uint64_t to_ns);
    // All until `time_ns` has been told. This comes every 50 to 100 ms.
    void (*advance)(Tracer *tracer, uint64_t time_ns);
    // The recording is about to be flushed: every 0.7 s or sooner, at the end of each interval, and last.
    void (*flush)(Tracer *tracer, uint64_t time_ns, bool is_last);
    void (*destroy)(Tracer *tracer);
};

// On the main thread, before the workload starts. The arguments outlive the tracer.
typedef Tracer *TracerMaker(const Plan *plan, Writer *writer);

TracerMaker scheduler_tracer_new;
TracerMaker syscall_tracer_new;
TracerMaker futex_tracer_new;
