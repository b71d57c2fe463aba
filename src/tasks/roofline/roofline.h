#pragma once

#include "tasks/task.h"

extern const Task roofline_task;
