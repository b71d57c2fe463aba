// What a launcher tells each process of its place in a job.
#pragma once

#include "base/common.h"
#include "inject/mpi/job.h"

typedef struct {
    guint rank, count;
    int socket; // to the launcher, which takes its closing for the rank's end; or -1
    bool is_first_on_host;
    bool spans_hosts; // or the launcher does not say
    // The same for all ranks, and seldom for two jobs. It may be part of a file's name.
    char job[JOB_NAME_BYTES];
} Placement;

// False if no launcher started this process.
bool placement_read(Placement *placement);
