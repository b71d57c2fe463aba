// `sonde sched`: where threads' time goes when they do not run.
#pragma once

#include "tasks/task.h"

extern const Task sched_task;
