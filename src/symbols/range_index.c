#include "symbols/range_index.h"

enum { DIGIT_BITS = 9, DIGITS = 1 << DIGIT_BITS };

void range_index_add(RangeIndex *index, uint64_t start, uint64_t end, uint32_t value)
{
    if (start >= end || index->count == RANGE_INDEX_MAX)
        return;
    if (index->count == index->capacity) {
        index->capacity = MAX(index->capacity * 2, 8);
        index->ranges = g_renew(Range, index->ranges, index->capacity);
    }
    index->ranges[index->count++] = (Range){ .start = start, .end = end, .value = value };
}

static void sort_by_digit(const Range *from, uint32_t count, unsigned shift, Range *to)
{
    uint32_t places[DIGITS + 1] = { 0 };
    for (uint32_t i = 0; i < count; i++)
        places[(from[i].start >> shift) % DIGITS + 1]++;
    for (unsigned digit = 1; digit < DIGITS; digit++)
        places[digit] += places[digit - 1];
    for (uint32_t i = 0; i < count; i++)
        to[places[(from[i].start >> shift) % DIGITS]++] = from[i];
}

// A radix sort, as a large library's symbols are sorted while samples wait.
static void sort_by_start(RangeIndex *index)
{
    uint64_t varying_bits = 0;
    gboolean sorted = TRUE;
    for (uint32_t i = 1; i < index->count; i++) {
        varying_bits |= index->ranges[i].start ^ index->ranges[0].start;
        sorted &= index->ranges[i - 1].start <= index->ranges[i].start;
    }
    if (sorted)
        return;

    g_autofree Range *spare = g_new(Range, index->count);
    while (varying_bits) {
        unsigned shift = (unsigned)__builtin_ctzll(varying_bits);
        Range *from = index->ranges;
        sort_by_digit(from, index->count, shift, spare);
        index->ranges = spare;
        spare = from;
        varying_bits &= ~((uint64_t)(DIGITS - 1) << shift);
    }
    index->capacity = index->count;
}

static const Range *last_ending_after(const Range *range, uint64_t address)
{
    while (range->end <= address) {
        if (!range->back)
            return NULL;
        range -= range->back;
    }
    return range;
}

void range_index_sort(RangeIndex *index)
{
    sort_by_start(index);
    for (uint32_t i = 0; i < index->count; i++) {
        Range *range = &index->ranges[i];
        const Range *longer = i ? last_ending_after(range - 1, range->end) : NULL;
        range->back = longer ? (uint32_t)(range - longer) : 0;
    }
}

void range_index_clear(RangeIndex *index)
{
    g_free(index->ranges);
    *index = (RangeIndex){ 0 };
}

static uint32_t count_starting_by(const RangeIndex *index, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t high = index->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (index->ranges[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const Range *range_index_find(const RangeIndex *index, uint64_t address)
{
    uint32_t count = count_starting_by(index, address);
    return count ? last_ending_after(&index->ranges[count - 1], address) : NULL;
}

const Range *range_index_find_next(const RangeIndex *index, const Range *range, uint64_t address)
{
    return range > index->ranges ? last_ending_after(range - 1, address) : NULL;
}

uint64_t range_index_next_start(const RangeIndex *index, uint64_t address)
{
    uint32_t count = count_starting_by(index, address);
    return count < index->count ? index->ranges[count].start : UINT64_MAX;
}
