#include "inject/translator/cache.h"

#include <sys/mman.h>

enum { ARENAS_MAX = 64, ENTRIES_MIN = 1 << 12, EXITS_PER_BLOCK = 3 };

// A program with little code is spared the clearing of a huge page, and one with much the misses in the TLB.
enum { SMALL_PAGES_BYTES = 256 << 10 };

Cache cache = { .listing = 1 };

static Arena arenas[ARENAS_MAX];
static _Atomic size_t arena_count;

static struct {
    Entry *slots;
    size_t capacity, count;
} entries;

static Entry *slot_of(uint64_t key)
{
    for (size_t index = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;; index++) {
        Entry *slot = &entries.slots[index & (entries.capacity - 1)];
        if (slot->key == key || !slot->key)
            return slot;
    }
}

static uint64_t key_of(uint64_t pc, bool is_traced)
{
    return pc << 1 | is_traced;
}

Entry *cache_find(const Mapping *mapping, uint64_t pc, bool is_traced)
{
    Entry *slot = entries.slots ? slot_of(key_of(pc, is_traced)) : NULL;
    return slot && slot->key && slot->mapping == mapping->number ? slot : NULL;
}

Entry *cache_add(const Mapping *mapping, uint64_t pc, bool is_traced, uint8_t *code)
{
    Entry *slot = slot_of(key_of(pc, is_traced));
    entries.count += !slot->key;
    if (!slot->key || slot->mapping != mapping->number)
        *slot = (Entry){ key_of(pc, is_traced), code, .mapping = mapping->number };
    return slot;
}

static bool reserve_entries(size_t more)
{
    size_t old_capacity = entries.capacity, capacity = old_capacity ? old_capacity : ENTRIES_MIN;
    while (4 * (entries.count + more) > 3 * capacity)
        capacity *= 4;
    Entry *old = entries.slots, *slots = capacity == old_capacity ? old : raw_map(capacity * sizeof *old);
    if (!slots || slots == old)
        return slots;
    RAW(madvise, slots, capacity * sizeof *old, MADV_HUGEPAGE);
    entries.slots = slots;
    entries.capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].key)
            *slot_of(old[i].key) = old[i];
    if (old)
        RAW(munmap, old, old_capacity * sizeof *old);
    return true;
}

static bool is_near(uint64_t start, uint64_t pc)
{
    return (start > pc ? start + ARENA_BYTES - pc : pc - start) <= ARENA_REACH;
}

static uint8_t *map_arena(uint64_t hint, uint64_t pc)
{
    long start = RAW(mmap, hint, ARENA_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (start >= 0 && is_near((uint64_t)start, pc)) {
        RAW(madvise, start + SMALL_PAGES_BYTES, ARENA_BYTES - SMALL_PAGES_BYTES, MADV_HUGEPAGE);
        return (uint8_t *)start;
    }
    if (start >= 0)
        RAW(munmap, start, ARENA_BYTES);
    return NULL;
}

// An executable's heap grows upwards from it, so the arena goes below it or else as far above as it can.
static uint8_t *place_arena(uint64_t pc)
{
    uint8_t *start = map_arena(0, pc);
    uint64_t base = pc - pc % ARENA_BYTES, steps = ARENA_REACH == UINT64_MAX ? 0 : ARENA_REACH / ARENA_BYTES;
    for (uint64_t i = 2; !start && i < steps && i * ARENA_BYTES < base; i++)
        start = map_arena(base - i * ARENA_BYTES, pc);
    for (uint64_t i = steps; !start && i-- > 1;)
        start = map_arena(base + i * ARENA_BYTES, pc);
    return start;
}

static Arena *arena_for(uint64_t pc, size_t code_bytes)
{
    for (Arena *arena = arenas + arena_count; arena-- > arenas;)
        if (is_near((uint64_t)arena->start, pc) && arena->next + code_bytes <= arena->start + ARENA_BYTES)
            return arena;
    uint8_t *start = arena_count < ARENAS_MAX ? place_arena(pc) : NULL;
    if (!start)
        return NULL;
    arenas[arena_count] = (Arena){ start, start };
    return &arenas[arena_count++];
}

Arena *cache_reserve(uint64_t pc, size_t blocks, size_t code_bytes)
{
    Arena *arena = arena_for(pc, code_bytes);
    return arena && reserve_entries(blocks) && vector_reserve(&arena->units, 1, sizeof(Unit *)) &&
                   vector_reserve(&cache.units, 1, sizeof(Unit *)) &&
                   vector_reserve(&cache.exits, blocks * EXITS_PER_BLOCK, sizeof(Exit))
               ? arena
               : NULL;
}

void cache_keep(Arena *arena, const Unit *unit)
{
    ((const Unit **)arena->units.items)[arena->units.count++] = unit;
    ((const Unit **)cache.units.items)[cache.units.count++] = unit;
    arena->next += unit->code_size;
    cache.counter_count += unit->block_count;
    cache.operand_count += unit->operand_count;
}

void cache_link(const Exit *exit, const Entry *entry)
{
    if (exit->mapping == entry->mapping) {
        if (!backend_link(exit->sites[0], entry->code) && exit->sites[1])
            backend_link(exit->sites[1], entry->code);
    } else if (vector_reserve(&cache.crossings, 1, sizeof *exit) &&
               backend_link(exit->sites[0], entry->code)) {
        ((Exit *)cache.crossings.items)[cache.crossings.count++] = *exit;
    }
}

void cache_cut_ways(void)
{
    while (cache.crossings.count) {
        const Exit *exit = (const Exit *)cache.crossings.items + --cache.crossings.count;
        backend_link(exit->sites[0], exit->code);
    }
    backend_unlist_all();
    cache.listing++;
}

static const Arena *arena_at(uint64_t address)
{
    for (size_t i = 0; i < arena_count; i++)
        if (address - (uint64_t)arenas[i].start < ARENA_BYTES)
            return &arenas[i];
    return NULL;
}

bool cache_holds(uint64_t address)
{
    return arena_at(address);
}

const Unit *cache_unit_at(uint64_t address)
{
    const Vector *list = &arena_at(address)->units;
    const Unit *const *units = list->items;
    size_t low = 0;
    for (size_t high = list->count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(units[middle]->code <= address ? &low : &high) = middle;
    }
    return units[low];
}

uint64_t exit_code(uint64_t exit)
{
    lock();
    uint64_t code = (uint64_t)((const Exit *)cache.exits.items)[exit - 1].code;
    unlock();
    return code;
}
