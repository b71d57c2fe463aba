#pragma once

#include "tasks/task.h"

extern const Task locks_task;
