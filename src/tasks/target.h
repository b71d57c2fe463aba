// The options that every task shares: what to watch, and for how long.
#pragma once

#include "tasks/task.h"

extern const ParamGroup target_params;
extern const ParamGroup time_params;

// A plan with its target and limits, and no events yet.
Plan *target_plan(const Args *args, const Machine *machine, GError **error);
