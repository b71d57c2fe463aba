// Which unit describes an address: by .debug_aranges, or else by the ranges of every unit that it leaves out.
#pragma once

#include "symbols/dwarf/unit.h"

typedef struct Coverage Coverage;

Coverage *coverage_new(DwarfFile *file);
void coverage_free(Coverage *coverage);

// NULL if no unit claims `address`.
DwarfUnit *coverage_find(Coverage *coverage, uint64_t address);
