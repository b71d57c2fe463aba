// Finds the loops in a graph of blocks, and how they nest.
#pragma once

#include "base/common.h"

#define NODE_NONE UINT32_MAX

typedef struct {
    uint32_t from, to;
} Edge;

typedef struct {
    uint32_t head;  // of the innermost loop that holds it, but for its own; or NODE_NONE
    uint32_t latch; // of a head: the heaviest node that leads back to it. NODE_NONE for any other
    uint32_t order; // a loop's head has a lower one than all that it holds
} Nesting;

// The search starts from node 0, and then from each that it has not reached. `edges` is of Edge, and gets
// sorted. Loops with one head are one loop, and one with several ways in has the first that was found as its
// head.
Nesting *loops_find(uint32_t node_count, const uint64_t *weights, GArray *edges);
