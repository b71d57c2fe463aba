// The heap as it was at some time, replayed from its log. Each reader has its own, as each has its own time.
#pragma once

#include "collect/objects/heap.h"

typedef struct Blocks Blocks;

typedef struct {
    uint64_t start, end; // of a small block, only the part around the address
    uint64_t caller;     // a return address; 0 if the place has changed hands since
    uint64_t event;      // for heap_stack_of(), or 0
    Id object;           // for the reader to keep here; a small block does not keep it
} Block;

Blocks *blocks_new(const HeapTable *table, Writer *writer);
void blocks_free(Blocks *blocks);

void blocks_advance(Blocks *blocks, uint64_t time_ns);

// Valid until the next call; NULL if no block is known there. Then the bounds, which lie around the address,
// are narrowed to where there is none either.
Block *blocks_find(Blocks *blocks, uint32_t pid, uint64_t address, uint64_t bounds[2]);
