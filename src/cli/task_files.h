// The files that a task writes beside its report.
#pragma once

#include "tasks/task.h"

// They are named after --output-file, or else after the recording and in its folder.
bool task_files_write(const Task *task, Recording *recording, const Args *args, GError **error);
