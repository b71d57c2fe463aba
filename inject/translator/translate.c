#include "inject/translator/translate.h"

#include "inject/translator/draft.h"
#include "inject/translator/image.h"

// A branch whose target had no place yet when it was written.
typedef struct {
    Exit exit;
    const Node *node; // NULL if it leaves the unit
} Loose;

typedef struct {
    Emitter emitter;
    const Mapping *mapping;
    size_t loose_count;
} Writer;

static Graph graph;
static Loose loose[3 * UNIT_STEPS_MAX];

static Exit *add_loose(Writer *writer, uint8_t *site, ExitKind kind, uint64_t pc, const Node *node)
{
    Loose *one = &loose[writer->loose_count++];
    *one = (Loose){ { pc, .mapping = writer->mapping->number, .kind = (uint8_t)kind }, node };
    one->exit.sites[0] = site;
    one->exit.is_traced = writer->emitter.is_traced;
    return &one->exit;
}

static void write_jump(Writer *writer, uint64_t pc, const Node *node)
{
    emit_restart(&writer->emitter, pc);
    uint8_t *site = backend_emit_jump(&writer->emitter, node ? node->code : NULL, !node);
    if (!node || !node->code)
        add_loose(writer, site, EXIT_BRANCH, pc, node);
}

// Plain code looks whether a burst is to start, in each round of what might be a loop. Traced code looks
// whether its buffer is full, in each block.
static void write_poll(Writer *writer, const Node *node)
{
    bool is_traced = writer->emitter.is_traced;
    if (!image.traces || node->first->is_sealed || !(is_traced || node->is_loop_head || node == graph.nodes))
        return;
    emit_restart(&writer->emitter, node_start(node));
    size_t offset = is_traced ? offsetof(Thread, traced) + 2 : offsetof(Thread, tally.wants_trace);
    uint8_t *site = backend_emit_poll(&writer->emitter, offset, node->first->live);
    add_loose(writer, site, EXIT_POLL, node_start(node), NULL);
}

// NULL if all its steps are sealed.
static const Step *cheapest_place(const Node *node)
{
    const Step *best = NULL;
    for (const Step *step = node->first; step <= node->last; step++)
        if (!step->is_sealed && (!best || backend_count_cost(step->live) < backend_count_cost(best->live)))
            best = step;
    return best;
}

// The blocks after it that have no place for a counter are taken to run whenever it does.
static void write_count(Writer *writer, const Node *node, const Step *step, uint32_t counter)
{
    do {
        emit_restart(&writer->emitter, step->instruction.address);
        backend_emit_count(&writer->emitter, counter++, step->live);
    } while (++node < graph.nodes + graph.node_count && node->first->is_sealed && !cheapest_place(node));
}

static void write_accesses(Writer *writer, const Step *step)
{
    const Instruction *instruction = &step->instruction;
    if (counts_rounds(instruction)) {
        emit_restart(&writer->emitter, instruction->address);
        backend_emit_count_rounds(&writer->emitter, draft_rounds(instruction), step->live);
    }
    for (unsigned i = 0; image.traces && !step->is_sealed && i < instruction->access_count; i++) {
        if (instruction->accesses[i].form == ACCESS_SCATTERED && !TRACES_SCATTERED)
            continue;
        uint32_t operand = draft_operand(instruction, i);
        if (writer->emitter.is_traced) {
            emit_restart(&writer->emitter, instruction->address);
            backend_emit_trace(&writer->emitter, step, &instruction->accesses[i], operand);
        }
    }
}

// `taken` is where a branch leads, if that has a place already.
static void write_step(Writer *writer, const Node *node, const Step *step, const uint8_t *taken)
{
    Emitter *emitter = &writer->emitter;
    const Instruction *instruction = &step->instruction;
    uint8_t *site;
    emit_restart(emitter, instruction->address);
    switch (instruction->flow) {
    case FLOW_BRANCH:
        site = backend_emit_branch(emitter, step, taken, !node->taken);
        if (!taken)
            add_loose(writer, site, EXIT_BRANCH, instruction->target, node->taken);
        break;
    case FLOW_JUMP:
        if (node->taken != node + 1)
            write_jump(writer, instruction->target, node->taken);
        break;
    case FLOW_CALL:
        backend_emit_call(emitter, step);
        write_jump(writer, instruction->target, NULL);
        break;
    case FLOW_SYSTEM_CALL:
        site = backend_emit_system_call(emitter, step);
        add_loose(writer, site, EXIT_SYSTEM_CALL, instruction->address, NULL)->length = instruction->length;
        break;
    case FLOW_NEXT:
    case FLOW_TRAP:
        backend_emit_step(emitter, step);
        break;
    default:
        backend_emit_indirect(emitter, step);
    }
}

static void write_loop(Writer *writer, const Node *node, uint32_t counter)
{
    Emitter *emitter = &writer->emitter;
    emit_restart(emitter, node_start(node));
    backend_emit_loop_start(emitter, &node->induction, node_start(node), node_end(node) - node_start(node),
                            node->first->live);
    draft_enter_loop(counter);
    const uint8_t *body = emitter->at;
    bool is_renewed = GUARDS_LOOPS && node->guard.is_renewed;
    RegisterSet busy = 0;
    for (const Step *step = node->first; step <= node->last - is_renewed; step++) {
        write_accesses(writer, step);
        write_step(writer, node, step, body);
        busy |= step->instruction.read | step->instruction.written;
    }
    uint64_t end = is_renewed ? node->last->instruction.address : node_end(node);
    if (is_renewed) {
        emit_restart(emitter, end);
        backend_emit_branch_if_full(emitter, body);
    }
    emit_restart(emitter, end);
    RegisterSet live = is_renewed ? node->last->live : node->next ? node->next->first->live : ALL_LIVE;
    backend_emit_loop_end(emitter, &node->induction, counter, live, busy);
    draft_leave_loop();
    if (is_renewed)
        write_step(writer, node, node->last, node->code);
}

