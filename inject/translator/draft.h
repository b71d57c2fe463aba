// The description of the unit that is being written: its blocks, marks and operands. It needs the lock.
#pragma once

#include "inject/translator/graph.h"

// The most blocks that a graph can have: each step may be a string instruction.
static inline size_t draft_blocks_max(const Graph *graph)
{
    return graph->node_count + graph->step_count;
}

void draft_begin(const Mapping *mapping, uint64_t pc, const Emitter *emitter);

// These return the number of a counter or an operand in the image. Blocks and operands go in turn.
uint32_t draft_block(const Node *node);
uint32_t draft_rounds(const Instruction *instruction);
// The work of one lane, in this step and those after it that have the same mask.
uint32_t draft_lanes(const Node *node, const Step *step);
// A scattered access has one for each lane, and this is the first.
uint32_t draft_operand(const Instruction *instruction, unsigned index);

// Marks from now until draft_leave_loop() are inside the loop of this counter.
void draft_enter_loop(uint32_t counter);
void draft_leave_loop(void);

// NULL if there is no memory.
const Unit *draft_finish(const Emitter *emitter);

// A string instruction that makes all its rounds. Those that compare may stop early, and count as one round.
static inline bool counts_rounds(const Instruction *instruction)
{
    return instruction->access_count && instruction->accesses[0].form == ACCESS_REPEATED &&
           !(instruction->written & register_set_of(REGISTER_FLAGS));
}

// Whether a step's work is counted by its active lanes, and not with its block.
static inline bool counts_lanes(const Node *node, const Step *step)
{
    return has_countable_lanes(&step->instruction) && node->induction.stepped == REGISTER_NONE &&
           !step->is_sealed && !node->last->is_sealed;
}

// The first step of the block that has the same active lanes, which is where they are counted.
const Step *first_with_lanes_of(const Node *node, const Step *step);
