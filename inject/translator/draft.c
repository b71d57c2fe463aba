#include "inject/translator/draft.h"

static struct {
    Unit unit;
    Block blocks[2 * UNIT_STEPS_MAX];
    Mark marks[UNIT_STEPS_MAX * STEP_MARKS_MAX];
    Operand operands[UNIT_STEPS_MAX * STEP_OPERANDS_MAX];
    Block *block; // the last of draft_block(), which owns the operands
    uint64_t pc;  // of the last mark that has one
    uint16_t loop;
} draft;

static int32_t place_of(uint64_t pc)
{
    return (int32_t)(pc - draft.unit.pc);
}

void draft_begin(const Mapping *mapping, uint64_t pc, const Emitter *emitter)
{
    draft.unit = (Unit){
        .pc = pc,
        .code = (uint64_t)emitter->at,
        .mapping = mapping->number,
        .first_counter = cache.counter_count,
        .first_operand = cache.operand_count,
        .is_traced = emitter->is_traced,
    };
}

static void add_work(uint32_t *work, const Instruction *instruction)
{
    if (instruction->flops)
        work_add_arithmetic(work, instruction);
    work_add_accesses(work, instruction);
}

// The work of lanes that are known to be active, which is therefore not called masked.
static void add_lanes(uint32_t *work, const Instruction *instruction, unsigned lanes)
{
    Instruction active = *instruction;
    active.mask_kind = MASK_NONE;
    active.flops = (uint16_t)(active.flops / active.lanes * lanes);
    active.access_count = active.accesses->is_masked;
    active.accesses->size = (uint16_t)(active.accesses->size / active.lanes * lanes);
    active.accesses->is_masked = false;
    add_work(work, &active);
}

static void add_step(uint32_t *work, const Node *node, const Step *step)
{
    const Instruction *instruction = &step->instruction;
    bool is_full = node->is_guarded && step->has_full_mask;
    work[WORK_INSTRUCTIONS] += 1 + step->has_prefix;
    if (is_full)
        add_lanes(work, instruction, instruction->lanes);
    if (!is_full && !counts_lanes(node, step) && !counts_rounds(instruction))
        add_work(work, instruction);
    else if (!counts_rounds(instruction) && !instruction->accesses->is_masked)
        work_add_accesses(work, instruction); // as of a broadcast, which is the same for any mask
}

uint32_t draft_block(const Node *node)
{
    const Instruction *last = &node->last->instruction;
    Block *block = draft.block = &draft.blocks[draft.unit.block_count];
    *block = (Block){
        .start = place_of(node_start(node)),
        .target = place_of(last->target),
        .size = (uint16_t)(node_end(node) - node_start(node)),
        .last_size = last->length,
        .flow = last->flow,
        .induction = node->induction,
    };
    for (const Step *step = node->first; step <= node->last; step++)
        add_step(block->work, node, step);
    return draft.unit.first_counter + draft.unit.block_count++;
}

uint32_t draft_rounds(const Instruction *instruction)
{
    Block *block = &draft.blocks[draft.unit.block_count];
    *block = (Block){ .start = place_of(instruction->address), .induction.stepped = REGISTER_NONE };
    work_add_accesses(block->work, instruction);
    return draft.unit.first_counter + draft.unit.block_count++;
}

const Step *first_with_lanes_of(const Node *node, const Step *step)
{
    const Instruction *own = &step->instruction;
    const Step *first = step;
    while (step-- > node->first && !(step->instruction.masks_written >> own->mask & 1))
        if (counts_lanes(node, step) && step->instruction.mask == own->mask &&
            step->instruction.lanes == own->lanes)
            first = step;
    return first;
}

uint32_t draft_lanes(const Node *node, const Step *step)
{
    Block *block = &draft.blocks[draft.unit.block_count];
    *block = (Block){ .start = place_of(step->instruction.address), .induction.stepped = REGISTER_NONE };
    for (const Step *later = step; later <= node->last; later++)
        if (counts_lanes(node, later) && first_with_lanes_of(node, later) == step)
            add_lanes(block->work, &later->instruction, 1);
    return draft.unit.first_counter + draft.unit.block_count++;
}

uint32_t draft_operand(const Instruction *instruction, unsigned index)
{
    const Access *access = &instruction->accesses[index];
    unsigned count = access->form == ACCESS_SCATTERED ? instruction->lanes : 1;
    draft.block->operand_count += count;
    for (unsigned lane = 0; lane < count; lane++)
        draft.operands[draft.unit.operand_count++] = (Operand){
            place_of(instruction->address), (uint16_t)(access->size / count), (uint8_t)index, access->writes,
            counts_rounds(instruction),
        };
    return draft.unit.first_operand + draft.unit.operand_count - count;
}

void draft_enter_loop(uint32_t counter)
{
    draft.loop = (uint16_t)(counter - draft.unit.first_counter + 1);
}

void draft_leave_loop(void)
{
    draft.loop = 0;
}

static Mark mark_of(const Emitter *emitter, MarkKind kind, Borrowed borrowed)
{
    uint32_t offset = (uint32_t)((uint64_t)emitter->at - draft.unit.code);
    return (Mark){ offset, place_of(draft.pc), borrowed, (uint8_t)kind, draft.loop };
}

// Marks that cover no code are dropped, and copies that follow each other share one.
static void add_settled(Emitter *emitter, MarkKind kind, uint64_t pc)
{
    draft.pc = pc;
    Mark mark = mark_of(emitter, kind, NOTHING_BORROWED);
    uint32_t *count = &draft.unit.mark_count;
    while (*count && draft.marks[*count - 1].offset == mark.offset)
        --*count;
    const Mark *last = &draft.marks[*count - (*count > 0)];
    if (!*count || kind != MARK_COPY || last->kind != MARK_COPY || last->loop != mark.loop ||
        mark.original - last->original != (int32_t)(mark.offset - last->offset))
        draft.marks[(*count)++] = mark;
}

void emit_restart(Emitter *emitter, uint64_t pc)
{
    add_settled(emitter, MARK_RESTART, pc);
}

void emit_copy(Emitter *emitter, uint64_t pc)
{
    add_settled(emitter, MARK_COPY, pc);
}

void emit_pending(Emitter *emitter, Borrowed borrowed)
{
    draft.marks[draft.unit.mark_count++] = mark_of(emitter, MARK_PENDING, borrowed);
}

void emit_done(Emitter *emitter, Borrowed borrowed)
{
    draft.marks[draft.unit.mark_count++] = mark_of(emitter, MARK_DONE, borrowed);
}

void emit_transit(Emitter *emitter, Borrowed borrowed)
{
    draft.marks[draft.unit.mark_count++] = mark_of(emitter, MARK_TRANSIT, borrowed);
}

const Unit *draft_finish(const Emitter *emitter)
{
    draft.unit.head = (EntryHead){ ENTRY_UNIT, (uint32_t)unit_bytes(&draft.unit) };
    draft.unit.code_size = (uint32_t)((uint64_t)emitter->at - draft.unit.code);
    Unit *unit = memory_keep(draft.unit.head.size);
    if (!unit)
        return NULL;
    *unit = draft.unit;
    memory_copy((void *)unit_blocks(unit), draft.blocks, unit->block_count * sizeof(Block));
    memory_copy((void *)unit_marks(unit), draft.marks, unit->mark_count * sizeof(Mark));
    memory_copy((void *)unit_operands(unit), draft.operands, unit->operand_count * sizeof(Operand));
    return unit;
}
