// Where the elapsed time went.
#pragma once

#include "tasks/run/members.h"

// Adds the table `time`, and the facts that data/advice/run-gains.yaml needs of all members together.
void wall_time_add(const Members *members, Report *report);
// The share of that table that is waiting for a CPU, or NaN.
double wall_time_crowded_share(const Report *report);
