// Memory and a lock without the C library, whose own code may be what has just been interrupted.
#pragma once

#include "inject/raw.h"

#include <time.h>

// Each is NULL if there is no memory.
void *memory_map(size_t bytes);
// It is never freed. The lock must be held.
void *memory_keep(size_t bytes);

typedef struct {
    void *items;
    size_t count;
    size_t room_bytes;
} Vector;

// Makes room for so many more items, which may move the rest.
bool vector_reserve(Vector *vector, size_t more, size_t item_bytes);

void memory_copy(void *to, const void *from, size_t bytes);

// Whether the program's pointer can be followed. It must be to at most a page.
bool memory_is_readable(uint64_t address, size_t bytes);

// Guards all that threads share. It is only held with every signal blocked.
void lock(void);
void unlock(void);

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = { 0 };
    RAW(clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
