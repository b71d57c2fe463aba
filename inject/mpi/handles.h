// A hash table from MPI's handles, which are never 0, to values of one size. A zeroed one is empty.
#pragma once

#include "inject/mpi/abi.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    char *slots; // each starts with its uint64_t handle
    size_t capacity, count;
    SpinLock lock;
} Handles;

static inline void handles_lock(Handles *handles)
{
    if (abi.has_threads)
        spin_lock(&handles->lock);
}

static inline void handles_unlock(Handles *handles)
{
    spin_unlock(&handles->lock);
}

static inline uint64_t *handles_slot(const Handles *handles, size_t at, size_t slot_bytes)
{
    return (uint64_t *)(handles->slots + (at & (handles->capacity - 1)) * slot_bytes);
}

// The handle's slot, or the free one where it belongs.
static inline uint64_t *handles_probe(const Handles *handles, uint64_t handle, size_t slot_bytes)
{
    for (size_t at = hash_mix(0, handle);; at++) {
        uint64_t *slot = handles_slot(handles, at, slot_bytes);
        if (*slot == handle || !*slot)
            return slot;
    }
}

// A slot is good until the table next changes. NULL if there is none.
static inline void *handles_find(const Handles *handles, uint64_t handle, size_t slot_bytes)
{
    uint64_t *slot = handles->count ? handles_probe(handles, handle, slot_bytes) : NULL;
    return slot && *slot ? slot : NULL;
}

static inline bool handles_grow(Handles *handles, size_t slot_bytes)
{
    Handles grown = { .capacity = handles->capacity ? 2 * handles->capacity : 64 };
    if (!(grown.slots = calloc(grown.capacity, slot_bytes)))
        return false;
    for (size_t at = 0; at < handles->capacity; at++) {
        const uint64_t *slot = handles_slot(handles, at, slot_bytes);
        if (*slot)
            memcpy(handles_probe(&grown, *slot, slot_bytes), slot, slot_bytes);
    }
    free(handles->slots);
    handles->slots = grown.slots;
    handles->capacity = grown.capacity;
    return true;
}

// The slot for the caller to fill, be it new or not. NULL if there is no memory.
static inline void *handles_put(Handles *handles, uint64_t handle, size_t slot_bytes)
{
    if (UNLIKELY(handles->count >= handles->capacity / 4) && !handles_grow(handles, slot_bytes))
        return NULL;
    uint64_t *slot = handles_probe(handles, handle, slot_bytes);
    handles->count += !*slot;
    *slot = handle;
    return slot;
}

// Those after it that had been pushed past it move back.
static inline void handles_remove(Handles *handles, void *slot, size_t slot_bytes)
{
    size_t gap = (size_t)((char *)slot - handles->slots) / slot_bytes, mask = handles->capacity - 1;
    const uint64_t *next;
    for (size_t at = gap + 1; *(next = handles_slot(handles, at, slot_bytes)); at++) {
        if (((at - hash_mix(0, *next)) & mask) >= at - gap) {
            __builtin_memcpy(handles_slot(handles, gap, slot_bytes), next, slot_bytes);
            gap = at;
        }
    }
    *handles_slot(handles, gap, slot_bytes) = 0;
    handles->count--;
}
