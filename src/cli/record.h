// What the ways of recording share: on this machine, as a job, and on nodes.
#pragma once

#include "cli/commands.h"
#include "cli/output.h"

// Writes the package and, if it `reports`, the report and the task's files, as the options ask.
void record_deliver(const Request *request, Recording *recording, bool reports, Destination destination,
                    GError **error);
void record_say_where(const Request *request, const char *folder);
// Until it is said, a user who has the report would wonder what Sonde waits for.
void record_say_still_runs(const Request *request, pid_t workload);
