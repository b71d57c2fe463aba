// `sonde hpc-perf`: MPI and OpenMP programs.
#pragma once

#include "tasks/task.h"

extern const Task hpc_perf_task;
