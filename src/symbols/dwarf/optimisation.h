// Whether a unit was compiled without optimisation. In doubt, it was not.
#pragma once

#include "symbols/dwarf/entry.h"

// What a unit's entries give away. It starts out zeroed.
typedef struct {
    bool describes_calls;
    uint32_t parameters; // that have a location
    uint32_t parameters_in_frame;
} OptimisationClues;

// Takes note of the walk's current entry. It may read a parameter's entry, and reads no other.
void optimisation_clues_add(OptimisationClues *clues, DwarfWalk *walk);

bool is_unoptimised(DwarfUnit *unit, const OptimisationClues *clues);
