// Atomic accesses that order no more than they say.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define LOAD(place) atomic_load_explicit(&(place), memory_order_relaxed)
#define ACQUIRE(place) atomic_load_explicit(&(place), memory_order_acquire)
#define STORE(place, value) atomic_store_explicit(&(place), value, memory_order_relaxed)
#define RELEASE(place, value) atomic_store_explicit(&(place), value, memory_order_release)

static inline void raise_to(_Atomic uint32_t *place, uint32_t least)
{
    for (uint32_t known = *place; known < least && !atomic_compare_exchange_weak(place, &known, least);) {
    }
}
