// One ELF file's DWARF: its sections, and the units that have been asked for.
#pragma once

#include "symbols/dwarf/abbreviations.h"

typedef enum {
    SECTION_INFO,
    SECTION_ABBREV,
    SECTION_ADDR,
    SECTION_ARANGES,
    SECTION_CU_INDEX,
    SECTION_LINE,
    SECTION_LINE_STR,
    SECTION_RANGES,
    SECTION_RNGLISTS,
    SECTION_STR,
    SECTION_STR_OFFSETS,
    SECTION_COUNT
} SectionKind;

typedef struct DwarfUnit DwarfUnit;
typedef struct DwarfFile DwarfFile;

struct DwarfFile {
    DwarfContext *context;
    const ElfFile *elf;
    ElfFile *owned_elf;
    DwarfSection sections[SECTION_COUNT];
    uint64_t code_start; // linkers move the ranges of discarded code below this

    GHashTable *units;         // by offset
    GHashTable *abbreviations; // by offset and format
    GArray *unit_ends;         // of uint64_t, from the first unit to the last that has been needed
    bool shared_sought;
    DwarfFile *shared;
};

// The sections of a split file have names that end in ".dwo".
typedef enum { DWARF_WHOLE, DWARF_SPLIT } DwarfKind;

DwarfFile *dwarf_file_new(const ElfFile *elf, DwarfKind kind, DwarfContext *context);
// The same, but it takes `elf`. NULL if that is NULL.
DwarfFile *dwarf_file_adopt(ElfFile *elf, DwarfKind kind, DwarfContext *context);
void dwarf_file_free(DwarfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DwarfFile, dwarf_file_free)

// The file into which dwz moved what this one shares with others; NULL, with a problem, if it is missing.
DwarfFile *dwarf_file_shared(DwarfFile *file);

Abbreviations *dwarf_file_abbreviations(DwarfFile *file, uint64_t offset, DwarfFormat format);

// Where the unit that starts at `offset` ends; 0 if none can start there.
uint64_t dwarf_file_unit_end(DwarfFile *file, uint64_t offset);
// The unit that starts at `offset`, and the unit that holds it. NULL if there is none that can be read.
DwarfUnit *dwarf_file_unit_at(DwarfFile *file, uint64_t offset);
DwarfUnit *dwarf_file_unit_holding(DwarfFile *file, uint64_t offset);
