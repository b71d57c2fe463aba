#include "symbols/dwarf/entry.h"

#include <dwarf.h>

enum { USUAL_SIZE_MAX = 512 };

static void read_values(Cursor *bytes, DwarfFormat format, DwarfEntry *entry)
{
    const Abbreviation *abbreviation = entry->abbreviation;
    for (uint32_t i = 0; i < abbreviation->field_count; i++) {
        const Field *field = &abbreviation->fields[i];
        DwarfValue *value = &entry->values[field->attribute];
        if (field->form == DW_FORM_implicit_const)
            *value = (DwarfValue){ field->form, field->constant };
        else if (field->size >= 0 && field->attribute == ATTRIBUTE_IGNORED)
            cursor_take(bytes, (uint64_t)field->size);
        else
            *value = dwarf_form_read(bytes, field->form, format);
    }
}

static void skip_values(Cursor *bytes, DwarfFormat format, const Abbreviation *abbreviation)
{
    if (abbreviation->size >= 0) {
        cursor_take(bytes, (uint64_t)abbreviation->size);
        return;
    }
    for (uint32_t i = 0; i < abbreviation->field_count; i++) {
        const Field *field = &abbreviation->fields[i];
        if (field->size >= 0)
            cursor_take(bytes, (uint64_t)field->size);
        else
            dwarf_form_read(bytes, field->form, format);
    }
}

static bool read_within(DwarfUnit *unit, uint64_t offset, uint64_t size, DwarfEntry *entry)
{
    Cursor bytes = dwarf_section_read(&unit->file->sections[SECTION_INFO], offset, size);
    uint64_t code = cursor_varint(&bytes);
    entry->abbreviation = code ? abbreviations_find(unit->abbreviations, code) : NULL;
    if (entry->abbreviation)
        read_values(&bytes, unit->format, entry);
    return entry->abbreviation && !bytes.failed;
}

bool dwarf_entry_at(DwarfUnit *unit, uint64_t offset, DwarfEntry *entry)
{
    if (offset < unit->first_entry || offset >= unit->end)
        return false;
    // An entry does not state its size, and the rest of its unit may need unpacking.
    uint64_t left = unit->end - offset;
    for (uint64_t size = USUAL_SIZE_MAX; !read_within(unit, offset, MIN(size, left), entry); size *= 16)
        if (size >= left || size > ELF_NAME_MAX || !dwarf_context_spend(unit->file->context, size))
            return dwarf_context_damaged(unit->file->context);
    return true;
}

DwarfWalk dwarf_walk_begin(DwarfUnit *unit)
{
    DwarfWalk walk = { .unit = unit };
    uint64_t size = unit->end - unit->first_entry;
    if (dwarf_context_spend(unit->file->context, size))
        walk.rest = dwarf_section_read(&unit->file->sections[SECTION_INFO], unit->first_entry, size);
    return walk;
}

bool dwarf_walk_next(DwarfWalk *walk)
{
    DwarfUnit *unit = walk->unit;
    if (walk->abbreviation) {
        if (!walk->was_read)
            skip_values(&walk->rest, unit->format, walk->abbreviation);
        walk->depth += walk->abbreviation->has_children;
    }
    if (walk->depth == DWARF_DEPTH_MAX)
        return dwarf_context_complain(unit->file->context,
                                      "The debug information of %s nests over %d levels deep, so some "
                                      "inlined functions are missing.",
                                      unit->file->context->binary_path, DWARF_DEPTH_MAX);
    while (cursor_left(&walk->rest) && (walk->depth || !walk->abbreviation)) {
        walk->offset = unit->end - cursor_left(&walk->rest);
        uint64_t code = cursor_varint(&walk->rest);
        if (code) {
            walk->abbreviation = abbreviations_find(unit->abbreviations, code);
            walk->was_read = false;
            return walk->abbreviation || dwarf_context_damaged(unit->file->context);
        }
        walk->depth -= walk->depth > 0;
    }
    return walk->rest.failed && dwarf_context_damaged(unit->file->context);
}

bool dwarf_walk_read(DwarfWalk *walk, DwarfEntry *entry)
{
    entry->abbreviation = walk->abbreviation;
    read_values(&walk->rest, walk->unit->format, entry);
    walk->was_read = true;
    return !walk->rest.failed;
}
