// `sonde numafast`: how near each process's threads are to their data.
#pragma once

#include "tasks/task.h"

extern const Task numafast_task;
