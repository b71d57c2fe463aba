// What bursts have shown of one operand, and how that is scaled to all its executions.
#pragma once

#include "collect/cache_model/cache_model.h"
#include "collect/cache_model/hierarchy.h"

// An operand's accesses to one object. A hit goes with the object of the miss before it.
typedef struct Portion {
    Counts counts;             // since the last write
    double basis[COUNT_LIMIT]; // what earlier bursts left
    Id object;
    struct Portion *next;
} Portion;

typedef struct {
    uint64_t last_address;
    uint64_t traced; // and not yet added to `portion`
    ModelledOperand is;
    Portion *portion; // that of its last miss

    FoundObject found; // for `portion`
    uint32_t found_in; // the number of the feed in which that was
    uint32_t page_shift;
    int64_t stride; // the winner so far of a majority vote
    int64_t votes;
    uint64_t voters, agreed; // misses, and those of them at `stride`
    uint64_t executions;     // since the last write
    Portion *portions;       // a list
} Operand;

void operand_clear(Operand *operand);

// Makes the portion of `object` the present one.
void operand_turn_to(Operand *operand, Id object);

static inline void operand_vote(Operand *operand, int64_t stride)
{
    if (operand->votes <= 0) {
        operand->stride = stride;
        operand->agreed = 0;
    }
    bool agrees = stride == operand->stride;
    operand->votes += agrees ? 1 : -1;
    operand->agreed += agrees;
    operand->voters++;
}

// Writes its executions as MissesRecords. Unless `is_last`, they wait until enough have been traced.
void operand_write(Operand *operand, Writer *writer, uint64_t time_ns, bool is_last);
