#include "collect/cache_model/hierarchy.h"

enum { TLB_WAYS = 8 };
enum { IS_CHANGED = 1, IS_STALE = 2, FLAG_BITS = 2 };

Sets sets_new(uint64_t lines, uint32_t ways)
{
    uint32_t sets = (uint32_t)(lines / ways);
    return (Sets){ g_new0(uint64_t, (size_t)sets * ways), sets, ways };
}

static inline size_t set_of(uint64_t line, uint32_t sets)
{
    return sets & (sets - 1) ? (uint32_t)line % sets : line & (sets - 1);
}

static inline uint64_t *sets_find(const Sets *sets, uint64_t line)
{
    return sets->entries + set_of(line, sets->sets) * sets->ways;
}

void sets_make_stale(Sets *sets, uint64_t mask, uint64_t value)
{
    for (size_t i = 0; i < (size_t)sets->sets * sets->ways; i++)
        sets->entries[i] |= (sets->entries[i] >> FLAG_BITS & mask) == value ? IS_STALE : 0;
}

typedef enum { HIT, HIT_STALE, MISS_WITH_ROOM, MISS } Outcome;

// Puts the line first in its set.
static inline Outcome sets_use(Sets *sets, uint64_t line)
{
    uint64_t *set = sets_find(sets, line), moved = line << FLAG_BITS;
    for (uint32_t way = 0, ways = sets->ways; way < ways; way++) {
        uint64_t entry = set[way];
        set[way] = moved;
        if (entry >> FLAG_BITS == line) {
            set[0] |= entry & IS_CHANGED;
            return entry & IS_STALE ? HIT_STALE : HIT;
        }
        moved = entry;
    }
    return moved ? MISS : MISS_WITH_ROOM;
}

// False if it had been changed already.
static bool sets_change(Sets *sets, uint64_t line)
{
    uint64_t *set = sets_find(sets, line);
    for (uint32_t way = 0; way < sets->ways; way++) {
        if (set[way] >> FLAG_BITS != line)
            continue;
        bool was_clean = !(set[way] & IS_CHANGED);
        set[way] |= IS_CHANGED;
        return was_clean;
    }
    return true;
}

Core *core_new(const CacheGeometry *geometry, Sets *shared)
{
    const CacheShape *levels = geometry->levels;
    Core *core = g_new0(Core, 1);
    core->geometry = geometry;
    core->ways = levels[0].ways;
    core->sets = (uint32_t)(levels[0].bytes / geometry->line_bytes / core->ways);
    core->residents = g_new0(Resident, (size_t)core->sets * core->ways);
    if (geometry->level_count == CACHE_LEVELS_MAX)
        core->own = sets_new(levels[1].bytes / geometry->line_bytes, levels[1].ways);
    core->shared = shared;
    core->tlb = sets_new(geometry->tlb_entries, TLB_WAYS);
    return core;
}

void core_free(Core *core)
{
    g_free(core->tlb.entries);
    g_free(core->own.entries);
    g_free(core->residents);
    g_free(core);
}

Resident *core_search(Core *core, uint64_t line, Resident **victim)
{
    enum { WAY_BITS = 8 };
    Resident *set = core->residents + set_of(line, core->sets) * core->ways;
    uint64_t oldest = UINT64_MAX;
    for (uint32_t way = 0, ways = core->ways; way < ways; way++) {
        if (set[way].line == line) {
            *core_guess(core, line) = (uint16_t)(set + way - core->residents);
            return set + way;
        }
        // With the way in the same word, the search needs no branch that would be mispredicted.
        oldest = MIN(oldest, set[way].used_at << WAY_BITS | way);
    }
    *victim = set + oldest % (1 << WAY_BITS);
    return NULL;
}

// Under random accesses, stale lines hit as often as the true ones would. But a stream that does not fit has
// pushed out all that it left there, so it misses a stale line for each eviction that it was seen to cause.
static Outcome use_shared(Sets *shared, uint64_t line, uint32_t *evictions)
{
    Outcome outcome = sets_use(shared, line);
    if (evictions && outcome == MISS)
        *evictions += *evictions < shared->sets * shared->ways;
    if (!evictions || outcome != HIT_STALE || !*evictions)
        return outcome;
    --*evictions;
    *sets_find(shared, line) = line << FLAG_BITS;
    return MISS;
}

// The TLB reaches far beyond L1, so only a miss there needs to ask it.
void core_fetch(Core *core, uint64_t line, uint64_t page, Resident *victim, uint32_t *evictions,
                Counts *counts)
{
    if (victim->owner)
        victim->owner->of[COUNT_UNUSED_BYTES] +=
            (uint64_t)(LINE_PARTS - __builtin_popcount(victim->used_parts)) * core->geometry->line_bytes /
            LINE_PARTS;
    *victim = (Resident){ line, .owner = counts };
    *core_guess(core, line) = (uint16_t)(victim - core->residents);

    counts->of[COUNT_TLB_MISSES] += sets_use(&core->tlb, page) != HIT;
    uint64_t *misses = &counts->of[COUNT_MISSES];
    ++*misses++;
    if (core->own.entries) {
        if (sets_use(&core->own, line) == HIT)
            return;
        ++*misses++;
    }
    Outcome outcome = use_shared(core->shared, line, evictions);
    *misses += outcome >= MISS_WITH_ROOM;
    counts->of[COUNT_ROOMY_MISSES] += outcome == MISS_WITH_ROOM;
}

void core_change(Core *core, Resident *resident, Counts *counts)
{
    resident->is_changed = true;
    uint64_t *written_back = &counts->of[COUNT_WRITTEN_BACK];
    ++*written_back++;
    if (core->own.entries) {
        if (!sets_change(&core->own, resident->line))
            return;
        ++*written_back++;
    }
    if (!sets_change(core->shared, resident->line))
        return;
    ++*written_back;
    counts->of[COUNT_ROOMY_WRITTEN_BACK] += !sets_find(core->shared, resident->line)[core->shared->ways - 1];
}
