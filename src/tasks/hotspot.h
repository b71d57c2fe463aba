// `sonde hotspot`: where a program or a machine spends its CPU time.
#pragma once

#include "tasks/task.h"

extern const Task hotspot_task;
