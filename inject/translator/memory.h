// Memory and a lock without the C library, whose own code may be what has just been interrupted.
#pragma once

#include "inject/raw.h"

// It is never freed, and is NULL if there is no memory. The lock must be held.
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