static void write_counted(Writer *writer, const Node *node, uint32_t counter)
{
    const Step *counted = cheapest_place(node);
    for (const Step *step = node->first; step <= node->last; step++) {
        if (step == counted)
            write_count(writer, node, step, counter);
        if (counts_lanes(node, step) && first_with_lanes_of(node, step) == step) {
            emit_restart(&writer->emitter, step->instruction.address);
            backend_emit_count_lanes(&writer->emitter, step, draft_lanes(node, step));
        }
        write_accesses(writer, step);
        write_step(writer, node, step, node->taken ? node->taken->code : NULL);
    }
}

static void forget_induction(Node *node)
{
    node->induction.stepped = REGISTER_NONE;
    node->is_guarded = false;
}

// A round for which the guard does not hold runs in a second copy, which is counted as any block is.
static void write_guarded_loop(Writer *writer, Node *node, uint32_t counter)
{
    emit_restart(&writer->emitter, node_start(node));
    uint8_t *site = backend_emit_guard(&writer->emitter, &node->guard, node->first->live);
    write_loop(writer, node, counter);
    write_jump(writer, node_end(node), node->next);
    backend_link(site, writer->emitter.at);
    forget_induction(node);
    write_counted(writer, node, draft_block(node));
}

static void write_node(Writer *writer, Node *node)
{
    if (writer->emitter.is_traced)
        forget_induction(node);
    node->code = writer->emitter.at;
    uint32_t counter = draft_block(node);
    write_poll(writer, node);
    if (GUARDS_LOOPS && node->is_guarded)
        write_guarded_loop(writer, node, counter);
    else if (node->induction.stepped != REGISTER_NONE)
        write_loop(writer, node, counter);
    else
        write_counted(writer, node, counter);
    if (flow_goes_on(node->last->instruction.flow) && node->next != node + 1)
        write_jump(writer, node_end(node), node->next);
}

static void tie(Writer *writer, Loose *one)
{
    Exit *exit = &one->exit;
    const Entry *entry = exit->kind == EXIT_BRANCH && !one->node
                             ? cache_find(writer->mapping, exit->pc, exit->is_traced)
                             : NULL;
    const uint8_t *target = one->node ? one->node->code : entry ? entry->code : NULL;
    if (target && backend_link(exit->sites[0], target))
        return;
    exit->code = writer->emitter.at;
    emit_restart(&writer->emitter, exit->pc);
    exit->sites[1] = backend_emit_exit(&writer->emitter, (uint32_t)cache.exits.count + 1);
    backend_link(exit->sites[0], exit->code);
    ((Exit *)cache.exits.items)[cache.exits.count++] = *exit;
}

// With no nodes in the graph, it writes only a landing for the entry that exists.
static Entry *write_unit(const Mapping *mapping, uint64_t pc, bool is_traced, bool needs_landing)
{
    size_t blocks = draft_blocks_max(&graph) + 1;
    Arena *arena = cache_reserve(pc, blocks, (graph.step_count + 1) * STEP_BYTES_MAX);
    if (!arena || cache.counter_count + blocks > COUNTERS_MAX)
        return NULL;
    Writer writer = { { arena->next, is_traced }, mapping };
    draft_begin(mapping, pc, &writer.emitter);
    uint8_t *landing = NULL;
    if (needs_landing) {
        emit_restart(&writer.emitter, pc);
        landing = backend_emit_landing(&writer.emitter, pc, graph.node_count ? graph.steps->live : ALL_LIVE);
    }
    if (!graph.node_count)
        write_jump(&writer, pc, NULL);
    for (size_t i = 0; i < graph.node_count; i++)
        write_node(&writer, &graph.nodes[i]);
    for (size_t i = 0; i < writer.loose_count; i++)
        tie(&writer, &loose[i]);

    const Unit *unit = draft_finish(&writer.emitter);
    if (!unit)
        return NULL;
    backend_end_unit(arena->next, unit->code_size);
    cache_keep(arena, unit);
    image_write(&unit->head);
    for (size_t i = 0; i < graph.node_count; i++)
        cache_add(mapping, node_start(&graph.nodes[i]), is_traced, graph.nodes[i].code);
    Entry *entry = cache_find(mapping, pc, is_traced);
    entry->landing = landing;
    return entry;
}

Entry *translate(const Mapping *mapping, uint64_t pc, bool is_traced, bool needs_landing, Lapse *lapse)
{
    Entry *entry = cache_find(mapping, pc, is_traced);
    if (entry && (entry->landing || !needs_landing))
        return entry;
    graph.step_count = graph.node_count = 0;
    *lapse = LAPSE_INSTRUCTION;
    if (!entry && !graph_explore(&graph, mapping, pc, is_traced))
        return NULL;
    graph_analyse(&graph);
    *lapse = LAPSE_NO_MEMORY;
    return write_unit(mapping, pc, is_traced, needs_landing);
}
