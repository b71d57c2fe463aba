// `sonde memory`: caches, TLBs and DRAM. It knows no CPU: docs/memory.md lists the metrics that it looks for.
#pragma once

#include "tasks/task.h"

extern const Task memory_task;
