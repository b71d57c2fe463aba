// What would be recorded, and what could be: `--dry-run` and `TASK list`.
#pragma once

#include "tasks/task.h"

Report *plan_report(const Task *task, const Plan *plan, const Machine *machine);
Report *event_list_report(const Machine *machine);
