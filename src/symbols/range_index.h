// Address ranges, which may nest or overlap, sorted once and then searched. A zeroed index is an empty one.
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t start;
    uint64_t end;
    uint32_t value;
    uint32_t back; // how far back the nearest range lies that ends later; 0 if none does
} Range;

typedef struct {
    Range *ranges;
    uint32_t count;
    uint32_t capacity;
} RangeIndex;

enum { RANGE_INDEX_MAX = 1 << 24 };

// Empty ranges, and those past RANGE_INDEX_MAX, are left out.
void range_index_add(RangeIndex *index, uint64_t start, uint64_t end, uint32_t value);
// Comes between adding and searching. Ranges that start together stay in the order of their adding.
void range_index_sort(RangeIndex *index);
void range_index_clear(RangeIndex *index);

// The last range that holds `address`, which is the innermost if they nest; NULL if there is none.
const Range *range_index_find(const RangeIndex *index, uint64_t address);
// The last range before `range` that holds `address` too.
const Range *range_index_find_next(const RangeIndex *index, const Range *range, uint64_t address);
// The first start above `address`; UINT64_MAX if there is none.
uint64_t range_index_next_start(const RangeIndex *index, uint64_t address);
