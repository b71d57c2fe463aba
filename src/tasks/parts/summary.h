// The report of several nodes, or of a job's ranks for a task that knows nothing of jobs: what each part's
// own report says in brief, side by side, and which part is unlike the others.
#pragma once

#include "tasks/task.h"

// Whether this, and not the task itself, reports the recording.
bool parts_want_summary(const Task *task, const Recording *recording);

Report *parts_summary(const Task *task, const Query *query, GError **error);
