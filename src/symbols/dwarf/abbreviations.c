#include "symbols/dwarf/abbreviations.h"

#include "base/common.h"
#include "base/int_map.h"

#include <dwarf.h>

enum { FIELDS_MAX = 256, STORED_SIZE_MAX = 4 * KIB };

struct Abbreviations {
    DwarfSection *section;
    DwarfContext *context;
    DwarfFormat format;
    uint64_t next_offset; // past the section once the table has ended
    GPtrArray *all;
    uint32_t in_order; // how many at the start have the codes 1, 2, 3 and so on, as is usual
    IntMap others;     // from a code to its place in `all`, plus 1
};

static Attribute attribute_of(uint64_t name)
{
    switch (name) {
    case DW_AT_name:
        return ATTRIBUTE_NAME;
    case DW_AT_linkage_name:
    case DW_AT_MIPS_linkage_name:
        return ATTRIBUTE_LINKAGE_NAME;
    case DW_AT_abstract_origin:
    case DW_AT_specification:
        return ATTRIBUTE_ORIGIN;
    case DW_AT_low_pc:
        return ATTRIBUTE_LOW_PC;
    case DW_AT_high_pc:
        return ATTRIBUTE_HIGH_PC;
    case DW_AT_ranges:
        return ATTRIBUTE_RANGES;
    case DW_AT_decl_file:
        return ATTRIBUTE_DECL_FILE;
    case DW_AT_decl_line:
        return ATTRIBUTE_DECL_LINE;
    case DW_AT_call_file:
        return ATTRIBUTE_CALL_FILE;
    case DW_AT_call_line:
        return ATTRIBUTE_CALL_LINE;
    case DW_AT_location:
        return ATTRIBUTE_LOCATION;
    case DW_AT_call_all_calls:
    case DW_AT_GNU_all_call_sites:
        return ATTRIBUTE_ALL_CALLS;
    case DW_AT_stmt_list:
        return ATTRIBUTE_STMT_LIST;
    case DW_AT_comp_dir:
        return ATTRIBUTE_COMP_DIR;
    case DW_AT_producer:
        return ATTRIBUTE_PRODUCER;
    case DW_AT_language:
        return ATTRIBUTE_LANGUAGE;
    case DW_AT_str_offsets_base:
        return ATTRIBUTE_STR_OFFSETS_BASE;
    case DW_AT_addr_base:
    case DW_AT_GNU_addr_base:
        return ATTRIBUTE_ADDR_BASE;
    case DW_AT_rnglists_base:
    case DW_AT_GNU_ranges_base:
        return ATTRIBUTE_RANGES_BASE;
    case DW_AT_dwo_name:
    case DW_AT_GNU_dwo_name:
        return ATTRIBUTE_DWO_NAME;
    case DW_AT_GNU_dwo_id:
        return ATTRIBUTE_DWO_ID;
    default:
        return ATTRIBUTE_IGNORED;
    }
}

Abbreviations *abbreviations_new(DwarfSection *section, uint64_t offset, DwarfFormat format,
                                 DwarfContext *context)
{
    Abbreviations *table = g_new(Abbreviations, 1);
    *table = (Abbreviations){ section, context, format, offset, g_ptr_array_new_with_free_func(g_free) };
    return table;
}

void abbreviations_free(Abbreviations *table)
{
    g_ptr_array_unref(table->all);
    int_map_clear(&table->others);
    g_free(table);
}

static Abbreviation *read_abbreviation(Abbreviations *table, Cursor *bytes)
{
    Abbreviation head = { .tag = (uint32_t)cursor_varint(bytes) };
    head.has_children = cursor_u8(bytes);
    Field fields[FIELDS_MAX];
    for (;;) {
        uint64_t name = cursor_varint(bytes);
        uint64_t form = cursor_varint(bytes);
        if (bytes->failed || form > UINT16_MAX || head.field_count == FIELDS_MAX)
            return NULL;
        if (!name && !form)
            break;
        Field field = { form == DW_FORM_implicit_const ? (uint64_t)dwarf_read_signed(bytes) : 0,
                        (uint16_t)form, (int16_t)dwarf_form_size(form, table->format), attribute_of(name) };
        head.attributes |= 1U << field.attribute;
        head.size = head.size < 0 || field.size < 0 ? -1 : head.size + field.size;
        fields[head.field_count++] = field;
    }
    size_t fields_size = head.field_count * sizeof(Field);
    if (!dwarf_context_spend(table->context, sizeof head + fields_size))
        return NULL;
    Abbreviation *abbreviation = g_malloc(sizeof head + fields_size);
    *abbreviation = head;
    memcpy(abbreviation->fields, fields, fields_size);
    return abbreviation;
}

// The code of the abbreviation that was added; 0 at the end of the table.
static uint64_t read_next(Abbreviations *table)
{
    Cursor bytes = dwarf_section_read(table->section, table->next_offset, STORED_SIZE_MAX);
    size_t size = cursor_left(&bytes);
    uint64_t code = cursor_varint(&bytes);
    Abbreviation *abbreviation = code ? read_abbreviation(table, &bytes) : NULL;
    if (!abbreviation) {
        table->next_offset = UINT64_MAX;
        return 0;
    }
    table->next_offset += size - cursor_left(&bytes);
    g_ptr_array_add(table->all, abbreviation);
    if (code == table->all->len && code == table->in_order + 1)
        table->in_order++;
    else
        int_map_set(&table->others, code, table->all->len);
    return code;
}

const Abbreviation *abbreviations_find(Abbreviations *table, uint64_t code)
{
    uint64_t place = code <= table->in_order ? code : int_map_get(&table->others, code);
    for (uint64_t next; !place && (next = read_next(table));)
        if (next == code)
            place = table->all->len;
    return place ? table->all->pdata[place - 1] : NULL;
}
