// The options of a task that samples, and what they make of a plan.
#pragma once

#include "tasks/task.h"

extern const ParamGroup sampling_params;

// Sets the events, the rate and the range: by default cycles where a PMU counts them, and otherwise a timer.
bool sampling_plan(const Args *args, const Machine *machine, Plan *plan, GError **error);

// The same for `events`, of Event *, which are the task's own choice and which it takes out of the array.
// With none, time is sampled.
bool sampling_plan_events(const Args *args, const Machine *machine, GPtrArray *events, Plan *plan,
                          GError **error);

// Whether --src-dir, if it is given, names a folder.
bool sampling_check_source_folder(const Args *args, GError **error);

// The events that a report is of, as uint32_t indexes into the session's.
GArray *sampling_reported_events(const Query *query, GError **error);
