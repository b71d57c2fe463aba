// `sonde system`: how CPUs, memory, disks and the network are used, and by whom.
#pragma once

#include "tasks/task.h"

extern const Task system_task;
