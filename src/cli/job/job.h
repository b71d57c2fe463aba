// The ranks of a launcher as one recording.
#pragma once

#include "cli/record.h"
#include "tasks/parts/params.h"

// The options that one Sonde gives another, which the help leaves out.
extern const ParamGroup part_params;

// Whether the ranks that a launcher starts are to make one recording.
bool job_is_wanted(const Request *request);

// And whether the workload is such a launcher.
bool job_is_to_be_launched(const Request *request);

// `sonde TASK mpirun ...`: runs the launcher, with a Sonde before each rank's program.
int job_launch(const Request *request, GError **error);
