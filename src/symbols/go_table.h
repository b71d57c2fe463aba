// The function table that Go's runtime needs, and that stripping therefore leaves: Go 1.16 and later.
#pragma once

#include "symbols/elf_file.h"
#include "symbols/symbol.h"

bool go_table_find(const ElfFile *file, uint64_t address, Symbol *symbol);
