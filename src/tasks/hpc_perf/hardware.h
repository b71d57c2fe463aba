// What counters say of the ranks, and of their hosts: the pipeline, the mix of instructions, memory and
// links.
#pragma once

#include "tasks/hpc_perf/world.h"

bool hardware_plan(const Args *args, const Machine *machine, Plan *plan, GError **error);
// Takes out what counts for the whole host.
void hardware_leave_host(Plan *plan);

typedef struct Hardware Hardware;

Hardware *hardware_new(const World *world, const Args *args);
void hardware_free(Hardware *hardware);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hardware, hardware_free)

bool hardware_add_part(Hardware *hardware, const RankPart *part, GError **error);

// The facts and tables of what was counted.
void hardware_add_tables(const Hardware *hardware);
