// Threads that run one kernel together, each bound to its CPU and with memory of its own on that CPU's node.
#pragma once

#include "base/common.h"
#include "base/error.h"
#include "collect/roofs/kernels.h"
#include "recording/roofs.h"

typedef struct {
    int cpu;
    size_t bytes[MEMORY_LEVELS]; // to go through, so as to be served by that level; 0 if no amount would
} Seat;

// Either arithmetic, or a sweep through the memory for a level.
typedef struct {
    Arithmetic *arithmetic;
    Sweep *sweep;
    int level;
} Trial;

typedef struct Team Team;

Team *team_new(const Seat *seats, guint count, GError **error);
void team_free(Team *team);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Team, team_free)

// Takes about 12 ms, and gives the operations or bytes a second of all threads in the best 2 ms of them.
double team_run(Team *team, Trial trial);

// The share of the time of all trials so far for which a thread was kept from its CPU, on average.
double team_lost_share(const Team *team);
