// The task `top-down`: how a core's pipeline slots were spent.
#pragma once

#include "tasks/task.h"

extern const Task top_down_task;
