#include "symbols/dwarf/unit.h"

#include "base/common.h"
#include "symbols/dwarf/entry.h"
#include "symbols/dwarf/lines.h"
#include "symbols/dwarf/scopes.h"

#include <dwarf.h>

enum { HEADER_SIZE_MAX = 40 };

static bool read_header(DwarfUnit *unit, uint64_t abbreviations_start)
{
    DwarfFormat *format = &unit->format;
    Cursor header = dwarf_section_read(&unit->file->sections[SECTION_INFO], unit->offset, HEADER_SIZE_MAX);
    size_t size = cursor_left(&header);
    dwarf_read_length(&header, &format->offset_size);
    uint16_t version = cursor_u16(&header);
    uint8_t type = version >= 5 ? cursor_u8(&header) : DW_UT_compile;
    if (version >= 5)
        format->address_size = cursor_u8(&header);
    uint64_t abbreviations = abbreviations_start + cursor_uint(&header, format->offset_size);
    if (version < 5)
        format->address_size = cursor_u8(&header);
    if (type == DW_UT_skeleton || type == DW_UT_split_compile)
        unit->dwo_id = cursor_u64(&header);
    if (type == DW_UT_type || type == DW_UT_split_type)
        cursor_take(&header, 8 + format->offset_size);

    unit->first_entry = unit->offset + size - cursor_left(&header);
    unit->end = dwarf_file_unit_end(unit->file, unit->offset);
    if (header.failed || version < 2 || version > 5 || unit->first_entry >= unit->end ||
        (format->address_size != 4 && format->address_size != 8))
        return false;
    if (unit->end - unit->offset > DWARF_TABLE_SIZE_MAX)
        return dwarf_context_complain(unit->file->context,
                                      "%s has a unit of over 1 GiB of debug information, which was not read.",
                                      unit->file->elf->path);
    format->version = (uint8_t)version;
    unit->abbreviations = dwarf_file_abbreviations(unit->file, abbreviations, *format);
    return true;
}

static bool read_first_entry(DwarfUnit *unit)
{
    DwarfEntry entry;
    if (!dwarf_entry_at(unit, unit->first_entry, &entry))
        return false;
    unit->addr_base = dwarf_entry_value(&entry, ATTRIBUTE_ADDR_BASE).number;
    unit->ranges_base = dwarf_entry_value(&entry, ATTRIBUTE_RANGES_BASE).number;
    unit->str_offsets_base = dwarf_entry_value(&entry, ATTRIBUTE_STR_OFFSETS_BASE).number;
    unit->language = dwarf_entry_value(&entry, ATTRIBUTE_LANGUAGE).number;
    unit->stmt_list = dwarf_entry_value(&entry, ATTRIBUTE_STMT_LIST);
    unit->comp_dir = dwarf_entry_value(&entry, ATTRIBUTE_COMP_DIR);
    unit->producer = dwarf_entry_value(&entry, ATTRIBUTE_PRODUCER);
    unit->dwo_name = dwarf_entry_value(&entry, ATTRIBUTE_DWO_NAME);
    if (!unit->dwo_id)
        unit->dwo_id = dwarf_entry_value(&entry, ATTRIBUTE_DWO_ID).number;
    dwarf_unit_address(unit, dwarf_entry_value(&entry, ATTRIBUTE_LOW_PC), &unit->base_address);
    return true;
}

// A split unit states no bases. In DWARF 5 its tables start right after their headers.
static void take_bases(DwarfUnit *unit, const SplitLink *link)
{
    unit->base_address = link->skeleton->base_address;
    unit->str_offsets_base = link->starts[SECTION_STR_OFFSETS];
    unit->ranges_base = link->skeleton->ranges_base;
    if (unit->format.version >= 5) {
        uint64_t length_size = unit->format.offset_size == 8 ? 12 : 4;
        unit->str_offsets_base += length_size + 4;
        unit->ranges_base = link->starts[SECTION_RNGLISTS] + length_size + 8;
    }
}

