// The layouts of a unit's entries, from .debug_abbrev. A table is read no further than the codes asked for.
#pragma once

#include "symbols/dwarf/form.h"
#include "symbols/dwarf/section.h"

// The attributes that a profiler needs.
typedef enum {
    ATTRIBUTE_IGNORED,
    ATTRIBUTE_NAME,
    ATTRIBUTE_LINKAGE_NAME,
    ATTRIBUTE_ORIGIN, // the entry that this one completes: an abstract instance or a declaration
    ATTRIBUTE_LOW_PC,
    ATTRIBUTE_HIGH_PC,
    ATTRIBUTE_RANGES,
    ATTRIBUTE_DECL_FILE,
    ATTRIBUTE_DECL_LINE,
    ATTRIBUTE_CALL_FILE,
    ATTRIBUTE_CALL_LINE,
    ATTRIBUTE_LOCATION,
    ATTRIBUTE_ALL_CALLS,
    // Those of a unit's first entry:
    ATTRIBUTE_STMT_LIST,
    ATTRIBUTE_COMP_DIR,
    ATTRIBUTE_PRODUCER,
    ATTRIBUTE_LANGUAGE,
    ATTRIBUTE_STR_OFFSETS_BASE,
    ATTRIBUTE_ADDR_BASE,
    ATTRIBUTE_RANGES_BASE,
    ATTRIBUTE_DWO_NAME,
    ATTRIBUTE_DWO_ID,
    ATTRIBUTE_COUNT
} Attribute;

typedef struct {
    uint64_t constant; // of DW_FORM_implicit_const
    uint16_t form;
    int16_t size; // as from dwarf_form_size()
    Attribute attribute;
} Field;

typedef struct {
    uint32_t tag;
    bool has_children;
    uint32_t attributes; // a bit for each Attribute
    int32_t size;        // of all the fields; -1 if it varies
    uint32_t field_count;
    Field fields[];
} Abbreviation;

static inline bool abbreviation_has(const Abbreviation *abbreviation, Attribute attribute)
{
    return abbreviation->attributes >> attribute & 1;
}

typedef struct Abbreviations Abbreviations;

Abbreviations *abbreviations_new(DwarfSection *section, uint64_t offset, DwarfFormat format,
                                 DwarfContext *context);
void abbreviations_free(Abbreviations *table);

// NULL if the table has no such code.
const Abbreviation *abbreviations_find(Abbreviations *table, uint64_t code);
