#include "inject/translator/graph.h"

#include "inject/translator/memory.h"

#include <linux/rseq.h>

enum { SLOTS = 4 * UNIT_STEPS_MAX, NO_STEP = -1 };

// Places in a unit are kept in 32 bits.
#define DISTANCE_MAX ((uint64_t)1 << 30)

typedef struct {
    Graph *graph;
    const Mapping *mapping;
    uint64_t pc;
    bool is_traced;
    size_t pending_count;
    bool has_restartable;
} Explorer;

// Under the lock. A slot counts only if it leads to a step that leads back to it, so none is ever cleared.
static uint16_t slots[SLOTS], slot_of_step[UNIT_STEPS_MAX];
static bool starts_block[UNIT_STEPS_MAX];
static Node *node_of_step[UNIT_STEPS_MAX];
static uint64_t pending[2 * UNIT_STEPS_MAX + 1];

// The index of the step at an address; or NO_STEP, and the slot for it.
static int find_step(const Graph *graph, uint64_t address, uint16_t *free_slot)
{
    for (size_t slot = (address ^ address >> 11) % SLOTS;; slot = (slot + 1) % SLOTS) {
        uint16_t index = slots[slot];
        if (index >= graph->step_count || slot_of_step[index] != slot) {
            *free_slot = (uint16_t)slot;
            return NO_STEP;
        }
        if (graph->steps[index].instruction.address == address)
            return index;
    }
}

static bool may_add(const Explorer *explorer, uint64_t address, bool is_first)
{
    const Mapping *mapping = explorer->mapping;
    return explorer->graph->step_count < UNIT_STEPS_MAX && address >= mapping->start &&
           address < mapping->end && address - explorer->pc + DISTANCE_MAX < 2 * DISTANCE_MAX &&
           (!is_first || address == explorer->pc || !cache_find(mapping, address, explorer->is_traced));
}

// The kernel restarts a restartable sequence (rseq) only at its own addresses, so a copy would lose updates.
// Just before one, the address of its description is stored.
static bool announces_restartable(const Instruction *instruction, const RegisterFile *registers)
{
    enum { AHEAD_MAX = 256, BYTES_MAX = 4096 };
    const Access *access = instruction->accesses;
    RegisterSet stored = instruction->access_count && access->writes
                             ? instruction->read & registers->known & ~sum_registers(&access->address)
                             : 0;
    uint64_t address = stored ? registers->values[__builtin_ctzll(stored)] : 0;
    const struct rseq_cs *sequence = (const struct rseq_cs *)address;
    return address && address % _Alignof(struct rseq_cs) == 0 && memory_is_readable(address, 1) &&
           !sequence->version && sequence->start_ip - instruction->address < AHEAD_MAX &&
           sequence->post_commit_offset - 1 < BYTES_MAX;
}

// Decodes until control may leave the straight line.
static void follow(Explorer *explorer, uint64_t address)
{
    Graph *graph = explorer->graph;
    RegisterFile registers;
    registers.known = 0;
    for (size_t length = 0;; length++) {
        uint16_t slot;
        int known = find_step(graph, address, &slot);
        if (known != NO_STEP)
            starts_block[known] = true;
        Step *step = &graph->steps[graph->step_count];
        if (known != NO_STEP || !may_add(explorer, address, !length) ||
            !backend_decode(address, explorer->mapping->end - address, step))
            return;
        slots[slot] = (uint16_t)graph->step_count;
        slot_of_step[graph->step_count] = slot;
        starts_block[graph->step_count++] = length % BLOCK_STEPS_MAX == 0;

        const Instruction *instruction = &step->instruction;
        explorer->has_restartable |= announces_restartable(instruction, &registers);
        registers_advance(&registers, instruction);
        address += instruction->length;
        if (instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP)
            pending[explorer->pending_count++] = instruction->target;
        if (instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_SYSTEM_CALL)
            pending[explorer->pending_count++] = address;
        if (instruction->flow != FLOW_NEXT)
            return;
    }
}

static void cut_into_nodes(Graph *graph, uint64_t pc)
{
    for (size_t first = 0, last; first < graph->step_count; first = last + 1) {
        for (last = first; last + 1 < graph->step_count && !starts_block[last + 1];)
            last++;
        Node node = { &graph->steps[first], &graph->steps[last], .induction.stepped = REGISTER_NONE };
        Node *place = &graph->nodes[graph->node_count++];
        for (; place > graph->nodes && node_start(place - 1) - pc > node_start(&node) - pc; place--)
            *place = place[-1];
        *place = node;
    }
    for (Node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        node_of_step[node->first - graph->steps] = node;
}

static Node *node_at(const Graph *graph, uint64_t address)
{
    uint16_t slot;
    int index = find_step(graph, address, &slot);
    return index != NO_STEP && starts_block[index] ? node_of_step[index] : NULL;
}

bool graph_explore(Graph *graph, const Mapping *mapping, uint64_t pc, bool is_traced)
{
    Explorer explorer = { graph, mapping, pc, is_traced };
    graph->step_count = graph->node_count = 0;
    for (follow(&explorer, pc); explorer.pending_count;)
        follow(&explorer, pending[--explorer.pending_count]);
    cut_into_nodes(graph, pc);

    for (Node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        const Instruction *last = &node->last->instruction;
        if (last->flow == FLOW_BRANCH || last->flow == FLOW_JUMP)
            node->taken = node_at(graph, last->target);
        if (flow_goes_on(last->flow))
            node->next = node_at(graph, node_end(node));
        if (node->taken && last->target <= last->address)
            node->taken->is_loop_head = true;
    }
    return graph->step_count && !explorer.has_restartable;
}
