#include "symbols/dwarf/scopes.h"

#include "base/common.h"
#include "symbols/dwarf/function.h"
#include "symbols/dwarf/lines.h"
#include "symbols/dwarf/optimisation.h"
#include "symbols/dwarf/ranges.h"

#include <dwarf.h>

// Scopes are numbered from 1, in the order of their entries.
typedef struct {
    uint32_t offset;      // of its entry, in the unit
    uint32_t caller;      // the scope that it is inlined in; 0 if none
    uint32_t description; // its place in `descriptions` plus 1, once it has been hit
} Scope;

typedef struct {
    DwarfFunction function;
    const char *call_file;
    uint32_t call_line;
} Description;

struct Scopes {
    GArray *all;
    GArray *descriptions;
    RangeIndex ranges; // each value is a scope's number
    bool unoptimised;
};

static uint32_t add_scope(Scopes *scopes, DwarfWalk *walk, uint32_t caller)
{
    DwarfEntry entry;
    if (scopes->all->len == RANGE_INDEX_MAX || !dwarf_walk_read(walk, &entry))
        return 0;
    Scope scope = { (uint32_t)(walk->offset - walk->unit->offset), caller };
    g_array_append_val(scopes->all, scope);
    dwarf_ranges_add(walk->unit, &entry, scopes->all->len, &scopes->ranges);
    return scopes->all->len;
}

static Scopes *scopes_new(DwarfUnit *unit)
{
    Scopes *scopes = g_new0(Scopes, 1);
    scopes->all = g_array_new(FALSE, FALSE, sizeof(Scope));
    scopes->descriptions = g_array_new(FALSE, FALSE, sizeof(Description));
    OptimisationClues clues = { 0 };
    uint32_t scope_at_depth[DWARF_DEPTH_MAX + 1] = { 0 };
    for (DwarfWalk walk = dwarf_walk_begin(unit); dwarf_walk_next(&walk);) {
        const Abbreviation *abbreviation = walk.abbreviation;
        uint32_t scope = scope_at_depth[walk.depth];
        bool has_code = abbreviation_has(abbreviation, ATTRIBUTE_LOW_PC) ||
                        abbreviation_has(abbreviation, ATTRIBUTE_RANGES);
        if (abbreviation->tag == DW_TAG_subprogram)
            scope = has_code ? add_scope(scopes, &walk, 0) : 0;
        else if (abbreviation->tag == DW_TAG_inlined_subroutine && scope)
            scope = add_scope(scopes, &walk, scope);
        scope_at_depth[walk.depth + 1] = scope;
        optimisation_clues_add(&clues, &walk);
    }
    range_index_sort(&scopes->ranges);
    scopes->unoptimised = is_unoptimised(unit, &clues);
    return scopes;
}

void scopes_free(Scopes *scopes)
{
    if (!scopes)
        return;
    g_array_unref(scopes->all);
    g_array_unref(scopes->descriptions);
    range_index_clear(&scopes->ranges);
    g_free(scopes);
}

static Scope *scope_at(const Scopes *scopes, uint32_t number)
{
    return &g_array_index(scopes->all, Scope, number - 1);
}

static Description describe(DwarfUnit *unit, Scope *scope)
{
    GArray *descriptions = unit->scopes->descriptions;
    if (!scope->description) {
        uint64_t offset = unit->offset + scope->offset;
        Description description = { dwarf_function_at(unit, offset) };
        DwarfEntry entry;
        if (dwarf_entry_at(unit, offset, &entry) &&
            abbreviation_has(entry.abbreviation, ATTRIBUTE_CALL_FILE)) {
            description.call_file = dwarf_file_path(unit, entry.values[ATTRIBUTE_CALL_FILE].number);
            description.call_line = (uint32_t)dwarf_entry_value(&entry, ATTRIBUTE_CALL_LINE).number;
        }
        g_array_append_val(descriptions, description);
        scope->description = descriptions->len;
    }
    return g_array_index(descriptions, Description, scope->description - 1);
}

// A caller's range may start within its callee's, so the last to start need not be the innermost.
static uint32_t innermost_scope(const Scopes *scopes, uint64_t address)
{
    uint32_t innermost = 0;
    const Range *range = range_index_find(&scopes->ranges, address);
    for (int seen = 0; range && seen < DWARF_DEPTH_MAX; seen++) {
        innermost = MAX(innermost, range->value);
        range = range_index_find_next(&scopes->ranges, range, address);
    }
    return innermost;
}

void dwarf_find_scopes(DwarfUnit *unit, uint64_t address, const char *path, uint32_t line, SourcePlace *place)
{
    if (!unit->scopes)
        unit->scopes = scopes_new(unit);
    const Scopes *scopes = unit->scopes;
    uint32_t innermost = innermost_scope(scopes, address);
    size_t depth = 0;
    for (uint32_t number = innermost; number; number = scope_at(scopes, number)->caller)
        depth++;

    // Too long a chain loses its inner end, so that what is left is still true.
    place->level_count = 0;
    place->unoptimised = scopes->unoptimised;
    for (uint32_t number = innermost; number; number = scope_at(scopes, number)->caller, depth--) {
        Description found = describe(unit, scope_at(scopes, number));
        if (depth <= SOURCE_LEVELS_MAX)
            place->levels[place->level_count++] =
                (SourceLevel){ found.function.name, found.function.file, found.function.line, path, line };
        path = found.call_file;
        line = found.call_line;
    }
}
