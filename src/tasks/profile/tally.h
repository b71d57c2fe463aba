// Sums of samples by a 64-bit key.
#pragma once

#include "base/common.h"
#include "base/int_map.h"

// The samples that share something: `id` says what.
typedef struct {
    uint64_t id;
    double weight;
    uint64_t samples;
    guint on_path; // for tallies_step()
} Tally;

typedef struct {
    GArray *all; // of Tally
    IntMap places;
} Tallies;

Tallies tallies_new(void);
void tallies_clear(Tallies *tallies);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tallies, tallies_clear)
// Valid until the next call.
Tally *tallies_add(Tallies *tallies, uint64_t id, double weight, uint64_t samples);
// For a walk of a tree: adds `weight` on entering the outermost node that has `id`, so that recursion counts
// once.
void tallies_step(Tallies *tallies, uint64_t id, double weight, bool enters);
// NULL if there is none.
const Tally *tallies_find(const Tallies *tallies, uint64_t id);
// Heaviest first. Nothing can be added or found after it.
void tallies_sort(Tallies *tallies);
