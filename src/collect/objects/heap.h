// The heap blocks of a launched program, as the library in inject/heap/ tells of them.
#pragma once

#include "inject/heap/table.h"
#include "recording/writer.h"

typedef struct Heap Heap;

// NULL, with a note, if the memory that it shares is not to be had.
Heap *heap_new(Writer *writer);
// Writes what is still to come of stacks and lines, for the caller to flush. It can be read after that.
void heap_stop(Heap *heap);
void heap_free(Heap *heap);

// The library to preload into `program`; NULL, with a note, if that would not work.
const char *heap_library_for(Heap *heap, const char *program);

// For collect/objects/blocks.h. Any thread may call these.
const HeapTable *heap_table(const Heap *heap);
// The stack that came with the event of this number, or 0.
Id heap_stack_of(Heap *heap, uint64_t event);
