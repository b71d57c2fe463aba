// The functions, or the variables, of one ELF symbol table. Names are read only for the addresses that are
// looked up.
#pragma once

#include "symbols/elf_file.h"
#include "symbols/symbol.h"

typedef struct SymbolTable SymbolTable;

typedef enum { SYMBOLS_OF_CODE, SYMBOLS_OF_DATA, SYMBOL_CLASS_COUNT } SymbolClass;

// Of the file's SHT_SYMTAB or SHT_DYNSYM section; empty if there is no such section, or no file.
SymbolTable *symbol_table_new(const ElfFile *file, uint32_t type, SymbolClass class);
void symbol_table_free(SymbolTable *table);

// The symbol whose size says that it holds `address`, under the alias that users know best. The name is
// as stored, and may end in a version.
bool symbol_table_find(const SymbolTable *table, uint64_t address, Symbol *symbol);

// The symbol without a size, as assembly leaves them, that comes last before `address`. It reaches to the
// next symbol or the end of its section.
bool symbol_table_find_label(const SymbolTable *table, uint64_t address, Symbol *symbol);

// The name of any entry of a symbol section, or "".
const char *symbol_section_name_at(const ElfFile *file, const ElfSection *symbols, uint32_t index);
