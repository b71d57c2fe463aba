// `sonde run`: the cheap plans of several tasks in one run, and their findings on one screen.
#pragma once

#include "tasks/task.h"

extern const Task overall_task;
