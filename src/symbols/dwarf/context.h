// What all the DWARF files of one binary share: strings, the first problem met, and a budget of work.
//
// Many entries can point at one large table, so a small file could ask for endless time and memory. Whatever
// parses such a table pays from a budget that is in proportion to the size of the files.
#pragma once

#include "base/courtesy.h"
#include "symbols/elf_file.h"

typedef struct {
    const char *binary_path;
    FileView *view; // where the binary is; may be NULL
    GStringChunk *strings;
    GHashTable *plain_paths; // by their spellings with "..", for path.c
    char *problem;
    uint64_t budget;    // roughly in bytes
    Courtesy *courtesy; // for the long work of unpacking; may be NULL
} DwarfContext;

void dwarf_context_init(DwarfContext *context, const ElfFile *binary);
void dwarf_context_clear(DwarfContext *context);

// A copy that lives as long as the context. Text in a file may change while it is read, so copy it first.
const char *dwarf_context_keep(DwarfContext *context, const char *text);

// Each keeps only the first problem, and returns false.
bool dwarf_context_complain(DwarfContext *context, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool dwarf_context_damaged(DwarfContext *context);

// Adds to the budget for a section of `size` bytes.
void dwarf_context_allow(DwarfContext *context, uint64_t size);
// False, with a problem, once the budget is spent.
bool dwarf_context_spend(DwarfContext *context, uint64_t cost);
