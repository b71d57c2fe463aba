// Frequency, idle states, power and temperature.
#pragma once

#include "tasks/task.h"

extern const Task turbostat_task;
