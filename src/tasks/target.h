// The options that tasks share: above all what to watch, and for how long.
#pragma once

#include "tasks/task.h"

#define TIME_MAX_NS (NS_PER_S * 366 * 24 * 3600)

extern const ParamGroup target_params;
extern const ParamGroup time_params;
// The last group of each task whose report has the table `stacks`.
extern const ParamGroup stack_format_params;
// For a task that has that table only with stacks: fails without them, if the format gives nothing else.
bool stack_format_check(const Args *args, bool has_stacks, GError **error);

// A plan with its target and limits, and no events yet.
Plan *target_plan(const Args *args, const Machine *machine, GError **error);

// Fails unless this user may open perf events on the plan's target.
bool target_require_events(const Plan *plan, const Machine *machine, GError **error);

// Fails if the options choose a part of the time that is empty.
bool time_range_check(const Args *args, GError **error);

// Fails unless all of them are online.
bool target_check_cpus(const GArray *cpus, const Machine *machine, GError **error);
