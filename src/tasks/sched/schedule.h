// A recording's spans, summed over the part that a report is of. Memory grows with threads, CPUs and stacks,
// never with switches.
#pragma once

#include "machine/topology.h"
#include "tasks/profile/filter.h"
#include "tasks/profile/tally.h"
#include "tasks/sched/delays.h"

enum { STATE_COUNT = SPAN_UNKNOWN + 1, ACTIVITY_BINS = 16 };

// Of a thread, of those with one name, or of all.
typedef struct {
    uint64_t ns[STATE_COUNT];
    uint64_t voluntary, forced;
    uint64_t unseen_wakeups;
    uint64_t hidden_delay_ns; // the kernel's sum of the delays after those
    uint64_t cpu_moves, node_moves;
    Delays delays;
} Times;

typedef struct {
    guint index;
    uint32_t pid, tid;
    const char *name; // its last
    Times times;
    uint64_t first_ns, last_ns;
    uint64_t spans;
    bool has_ended;
    double busy_ns[ACTIVITY_BINS];
    uint64_t home_ns; // its running time on the node where it ran most
    // Blocked time in short waits, whose stacks may be only a sample; and the part of it that has stacks.
    uint64_t short_ns, short_known_ns;
} Thread;

typedef struct {
    int cpu, node;
    uint64_t running_ns, runnable_ns, switches, spans;
} Cpu;

typedef struct {
    const Query *query;
    Filter filter;
    uint64_t from_ns, to_ns;
    Topology *topology;
    Times all;
    GPtrArray *threads; // of Thread *, by index
    GPtrArray *cpus;    // of Cpu *: those that the threads ran or waited on, in order

    // The ids are pairs, of which the first is a thread's index. The weights are blocked time.
    Tallies wakers;                  // with a thread's id in the recording, 0 if unknown, or WAKER_INTERRUPT
    Tallies short_waits, long_waits; // with a stack
    Tallies node_moves;              // with the two nodes, as 16 bits each; its weights are counts

    IntMap thread_of_id, cpu_of_number;
} Schedule;

#define WAKER_INTERRUPT UINT32_MAX

Schedule *schedule_new(const Query *query, GError **error);
void schedule_free(Schedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schedule, schedule_free)

// NULL if the thread with this id in the recording has no span.
static inline Thread *schedule_thread(const Schedule *schedule, Id id)
{
    return (Thread *)int_map_get(&schedule->thread_of_id, id);
}

// The part of a span that lies within the report's time.
typedef void SpanVisitor(const SpanRecord *span, uint64_t start_ns, uint64_t end_ns, void *context);

bool schedule_visit_spans(const Schedule *schedule, SpanVisitor *visit, void *context, GError **error);

// A copy of `threads`, from the one that most wanted a CPU down. Of the whole system, it lacks those that
// slept throughout.
GPtrArray *schedule_busiest_threads(const Schedule *schedule);

void times_add(Times *sum, const Times *times);

static inline uint64_t times_wanted_ns(const Times *times)
{
    return times->ns[SPAN_RUNNING] + times->ns[SPAN_RUNNABLE];
}

// What the plan said of the recording, under "sched" in its details.
static inline const json_t *schedule_option(const Schedule *schedule, const char *key)
{
    return json_object_get(json_object_get(schedule->query->recording->session->details, "sched"), key);
}
