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

static void write_portion(const Operand *operand, const Portion *portion, double scale, MissesRecord record,
                          Writer *writer)
{
    uint64_t scaled[COUNT_LIMIT];
    for (CountKind kind = 0; kind < COUNT_LIMIT; kind++)
        scaled[kind] = (uint64_t)llround(portion->basis[kind] * scale);
    record.object = portion->object;
    record.accesses = scaled[COUNT_TRACED] + scaled[COUNT_FURTHER_LINES];
    record.traced = MAX(portion->counts.of[COUNT_TRACED], 1);
    memcpy(record.misses, &scaled[COUNT_MISSES], sizeof record.misses);
    memcpy(record.written_back, &scaled[COUNT_WRITTEN_BACK], sizeof record.written_back);
    record.tlb_misses = scaled[COUNT_TLB_MISSES];
    record.unused_bytes = scaled[COUNT_UNUSED_BYTES];
    record.stride = 2 * operand->agreed > operand->voters ? operand->stride : 0;
    if (record.accesses || record.misses[0])
        writer_add(writer, RECORD_MISSES, &record);
}

void operand_write(Operand *operand, Writer *writer, uint64_t time_ns, bool is_last)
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
    if (!is_known && !is_last)
        return;

    MissesRecord record = { time_ns, operand->is.frame, operand->is.process,
                            .accesses = operand->executions };
    if (!is_known)
        writer_add(writer, RECORD_MISSES, &record);
    for (Portion *portion = operand->portions; is_known && portion; portion = portion->next) {
        for (CountKind kind = 0; kind < COUNT_LIMIT; kind++)
            portion->basis[kind] = kept * portion->basis[kind] + (double)portion->counts.of[kind];
        write_portion(operand, portion, executions / traced, record, writer);
        portion->counts = (Counts){ 0 };
    }
    operand->executions = 0;
}
