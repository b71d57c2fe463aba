#include "tasks/roofline/loop_bodies.h"

#include "isa/work.h"

G_STATIC_ASSERT(sizeof(WorkRecord) == WORK_COUNT * sizeof(uint64_t));

static int shorter_first(const void *first, const void *second)
{
    const LoopBody *a = first, *b = second;
    return COMPARE(a->end - a->start, b->end - b->start);
}

LoopBody *loop_body_at(const GArray *bodies, uint64_t address)
{
    ARRAY_FOR_EACH(LoopBody, body, bodies)
        if (address - body->start < body->end - body->start)
            return body;
    return NULL;
}

// Branches back to one head close one loop.
static void add_body(GArray *bodies, const Instruction *branch)
{
    uint64_t end = branch->address + branch->length;
    ARRAY_FOR_EACH(LoopBody, body, bodies) {
        if (body->start == branch->target) {
            body->end = end;
            return;
        }
    }
    g_array_append_vals(bodies, &(LoopBody){ branch->target, end }, 1);
}

static void add_work(LoopBody *body, const Instruction *instruction)
{
    uint32_t work[WORK_COUNT] = { [WORK_INSTRUCTIONS] = 1 };
    work_add_arithmetic(work, instruction);
    work_add_accesses(work, instruction);
    for (size_t kind = 0; kind < WORK_COUNT; kind++)
        G_STRUCT_MEMBER(uint64_t, &body->work, kind * sizeof(uint64_t)) += work[kind];
}

GArray *loop_bodies_find(const char *architecture, guint vector_bytes, const GByteArray *code,
                         uint64_t address)
{
    GArray *bodies = g_array_new(false, false, sizeof(LoopBody));
    Decoder decoder;
    if (decoder_open(g_strcmp0(architecture, "aarch64") == 0 ? ISA_AARCH64 : ISA_X86_64, vector_bytes,
                     &decoder))
        return bodies;
    g_autoptr(GArray) instructions = g_array_new(false, false, sizeof(Instruction));
    Instruction one;
    for (guint at = 0;
         at < code->len && decoder_decode(&decoder, code->data + at, code->len - at, address + at, &one);
         at += one.length) {
        g_array_append_val(instructions, one);
        // An unconditional jump back is mostly that of a rare path, which a compiler has moved to the end.
        if (one.flow == FLOW_BRANCH && one.target >= address && one.target <= one.address)
            add_body(bodies, &one);
    }
    g_array_sort(bodies, shorter_first);
    ARRAY_FOR_EACH(const Instruction, instruction, instructions) {
        LoopBody *body = loop_body_at(bodies, instruction->address);
        if (body)
            add_work(body, instruction);
    }
    return bodies;
}
