// Where a point lies under the roofs. What cannot be told is NaN.
#pragma once

#include "tasks/roofline/points.h"

typedef struct {
    double time_s, threads;
    double flops, flops_per_s;
    double bytes[MEMORY_LEVELS]; // first those that its instructions load and store, and then each level's
                                 // traffic
    double stored_share, flops_per_instruction;
    double single_share, vector_share, fused_share; // of its FLOPs
    double vector_bits;                             // at which most of its vector FLOPs are done

    bool is_bounded;
    RoofKind bound;   // the roof under which its work takes longest
    int level;        // of that roof, or -1 for arithmetic
    double headroom;  // its time, over that
    double intensity; // at that level, or by its own loads and stores
} Position;

Position position_of(const Point *point, const Points *points, const Roofs *roofs);

// What each of so many threads can have of a roof.
double roof_per_thread(const Roofs *roofs, RoofKind kind, double threads);
