// A roofline from the CPU's counters.
//
// The metrics of the set `roofline` are counted for the whole program. Each adds to what its key `part_of`
// names, `flops` or `dram_bytes`, and is shared out by the samples of the event that its key `sample` names.
// A loop's bytes and vectors then follow from its FLOPs and its code.
#pragma once

#include "tasks/roofline/code_map.h"

// Adds the counters to a plan, and their events to `events` (of Event *). If they cannot be had, `obstacle`
// is set to why, and the plan is of no use.
bool counters_plan(const Args *args, const Machine *machine, Plan *plan, GPtrArray *events, char **obstacle,
                   GError **error);

typedef struct {
    Counted counted;
    double unplaced_flops; // of events that have no samples
    Tallies dram_bytes;    // by frame
    bool has_dram_bytes;
    double coverage;
} Estimate;

// `profile` is of time. `vector_bytes` stands for the length of SVE's vectors.
Estimate *estimate_new(const Query *query, const Profile *profile, guint vector_bytes, GError **error);
void estimate_free(Estimate *estimate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Estimate, estimate_free)

// What `counted` has no place for.
void estimate_add_rest(const Estimate *estimate, CodeMap *map, Points *points);
