#include "collect/cache_model/hierarchy.h"

enum { TLB_WAYS = 8 };

Sets sets_new(uint64_t lines, uint32_t ways)
{
    uint32_t sets = (uint32_t)(lines / ways);
    return (Sets){ g_new0(uint64_t, (size_t)sets * ways), sets, ways };
}

static inline size_t set_of(uint64_t line, uint32_t sets)
{
    return sets & (sets - 1) ? (uint32_t)line % sets : line & (sets - 1);
}

// Puts the line first in its set. False if it was not there.
static inline bool sets_use(Sets *sets, uint64_t line)
{
    uint64_t *set = sets->entries + set_of(line, sets->sets) * sets->ways, moved = line << 1;
    for (uint32_t way = 0, ways = sets->ways; way < ways; way++) {
        uint64_t entry = set[way];
        set[way] = moved;
        if (entry >> 1 == line) {
            set[0] = entry;
            return true;
        }
        moved = entry;
    }
    return false;
}

// False if it had been changed already.
static bool sets_change(Sets *sets, uint64_t line)
{
    uint64_t *set = sets->entries + set_of(line, sets->sets) * sets->ways;
    for (uint32_t way = 0; way < sets->ways; way++) {
        if (set[way] >> 1 != line)
            continue;
        bool was_clean = !(set[way] & 1);
        set[way] |= 1;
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

// The TLB reaches far beyond L1, so only a miss there needs to ask it.
void core_fetch(Core *core, uint64_t line, uint64_t page, Resident *victim, Counts *counts)
{
    if (victim->owner)
        victim->owner->of[COUNT_UNUSED_BYTES] +=
            (uint64_t)(LINE_PARTS - __builtin_popcount(victim->used_parts)) * core->geometry->line_bytes /
            LINE_PARTS;
    *victim = (Resident){ line, .owner = counts };
    *core_guess(core, line) = (uint16_t)(victim - core->residents);

    counts->of[COUNT_TLB_MISSES] += !sets_use(&core->tlb, page);
    uint64_t *misses = &counts->of[COUNT_MISSES];
    ++*misses++;
    if (core->own.entries) {
        if (sets_use(&core->own, line))
            return;
        ++*misses++;
    }
    *misses += !sets_use(core->shared, line);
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
    *written_back += sets_change(core->shared, resident->line);
}
