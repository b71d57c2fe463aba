// Sonde's end of inject/mpi/job.h.
#pragma once

#include "collect/job/placement.h"
#include "recording/parts.h"

typedef struct Bridge Bridge;

Bridge *bridge_new(const Placement *placement, bool all_have_sonde, const char *job_folder,
                   const char *own_folder, GError **error);
void bridge_free(Bridge *bridge);

// By which the workload opens the table.
const char *bridge_path(const Bridge *bridge);

// How often this host's clock has been compared with rank 0's.
guint bridge_comparisons(const Bridge *bridge);
// Once it has been. `origin_ns` is when collection started.
PartClock bridge_clock(const Bridge *bridge, uint64_t origin_ns);

bool bridge_wants_end(const Bridge *bridge);
// Lets MPI have the recording. True if any rank's is to be carried.
bool bridge_seal(Bridge *bridge);
// Whether rank 0 now has this rank's.
bool bridge_was_carried(const Bridge *bridge);

// Whether the other ranks cannot end without this one.
bool bridge_is_needed(const Bridge *bridge);
