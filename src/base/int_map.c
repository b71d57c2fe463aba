#include "base/int_map.h"

enum { FIRST_CAPACITY = 16 };

static void grow(IntMap *map)
{
    size_t capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY;
    IntMap larger = { .slots = g_new0(IntMapSlot, capacity), .capacity = capacity, .count = map->count };
    INT_MAP_FOR_EACH(slot, map)
        *int_map_slot(&larger, slot->key) = *slot;
    g_free(map->slots);
    *map = larger;
}

static IntMapSlot *claim_slot(IntMap *map, uint64_t key)
{
    if (map->count * 4 >= map->capacity * 3)
        grow(map);
    IntMapSlot *slot = int_map_slot(map, key);
    map->count += !slot->value;
    slot->key = key;
    return slot;
}

void int_map_set(IntMap *map, uint64_t key, uint64_t value)
{
    g_assert(value);
    claim_slot(map, key)->value = value;
}

void int_map_add(IntMap *map, uint64_t key, uint64_t amount)
{
    if (!amount)
        return;
    IntMapSlot *slot = claim_slot(map, key);
    // A sum that wrapped to 0 would free the slot.
    if (__builtin_add_overflow(slot->value, amount, &slot->value))
        slot->value = UINT64_MAX;
}

void *int_map_element(IntMap *map, uint64_t key, GArray *array, const void *blank)
{
    uint64_t number = int_map_get(map, key);
    if (!number)
        int_map_set(map, key, number = g_array_append_vals(array, blank, 1)->len);
    return array->data + (number - 1) * g_array_get_element_size(array);
}

void int_map_clear(IntMap *map)
{
    g_free(map->slots);
    *map = (IntMap){ 0 };
}
