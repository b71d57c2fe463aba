// The addresses of an entry's code: one range, or a list in .debug_ranges or .debug_rnglists.
#pragma once

#include "symbols/dwarf/entry.h"

// Adds each range to `index` with `value`, but for those of code that the linker discarded.
void dwarf_ranges_add(DwarfUnit *unit, const DwarfEntry *entry, uint32_t value, RangeIndex *index);
