// The entries of a unit, one at a time or as a walk over their tree.
#pragma once

#include "symbols/dwarf/unit.h"

enum { DWARF_DEPTH_MAX = 1024 };

typedef struct {
    const Abbreviation *abbreviation;
    DwarfValue values[ATTRIBUTE_COUNT]; // only those that the abbreviation has are set
} DwarfEntry;

static inline DwarfValue dwarf_entry_value(const DwarfEntry *entry, Attribute attribute)
{
    return abbreviation_has(entry->abbreviation, attribute) ? entry->values[attribute] : (DwarfValue){ 0 };
}

// `offset` counts from the start of the section. False if the unit has no entry there.
bool dwarf_entry_at(DwarfUnit *unit, uint64_t offset, DwarfEntry *entry);

typedef struct {
    DwarfUnit *unit;
    Cursor rest;
    // Of the current entry:
    const Abbreviation *abbreviation;
    uint64_t offset;
    uint32_t depth; // 0 for the unit's first entry, and below DWARF_DEPTH_MAX
    bool was_read;
} DwarfWalk;

DwarfWalk dwarf_walk_begin(DwarfUnit *unit);
// Goes to the next entry, parents before children. False at the end, and with a problem at any damage.
bool dwarf_walk_next(DwarfWalk *walk);
// The current entry's values, at most once. Entries that are not read cost less.
bool dwarf_walk_read(DwarfWalk *walk, DwarfEntry *entry);
