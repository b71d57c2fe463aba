// The level above the pipeline, which the kernel measures on any machine: what the target did with its time.
#pragma once

#include "recording/readings.h"
#include "report/report.h"

void thread_time_plan(Plan *plan);

// Adds the table `time` and its facts. Returns the table, or NULL if the recording has no such readings.
Table *thread_time_add(const Readings *readings, Report *report);