DwarfUnit *dwarf_unit_new(DwarfFile *file, uint64_t offset, const SplitLink *link)
{
    g_autofree DwarfUnit *unit = g_new(DwarfUnit, 1);
    *unit = (DwarfUnit){ .file = file, .home = link ? link->skeleton : unit, .offset = offset };
    if (!dwarf_context_spend(file->context, sizeof *unit) ||
        !read_header(unit, link ? link->starts[SECTION_ABBREV] : 0) || !read_first_entry(unit)) {
        dwarf_context_damaged(file->context);
        return NULL;
    }
    if (link)
        take_bases(unit, link);
    return g_steal_pointer(&unit);
}

void dwarf_unit_free(DwarfUnit *unit)
{
    if (!unit)
        return;
    dwarf_unit_free(unit->split);
    dwarf_file_free(unit->dwo_file);
    if (unit->containers)
        range_index_clear(unit->containers);
    g_free(unit->containers);
    scopes_free(unit->scopes);
    line_table_free(unit->lines);
    g_free(unit);
}

static const char *find_string(DwarfUnit *unit, DwarfValue value)
{
    DwarfSection *sections = unit->file->sections;
    switch (value.form) {
    case DW_FORM_string:
        return (const char *)value.bytes;
    case DW_FORM_strp:
        return dwarf_section_string(&sections[SECTION_STR], value.number);
    case DW_FORM_line_strp:
        return dwarf_section_string(&sections[SECTION_LINE_STR], value.number);
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt: {
        DwarfFile *shared = dwarf_file_shared(unit->file);
        return shared ? dwarf_section_string(&shared->sections[SECTION_STR], value.number) : NULL;
    }
    case DW_FORM_strx:
    case DW_FORM_strx1 ... DW_FORM_strx4:
    case DW_FORM_GNU_str_index: {
        uint64_t offset;
        return dwarf_section_item(&sections[SECTION_STR_OFFSETS], unit->str_offsets_base, value.number,
                                  unit->format.offset_size, &offset)
                   ? dwarf_section_string(&sections[SECTION_STR], offset)
                   : NULL;
    }
    default:
        return NULL;
    }
}

const char *dwarf_unit_string(DwarfUnit *unit, DwarfValue value)
{
    const char *text = find_string(unit, value);
    return text && *text && strnlen(text, ELF_NAME_MAX) < ELF_NAME_MAX
               ? dwarf_context_keep(unit->file->context, text)
               : NULL;
}

bool dwarf_unit_address(DwarfUnit *unit, DwarfValue value, uint64_t *address)
{
    switch (value.form) {
    case DW_FORM_addr:
        *address = value.number;
        return true;
    case DW_FORM_addrx:
    case DW_FORM_addrx1 ... DW_FORM_addrx4:
    case DW_FORM_GNU_addr_index:
        return dwarf_section_item(&unit->home->file->sections[SECTION_ADDR], unit->home->addr_base,
                                  value.number, unit->format.address_size, address);
    default:
        return false;
    }
}

DwarfUnit *dwarf_unit_follow(DwarfUnit *unit, DwarfValue value, uint64_t *offset)
{
    *offset = value.number;
    switch (value.form) {
    case DW_FORM_ref1 ... DW_FORM_ref_udata:
        *offset += unit->offset;
        return unit;
    case DW_FORM_ref_addr:
        if (*offset >= unit->offset && *offset < unit->end)
            return unit;
        return unit->home == unit ? dwarf_file_unit_holding(unit->file, *offset) : NULL;
    case DW_FORM_ref_sup4:
    case DW_FORM_ref_sup8:
    case DW_FORM_GNU_ref_alt: {
        DwarfFile *shared = dwarf_file_shared(unit->file);
        return shared ? dwarf_file_unit_holding(shared, *offset) : NULL;
    }
    default:
        return NULL;
    }
}
