// A unit of .debug_info: what its header and first entry say, and the meaning that gives to values in it.
#pragma once

#include "symbols/dwarf/file.h"
#include "symbols/range_index.h"

typedef struct LineTable LineTable;
typedef struct Scopes Scopes;

// What ties the unit in a .dwo or .dwp file to its skeleton in the binary.
typedef struct {
    DwarfUnit *skeleton;
    uint64_t starts[SECTION_COUNT]; // of the unit's share of each section
} SplitLink;

struct DwarfUnit {
    DwarfFile *file;
    DwarfUnit *home; // which has its addresses and lines: its skeleton, or else itself
    uint64_t offset;
    uint64_t first_entry;
    uint64_t end;
    DwarfFormat format;
    Abbreviations *abbreviations;

    uint64_t base_address;
    uint64_t addr_base;
    uint64_t ranges_base;
    uint64_t str_offsets_base;
    uint64_t language;
    uint64_t dwo_id;
    DwarfValue stmt_list;
    DwarfValue comp_dir;
    DwarfValue producer;
    DwarfValue dwo_name;

    // Each is made when it is first needed, by the file that is named.
    LineTable *lines;       // lines.c
    Scopes *scopes;         // scopes.c
    RangeIndex *containers; // function.c
    bool split_sought;      // split.c
    DwarfUnit *split;
    DwarfFile *dwo_file;
};

// `link` is NULL but for a split unit. NULL, with a problem, if the unit cannot be read.
DwarfUnit *dwarf_unit_new(DwarfFile *file, uint64_t offset, const SplitLink *link);
void dwarf_unit_free(DwarfUnit *unit);

// A copy that lives as long as the context; NULL if the value is no string, or an empty one.
const char *dwarf_unit_string(DwarfUnit *unit, DwarfValue value);
// False if the value is no address.
bool dwarf_unit_address(DwarfUnit *unit, DwarfValue value, uint64_t *address);
// The unit of the entry that a value refers to, and its `offset` in that unit's file; or NULL.
DwarfUnit *dwarf_unit_follow(DwarfUnit *unit, DwarfValue value, uint64_t *offset);

// False where a linker has marked the address of code that it discarded: with 0, 1, -1 or -2.
static inline bool dwarf_unit_is_live(const DwarfUnit *unit, uint64_t address)
{
    uint64_t highest = unit->format.address_size == 8 ? UINT64_MAX : UINT32_MAX;
    return address >= unit->home->file->code_start && address < highest - 1;
}
