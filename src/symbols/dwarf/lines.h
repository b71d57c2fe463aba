// A unit's table in .debug_line: its files, and the line of each address. Each part is read when first used.
#pragma once

#include "symbols/dwarf/unit.h"

void line_table_free(LineTable *table);

// The path of the file that entries of `unit` mean by `index`; NULL if there is none.
const char *dwarf_file_path(DwarfUnit *unit, uint64_t index);

// False if the table does not cover `address`. Code that the compiler ascribes to no line has line 0.
bool dwarf_find_line(DwarfUnit *unit, uint64_t address, const char **path, uint32_t *line);
