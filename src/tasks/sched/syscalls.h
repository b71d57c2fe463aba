// The target's system calls by count and time, for any task.
#pragma once

#include "tasks/task.h"

// Has them traced or, without the privilege, notes why not. Call it after plan_poll(), as sums are by tick.
void syscalls_plan(Plan *plan, const Machine *machine);

// Adds the table "syscalls", if they were traced.
bool syscalls_add_table(const Query *query, Report *report, GError **error);
