// The names that a JIT compiler gives its code in /tmp/perf-PID.map, which grows while the process runs.
#pragma once

#include "symbols/file_view.h"
#include "symbols/symbol.h"

#include <stdbool.h>

typedef struct JitMap JitMap;

// The map of the process behind `view`. The file need not exist yet. It counts only if the process's user
// or root owns it.
JitMap *jit_map_new(FileView *view);
void jit_map_free(JitMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JitMap, jit_map_free)

// Reads the lines added since the last call; true if there were any. Cheap when there are none.
bool jit_map_refresh(JitMap *map);

// Where lines overlap, the later one wins. The name lives until the next refresh.
bool jit_map_find(JitMap *map, uint64_t address, Symbol *symbol);
