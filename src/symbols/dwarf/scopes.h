// A unit's functions and inlined calls, indexed by address when the unit is first hit.
#pragma once

#include "symbols/debug_info.h"
#include "symbols/dwarf/unit.h"

void scopes_free(Scopes *scopes);

// Fills `place` with a level for each function at `address`, if any. `path` and `line` are the address's own.
void dwarf_find_scopes(DwarfUnit *unit, uint64_t address, const char *path, uint32_t line,
                       SourcePlace *place);
