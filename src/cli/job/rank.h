// A Sonde that records one rank of a job. The ranks have no way to talk: each works out the same folder from
// what the launcher tells it, and the first to come writes the job's session. Rank 0 then waits for the
// others and reports, unless it runs without Sonde and the first has to, or a Sonde started the launcher.
#pragma once

#include "cli/record.h"
#include "collect/job/placement.h"
#include "recording/writer.h"

typedef struct Rank Rank;

// Makes the rank's folder, and fits `plan` to the job. `request` must outlive it.
Rank *rank_join(const Request *request, const Placement *placement, Plan *plan, GError **error);
void rank_free(Rank *rank);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rank, rank_free)

const char *rank_folder(const Rank *rank);
// After its own folder was discarded.
void rank_withdraw(const Rank *rank);

// Keeps the session's clock up to date: call it once collection has started, and at each tick. Returns why
// collection must end now, or NULL.
const char *rank_tick(Rank *rank, Session *session, Writer *writer);

// The recording is whole. True if the workload is to be waited for before rank_conclude().
bool rank_seal(Rank *rank);

// Reports the job, if that falls to this rank.
void rank_conclude(Rank *rank, Session *session, Writer *writer, GError **error);

// Whether every rank in a job's folder has ended for --duration. `ended` starts at 0, and saves asking twice.
bool ranks_have_timed_out(const char *folder, guint *ended);
