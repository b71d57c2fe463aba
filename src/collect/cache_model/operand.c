#include "collect/cache_model/operand.h"

#include <math.h>

enum {
    // Fewer traced accesses than this stand only for so many each.
    TRACED_ENOUGH = 32,
    SCALE_OF_FEW_MAX = 256,
    // The past weighs as much as so many new accesses: it fills in for a lack of them, and no more.
    BASIS_MAX = 256,
};

void operand_clear(Operand *operand)
{
    for (Portion *portion = operand->portions, *next; portion; portion = next) {
        next = portion->next;
        g_free(portion);
    }
}

static void settle_traced(Operand *operand)
{
    operand->portion->counts.of[COUNT_TRACED] += operand->traced;
    operand->was_traced |= operand->traced > 0;
    operand->traced = 0;
}

void operand_turn_to(Operand *operand, Id object)
{
    Portion **link = &operand->portions;
    while (*link && (*link)->object != object)
        link = &(*link)->next;
    Portion *portion = *link;
    if (portion)
        *link = portion->next;
    else
        portion = g_new0(Portion, 1);
    portion->object = object;
    portion->next = operand->portions;
    if (operand->portion)
        settle_traced(operand);
    operand->portions = operand->portion = portion;
}

// Where all fits, a line misses once, whenever the model first sees it: such a miss stands for no others.
static double excess_of(const Portion *portion, CountKind roomy, double scale, const Writing *writing)
{
    return writing->fit * (portion->basis[roomy] * scale - (double)portion->counts.of[roomy]);
}

static void write_portion(const Operand *operand, const Portion *portion, double scale, MissesRecord record,
                          const Writing *writing)
{
    double excess[COUNT_LIMIT] = { 0 };
    excess[COUNT_MISSES + writing->last_level] = excess_of(portion, COUNT_ROOMY_MISSES, scale, writing);
    excess[COUNT_WRITTEN_BACK + writing->last_level] =
        excess_of(portion, COUNT_ROOMY_WRITTEN_BACK, scale, writing);
    uint64_t scaled[COUNT_LIMIT];
    for (CountKind kind = 0; kind < COUNT_LIMIT; kind++)
        scaled[kind] = (uint64_t)llround(portion->basis[kind] * scale - fmax(excess[kind], 0));
    record.object = portion->object;
    record.accesses = scaled[COUNT_TRACED] + scaled[COUNT_FURTHER_LINES];
    record.traced = MAX(portion->counts.of[COUNT_TRACED], 1);
    memcpy(record.misses, &scaled[COUNT_MISSES], sizeof record.misses);
    memcpy(record.written_back, &scaled[COUNT_WRITTEN_BACK], sizeof record.written_back);
    record.tlb_misses = scaled[COUNT_TLB_MISSES];
    record.unused_bytes = scaled[COUNT_UNUSED_BYTES];
    record.stride = 2 * operand->agreed > operand->voters ? operand->stride : 0;
    if (record.accesses || record.misses[0])
        writer_add(writing->writer, RECORD_MISSES, &record);
}

void operand_write(Operand *operand, const Writing *writing)
{
    if (!operand->executions)
        return;
    if (operand->traced && !operand->portion)
        operand_turn_to(operand, 0);
    if (operand->portion)
        settle_traced(operand);
    double old = 0, fresh = 0, executions = (double)operand->executions;
    for (const Portion *portion = operand->portions; portion; portion = portion->next) {
        old += portion->basis[COUNT_TRACED];
        fresh += (double)portion->counts.of[COUNT_TRACED];
    }
    double kept = old ? fmin(old, fmin(BASIS_MAX, fdim(executions, fresh))) / old : 0;
    double traced = fresh + kept * old;
    bool is_known = traced >= TRACED_ENOUGH || executions <= traced * SCALE_OF_FEW_MAX;
    if (!is_known && !writing->is_last)
        return;

    MissesRecord record = { writing->time_ns, operand->is.frame, operand->is.process,
                            .accesses = operand->executions };
    if (!is_known)
        writer_add(writing->writer, RECORD_MISSES, &record);
    for (Portion *portion = operand->portions; is_known && portion; portion = portion->next) {
        for (CountKind kind = 0; kind < COUNT_LIMIT; kind++)
            portion->basis[kind] = kept * portion->basis[kind] + (double)portion->counts.of[kind];
        write_portion(operand, portion, executions / traced, record, writing);
        portion->counts = (Counts){ 0 };
    }
    operand->executions = 0;
}
