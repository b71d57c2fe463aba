// Set-associative caches that evict the line least recently used, and fetch nothing ahead.
//
// A line is its address over the line size, with bits above those of any address that tell processes apart.
// A level keeps what it likes: the one below it neither forces it to evict a line nor learns of its hits.
#pragma once

#include "recording/caches.h"

// What a run of accesses came to.
typedef enum {
    COUNT_TRACED,
    COUNT_FURTHER_LINES, // of string instructions, after the first of each
    COUNT_MISSES,
    COUNT_WRITTEN_BACK = COUNT_MISSES + CACHE_LEVELS_MAX,
    COUNT_TLB_MISSES = COUNT_WRITTEN_BACK + CACHE_LEVELS_MAX,
    COUNT_UNUSED_BYTES,
    // Those of the last level's misses and write-backs that were in a set with room to spare.
    COUNT_ROOMY_MISSES,
    COUNT_ROOMY_WRITTEN_BACK,
    COUNT_LIMIT,
} CountKind;

typedef struct {
    uint64_t of[COUNT_LIMIT];
} Counts;

// Each set is in the order of use. An entry is a line above a few flags, or 0.
typedef struct {
    uint64_t *entries;
    uint32_t sets, ways;
} Sets;

Sets sets_new(uint64_t lines, uint32_t ways);
// The lines that have `value` under `mask` have been used unseen, or pushed out unseen: there is no telling.
void sets_make_stale(Sets *sets, uint64_t mask, uint64_t value);

// A line in L1. Most accesses end there, so it is found by a guess and stays in its place.
typedef struct {
    uint64_t line;
    uint64_t used_at;
    Counts *owner;       // of the access that brought it in
    uint32_t used_parts; // a bit for each of its LINE_PARTS
    bool is_changed;
} Resident;

enum { LINE_PARTS = 16, GUESSES = 1 << 13 };

typedef struct {
    const CacheGeometry *geometry;
    uint64_t clock;
    uint32_t sets, ways;
    Resident *residents;
    Sets own; // L2, where there are three levels
    Sets *shared;
    Sets tlb;
    uint16_t guesses[GUESSES]; // by core_guess(): where a line was last seen
} Core;

// The arguments must outlive it.
Core *core_new(const CacheGeometry *geometry, Sets *shared);
void core_free(Core *core);

static inline uint16_t *core_guess(Core *core, uint64_t line)
{
    return &core->guesses[(line ^ line >> 13) % GUESSES];
}

// NULL if L1 lacks it. Then `victim` gets the place that it would take.
Resident *core_search(Core *core, uint64_t line, Resident **victim);
// Brings it there from the first level that has it. `page` is to the TLB as a line is to a cache.
// `evictions` is a count that is kept here for an access that streams, and NULL for any other.
void core_fetch(Core *core, uint64_t line, uint64_t page, Resident *victim, uint32_t *evictions,
                Counts *counts);
// A write-back is counted when the line is changed, for the access that is its cause.
void core_change(Core *core, Resident *resident, Counts *counts);
