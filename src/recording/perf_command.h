// A plan's counters as a command line of `perf stat`.
#pragma once

#include "recording/plan.h"

// The file that the line below writes.
#define PERF_COMMAND_OUTPUT "counts.csv"

// A line for a shell, on the machine that the plan is for. `sonde report -i` reads what it writes. NULL if
// the plan has no counters.
char *perf_command_line(const Plan *plan);

// perf counts one target at a time, so what is counted outside the cores may need a perf of its own.
typedef enum { PERF_PART_TARGET, PERF_PART_UNCORE } PerfPart;

// The options that choose a part's events and target, as an array of char *; NULL if it has no events. It
// follows `pids`, of int, if the target is a program. The events' names are cN, where N counts the plan's
// counters from 0, and their counts are not in perf's units of display.
GPtrArray *perf_part_options(const Plan *plan, PerfPart part, const GArray *pids);
