#include "tasks/roofline/loop_bodies.h"

#include "isa/work.h"
#include "report/disassembly.h"
#include "tasks/profile/machine_code.h"

G_STATIC_ASSERT(sizeof(WorkRecord) == WORK_COUNT * sizeof(uint64_t));

struct LoopBodies {
    const Recording *recording;
    GHashTable *by_symbol; // of arrays of LoopBody, in which an inner loop comes before its outer one
};

static int shorter_first(const void *first, const void *second)
{
    const LoopBody *a = first, *b = second;
    return COMPARE(a->end - a->start, b->end - b->start);
}

static LoopBody *body_at(const GArray *bodies, uint64_t address)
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

static GArray *find_in_piece(const Decoder *decoder, const CodePiece *piece)
{
    GArray *bodies = g_array_new(false, false, sizeof(LoopBody));
    g_autoptr(GArray) instructions = g_array_new(false, false, sizeof(Instruction));
    const GByteArray *code = piece->bytes;
    Instruction one;
    for (guint at = 0; at < code->len &&
                       decoder_decode(decoder, code->data + at, code->len - at, piece->address + at, &one);
         at += one.length) {
        g_array_append_val(instructions, one);
        // An unconditional jump back is mostly that of a rare path, which a compiler has moved to the end.
        if (one.flow == FLOW_BRANCH && one.target >= piece->address && one.target <= one.address)
            add_body(bodies, &one);
    }
    g_array_sort(bodies, shorter_first);
    ARRAY_FOR_EACH(const Instruction, instruction, instructions) {
        LoopBody *body = body_at(bodies, instruction->address);
        if (body)
            add_work(body, instruction);
    }
    return bodies;
}

static const char *open_decoder(const Recording *recording, guint vector_bytes, Decoder *decoder)
{
    bool is_arm = g_strcmp0(document_string(recording->session->machine, "architecture"), "aarch64") == 0;
    return decoder_open(is_arm ? ISA_AARCH64 : ISA_X86_64, vector_bytes, decoder);
}

void loop_bodies_note_lack(const Recording *recording, Report *report)
{
    const char *lack = open_decoder(recording, 0, &(Decoder){ 0 });
    if (lack)
        report_add_note(report, "Loops, and their bytes and vectors, are missing from this report: %s.",
                        lack);
}

LoopBodies *loop_bodies_find(const Recording *recording, const IntMap *wanted, bool from_disk,
                             guint vector_bytes)
{
    LoopBodies *bodies = g_new(LoopBodies, 1);
    *bodies =
        (LoopBodies){ recording, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref) };
    g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(Id));
    g_autoptr(GArray) pieces = machine_code_gather(recording, wanted, from_disk, symbols);
    Decoder decoder;
    if (!pieces->len || open_decoder(recording, vector_bytes, &decoder))
        return bodies;
    for (guint i = 0; i < pieces->len; i++) {
        void *symbol = GUINT_TO_POINTER(g_array_index(symbols, Id, i));
        g_autoptr(GArray) found = find_in_piece(&decoder, &g_array_index(pieces, CodePiece, i));
        GArray *earlier = g_hash_table_lookup(bodies->by_symbol, symbol);
        if (earlier)
            g_array_append_vals(earlier, found->data, found->len);
        else
            g_hash_table_insert(bodies->by_symbol, symbol, g_steal_pointer(&found));
    }
    return bodies;
}

void loop_bodies_free(LoopBodies *bodies)
{
    g_hash_table_unref(bodies->by_symbol);
    g_free(bodies);
}

const LoopBody *loop_body_of_frame(const LoopBodies *bodies, Id frame)
{
    const FrameRecord *record = recording_frame(bodies->recording, frame);
    const GArray *own = g_hash_table_lookup(bodies->by_symbol, GUINT_TO_POINTER(record->symbol));
    return own ? body_at(own, recording_symbol(bodies->recording, record->symbol)->start + record->offset)
               : NULL;
}
