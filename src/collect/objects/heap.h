// The heap blocks of a launched program, as the library in inject/heap/ tells of them.
#pragma once

#include "recording/writer.h"

typedef struct Heap Heap;

Heap *heap_new(Writer *writer, GError **error);
// After all its readers. It writes what is still to come of lines, for the caller to flush.
void heap_free(Heap *heap);

// The library to preload into `program`; NULL, with a note, if that would not work.
const char *heap_library_for(Heap *heap, const char *program);
