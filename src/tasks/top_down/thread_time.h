// The level above the pipeline, which the kernel measures on any machine: what the target did with its time.
#pragma once

#include "machine/machine.h"
#include "recording/readings.h"
#include "report/report.h"

void thread_time_plan(const Machine *machine, Plan *plan);

// Why the counts of whole CPUs tell of their idling and not of any work, as a clause; or NULL.
const char *thread_time_doubt(const Readings *readings);

// Adds the table `time` and its facts. Returns the table, or NULL if the recording has no such readings.
Table *thread_time_add(const Readings *readings, Report *report);
