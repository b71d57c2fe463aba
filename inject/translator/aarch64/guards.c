// SVE's loops step by a register, and their last round has fewer lanes. Such a loop gets two copies. One has
// no counter inside, and runs while a guard holds. The other counts each round and its lanes.
#include "inject/translator/graph.h"
#include "isa/aarch64.h"

enum { STEP_MAX = 1 << 12 };

static bool is_constant(const Sum *sum)
{
    return !sum_registers(sum) && sum->constant > 0 && sum->constant < STEP_MAX;
}

// Compilers take it from `cntd` or the like, before the loop. A wrong guess only costs time.
static uint32_t guess_step(const Graph *graph, const Node *node, Register holder)
{
    const Instruction *nearest = NULL;
    for (const Step *step = graph->steps; step < graph->steps + graph->step_count; step++) {
        const Instruction *instruction = &step->instruction;
        if (instruction->assigned == holder && instruction->is_scalable && is_constant(&instruction->value) &&
            (!nearest || node_start(node) - instruction->address < node_start(node) - nearest->address))
            nearest = instruction;
    }
    for (const Step *step = node->first; !nearest && step < node->last; step++)
        if (step->instruction.sets_first_lanes)
            return step->instruction.lanes;
    return nearest ? (uint32_t)nearest->value.constant : 0;
}

static void guard_step(const Graph *graph, Node *node)
{
    RegisterSet written = 0, rewritten = register_set_of(STACK_POINTER);
    for (const Step *step = node->first; step <= node->last; step++) {
        rewritten |= written & step->instruction.written;
        written |= step->instruction.written;
    }
    for (const Step *step = node->first; step < node->last; step++) {
        const Sum *sum = &step->instruction.value;
        Register stepped = step->instruction.assigned;
        Register holder = sum->base == stepped    ? sum->index
                          : sum->index == stepped ? sum->base
                                                  : REGISTER_NONE;
        if (stepped == REGISTER_NONE || holder == REGISTER_NONE || holder == STACK_POINTER || sum->constant ||
            sum->shift || sum->extension || sum->is_32_bit || register_set_of(stepped) & rewritten ||
            register_set_of(holder) & written)
            continue;
        uint32_t by = guess_step(graph, node, holder);
        if (by) {
            node->induction = (Induction){ .stepped = stepped, .step = by };
            node->guard.holder = holder;
            node->guard.held = by;
            return;
        }
    }
}

// b.any and b.first
static bool is_taken_if_full(uint32_t word)
{
    return matches(word, "01010100") && (field(word, 4, 0) == 1 || field(word, 4, 0) == 4);
}

// The `whilelo` that decides whether there is another round, and sets a mask for it. NULL if there is none.
static const Instruction *find_renewal(const Node *node)
{
    uint16_t written_later = 0;
    const Step *step = node->last;
    while (step > node->first && !(step->instruction.written & register_set_of(REGISTER_FLAGS)))
        written_later |= step--->instruction.masks_written;
    bool renews = step->instruction.sets_first_lanes && !(step->instruction.masks_written & written_later);
    return renews && is_taken_if_full(node->last->machine.word) ? &step->instruction : NULL;
}

static void guard_masks(Node *node)
{
    const Instruction *renewal = find_renewal(node);
    uint16_t written = 0, written_so_far = 0;
    for (const Step *step = node->first; step <= node->last; step++)
        written |= step->instruction.masks_written;
    for (Step *step = node->first; step <= node->last; step++) {
        const Instruction *instruction = &step->instruction;
        uint16_t mask = instruction->mask_kind == MASK_PREDICATE ? 1U << instruction->mask : 0;
        bool is_renewed = renewal && mask & renewal->masks_written & ~written_so_far &&
                          instruction->lane_bytes >= renewal->lane_bytes;
        written_so_far |= instruction->masks_written;
        step->has_full_mask = is_renewed || mask & ~written;
        if (!step->has_full_mask)
            continue;
        uint8_t *lane_bytes = &node->guard.lane_bytes[instruction->mask];
        if (!*lane_bytes || instruction->lane_bytes < *lane_bytes)
            *lane_bytes = instruction->lane_bytes;
        node->guard.is_renewed |= is_renewed;
        node->is_guarded = true;
    }
}

void backend_guard_loop(const Graph *graph, Node *node)
{
    node->guard = (Guard){ .holder = REGISTER_NONE };
    for (const Step *step = node->first; step <= node->last; step++)
        if (step->is_sealed)
            return;
    if (node->induction.stepped == REGISTER_NONE)
        guard_step(graph, node);
    node->is_guarded = node->guard.holder != REGISTER_NONE;
    if (node->induction.stepped != REGISTER_NONE)
        guard_masks(node);
}
