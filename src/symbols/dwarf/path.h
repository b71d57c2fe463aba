// One spelling for each source file, whichever folder a unit reached it from. Two would split its lines'
// time.
#pragma once

#include "symbols/dwarf/context.h"

// `name` in `folder` in `base`, without "." and "..". The first two may be NULL, and an absolute part starts
// the path anew. It lives as long as the context.
const char *dwarf_path_join(DwarfContext *context, const char *base, const char *folder, const char *name);
