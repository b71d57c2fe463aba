#include "inject/translator/graph.h"

enum { SEALED_BLOCKS_MAX = 4, INDUCTION_STEP_MAX = 1 << 24 };

#define FLAGS register_set_of(REGISTER_FLAGS)

static bool is_exclusive(const Step *step)
{
    return step->instruction.atomicity == ATOMIC_LOAD_EXCLUSIVE ||
           step->instruction.atomicity == ATOMIC_STORE_EXCLUSIVE;
}

// Whether the next exclusive access is a store, within so many blocks that fall into each other.
static bool leads_to_store(const Node *node, unsigned blocks)
{
    for (; node && blocks--; node = node->next == node + 1 ? node->next : NULL)
        for (const Step *step = node->first; step <= node->last; step++)
            if (is_exclusive(step))
                return step->instruction.atomicity == ATOMIC_STORE_EXCLUSIVE;
    return false;
}

// Clang may put the store before the load, and branch back to it.
static void seal_exclusive_pairs(Graph *graph)
{
    bool is_open = false;
    for (Node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        is_open = leads_to_store(node, is_open && node[-1].next == node ? SEALED_BLOCKS_MAX : 1);
        for (Step *step = node->first; step <= node->last; step++) {
            step->is_sealed = is_open;
            if (is_exclusive(step))
                is_open = step->instruction.atomicity == ATOMIC_LOAD_EXCLUSIVE;
        }
    }
}

// A handler may skip an instruction that faults, and so keep the old value of the register that it would
// write.
static bool may_fault(const Instruction *instruction)
{
    for (unsigned i = 0; i < instruction->access_count; i++)
        if (instruction->accesses[i].address.base != STACK_POINTER &&
            !instruction->accesses[i].address.is_relative)
            return true;
    return false;
}

static RegisterSet live_at(const Node *node)
{
    return node ? node->first->live : ALL_LIVE;
}

static RegisterSet live_after(const Node *node)
{
    switch (node->last->instruction.flow) {
    case FLOW_NEXT:
        return live_at(node->next);
    case FLOW_JUMP:
        return live_at(node->taken);
    case FLOW_BRANCH:
        return live_at(node->taken) | live_at(node->next);
    default:
        return ALL_LIVE;
    }
}

// True if that of its first step has changed.
static bool update_liveness(Node *node)
{
    RegisterSet live = live_after(node), before = node->first->live;
    for (Step *step = node->last; step >= node->first; step--) {
        const Instruction *instruction = &step->instruction;
        live = (live & ~instruction->written) | instruction->read | register_set_of(STACK_POINTER);
        if (may_fault(instruction))
            live |= ~FLAGS;
        if (instruction->flow == FLOW_TRAP || instruction->flow == FLOW_SYSTEM_CALL)
            live = ALL_LIVE;
        step->live = live;
    }
    return live != before;
}

// The registers that decide the branch.
static RegisterSet tested_by(const Node *node)
{
    const Step *step = node->last;
    if (step->instruction.read & FLAGS)
        while (step > node->first && !(step->instruction.written & FLAGS))
            step--;
    return step->instruction.read;
}

// A register of 32 bits could go round more than once, unless the loop ends by it. Masked arithmetic needs
// its lanes counted in each round.
static Induction find_induction(const Node *node)
{
    Induction best = { REGISTER_NONE };
    RegisterSet written = 0, rewritten = register_set_of(STACK_POINTER);
    for (const Step *step = node->first; step <= node->last; step++) {
        if (step->is_sealed || (step->instruction.mask_kind == MASK_BITS && step->instruction.flops))
            return best;
        rewritten |= written & step->instruction.written;
        written |= step->instruction.written;
    }
    for (const Step *step = node->first; step < node->last; step++) {
        const Instruction *instruction = &step->instruction;
        int64_t by = instruction_step(instruction);
        RegisterSet stepped = register_set_of(instruction->assigned);
        bool is_32_bit = instruction->value.is_32_bit;
        if (!by || by > INDUCTION_STEP_MAX || by < -INDUCTION_STEP_MAX || stepped & rewritten ||
            (is_32_bit && (!(stepped & tested_by(node)) || best.stepped != REGISTER_NONE)))
            continue;
        best = (Induction){ instruction->assigned, is_32_bit, by < 0, (uint32_t)(by < 0 ? -by : by) };
    }
    return best;
}

void graph_analyse(Graph *graph)
{
    seal_exclusive_pairs(graph);
    Node *end = graph->nodes + graph->node_count;
    for (Node *node = graph->nodes; node < end; node++) {
        node->first->live = 0;
        if (node->taken != node || node->last->instruction.flow != FLOW_BRANCH)
            continue;
        node->induction = find_induction(node);
        if (GUARDS_LOOPS)
            backend_guard_loop(graph, node);
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (Node *node = end; node-- > graph->nodes;)
            has_changed |= update_liveness(node);
    }
}
