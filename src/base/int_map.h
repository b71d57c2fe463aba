// A hash map from 64-bit keys to non-zero 64-bit values, for the look-ups that every sample makes.
//
// GHashTable would allocate each key and call through two pointers. A zeroed IntMap is an empty one.
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t key;
    uint64_t value; // 0 in a free slot
} IntMapSlot;

typedef struct {
    IntMapSlot *slots;
    size_t capacity; // a power of two, or 0
    size_t count;
} IntMap;

static inline uint64_t int_map_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

// The slot that holds `key`, or the free one where it belongs. The map must have slots.
static inline IntMapSlot *int_map_slot(const IntMap *map, uint64_t key)
{
    uint64_t hash = (key ^ key >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    for (size_t index = hash >> 32;; index++) {
        IntMapSlot *slot = &map->slots[index & (map->capacity - 1)];
        if (slot->key == key || !slot->value)
            return slot;
    }
}

// 0 if `key` is absent.
static inline uint64_t int_map_get(const IntMap *map, uint64_t key)
{
    return map->capacity ? int_map_slot(map, key)->value : 0;
}

// `value` must not be 0.
void int_map_set(IntMap *map, uint64_t key, uint64_t value);
// Adds to the value of `key`, which starts from 0.
void int_map_add(IntMap *map, uint64_t key, uint64_t amount);
// For a map to 1 more than an index of `array`: the element of `key`. If it has none, `blank` is appended.
void *int_map_element(IntMap *map, uint64_t key, GArray *array, const void *blank);
// Frees the slots and leaves the map empty.
void int_map_clear(IntMap *map);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(IntMap, int_map_clear)

// `slot` points at each entry in turn, in no useful order.
#define INT_MAP_FOR_EACH(slot, map)                                                                    \
    for (const IntMapSlot *slot = (map)->slots; slot && slot < (map)->slots + (map)->capacity; slot++) \
        if (slot->value)
