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
    bool was_traced;  // before those
    Portion *portion; // that of its last miss

    FoundObject found; // for `portion`
    uint32_t found_in; // the number of the feed in which that was
    uint32_t page_shift;
    int64_t stride; // the winner so far of a majority vote
    int64_t votes;
    uint64_t voters, agreed; // misses, and those of them at `stride`
    uint32_t evictions;      // see core_fetch()
    uint64_t executions;     // since the last write
    Portion *portions;       // a list
} Operand;

void operand_clear(Operand *operand);

// Makes the portion of `object` the present one.
void operand_turn_to(Operand *operand, Id object);

// Whether it agrees with the winner so far.
static inline bool operand_vote(Operand *operand, int64_t stride)
{
    bool is_first = operand->votes <= 0;
    if (is_first) {
        operand->stride = stride;
        operand->agreed = 0;
    }
    bool agrees = stride == operand->stride;
    operand->votes += agrees ? 1 : -1;
    operand->agreed += agrees;
    operand->voters++;
    return agrees && !is_first;
}

typedef struct {
    Writer *writer;
    uint64_t time_ns;
    uint32_t last_level;
    double fit;   // 1 if all the program's memory fits that level, down to 0 if it is far from it
    bool is_last; // otherwise executions wait until enough have been traced
} Writing;

// Writes its executions as MissesRecords.
void operand_write(Operand *operand, const Writing *writing);
