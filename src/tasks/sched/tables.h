// The parts of a report of scheduling.
#pragma once

#include "recording/readings.h"
#include "tasks/sched/schedule.h"

// times.c
void schedule_add_time_facts(const Schedule *schedule, Report *report);
void schedule_add_thread_tables(const Schedule *schedule, Report *report);

// places.c. `readings` are of the same time.
void schedule_add_place_facts(const Schedule *schedule, const Readings *readings, Report *report);
void schedule_add_cpus_table(const Schedule *schedule, const Readings *readings, Report *report);
void schedule_add_node_moves_table(const Schedule *schedule, Report *report);

// waits.c
void schedule_add_wakers_table(const Schedule *schedule, Report *report);
void schedule_add_waits_table(const Schedule *schedule, Report *report);

// flames.c
bool schedule_add_flame_tables(const Schedule *schedule, Report *report, GError **error);

// timelines.c
bool schedule_add_timelines(const Schedule *schedule, Report *report, GError **error);

#define NO_STACK_NAME "[no stack]"

// Of blocked time by stack, where stack 0 has what none is known for. A thread's short waits are taken to be
// like those of them that have stacks.
Tallies blocked_by_stack(const Schedule *schedule);

// A few milliseconds are usual: a thread may be switched before its first state has been read.
static inline bool has_much_unknown(const Schedule *schedule)
{
    const Times *all = &schedule->all;
    return all->ns[SPAN_UNKNOWN] * 100 > times_wanted_ns(all) + all->ns[SPAN_BLOCKED];
}

static inline uint64_t lost_records(const Schedule *schedule)
{
    return recording_totals(schedule->query->recording, schedule->from_ns, schedule->to_ns).lost;
}

static inline bool has_several_nodes(const Schedule *schedule)
{
    return topology_count(schedule->topology, offsetof(CpuPlace, node)) > 1;
}
