// The options that make one recording of many parts.
#pragma once

#include "cli/record.h"

#define NODE_TIMEOUT_PARAM                                                                           \
    {                                                                                                \
        "node-timeout", 0, PARAM_TIME, "TIME", "Give up a node that is silent for this long", "20s", \
            .least = 100 * NS_PER_MS, .most = NS_PER_S * 24 * 3600                                   \
    }

// For users, and those that one Sonde gives another, which the help leaves out.
extern const ParamGroup cluster_params, part_params;

// Whether the ranks that a launcher starts are to make one recording.
bool job_is_wanted(const Request *request);

// And whether the workload is such a launcher.
bool job_is_to_be_launched(const Request *request);

// `sonde TASK mpirun ...`: runs the launcher, with a Sonde before each rank's program.
int job_launch(const Request *request, GError **error);
