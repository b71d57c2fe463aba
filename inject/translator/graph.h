// The code that can be reached from an address without a call, a return or an indirect jump.
#pragma once

#include "inject/translator/cache.h"

#define ALL_LIVE (~(RegisterSet)0)

typedef struct Node Node;

// A block.
struct Node {
    Step *first, *last;
    Node *taken, *next; // where its branch or jump leads, and what follows it; NULL if not in the graph
    bool is_loop_head;  // something later branches back to it
    Induction induction;
    bool is_guarded; // the Induction holds only while the guard does
    Guard guard;
    uint8_t *code; // for the writer
};

typedef struct {
    Step steps[UNIT_STEPS_MAX];
    Node nodes[UNIT_STEPS_MAX]; // by address, from the first upwards and then those below it
    size_t step_count, node_count;
} Graph;

static inline uint64_t node_start(const Node *node)
{
    return node->first->instruction.address;
}

static inline uint64_t node_end(const Node *node)
{
    return node->last->instruction.address + node->last->instruction.length;
}

static inline bool flow_goes_on(Flow flow)
{
    return flow == FLOW_NEXT || flow == FLOW_BRANCH || flow == FLOW_SYSTEM_CALL || flow == FLOW_TRAP;
}

// Wider masks of AVX-512 are for bytes and text, and AVX's lie in vectors. Both count as if they were full.
static inline bool has_countable_lanes(const Instruction *instruction)
{
    if (instruction->mask_kind != MASK_BITS)
        return instruction->mask_kind == MASK_PREDICATE;
    return __builtin_popcount(instruction->lanes) == 1 && instruction->lanes <= MASK_LANES_MAX &&
           (instruction->flops || instruction->accesses->is_masked);
}

// It stops at code that has a copy already. False if not even the first instruction can be translated.
bool graph_explore(Graph *graph, const Mapping *mapping, uint64_t pc, bool is_traced);
// Finds what is live and what is sealed, and the loops that need no counter inside.
void graph_analyse(Graph *graph);
// The back end's part of that for a loop of one block, where GUARDS_LOOPS. It may find an Induction too.
void backend_guard_loop(const Graph *graph, Node *node);
