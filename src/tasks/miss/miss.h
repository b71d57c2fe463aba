// Which lines and which data miss the caches: see docs/miss.md.
#pragma once

#include "recording/accesses.h"
#include "tasks/task.h"

extern const Task miss_task;

// Adds to a target's plan the best source of misses that the machine and the target allow.
bool miss_plan(const Args *args, const Machine *machine, Plan *plan, GError **error);

// What --metric asks for.
AccessWant miss_want(const Args *args);
