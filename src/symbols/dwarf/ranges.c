#include "symbols/dwarf/ranges.h"

#include <dwarf.h>

enum { ITEM_SIZE_MAX = 32 };

typedef struct {
    DwarfUnit *unit;
    RangeIndex *index;
    uint32_t value;
    uint64_t base;
    bool base_is_discarded;
} List;

static void add(List *list, uint64_t start, uint64_t end)
{
    if (dwarf_unit_is_live(list->unit, start))
        range_index_add(list->index, start, end, list->value);
}

static void add_from_base(List *list, uint64_t start, uint64_t end)
{
    if (!list->base_is_discarded)
        add(list, list->base + start, list->base + end);
}

static void set_base(List *list, uint64_t base)
{
    list->base = base;
    list->base_is_discarded = !dwarf_unit_is_live(list->unit, base);
}

// Each reads one item of a list, and returns false after the last.
static bool read_old_item(List *list, Cursor *item)
{
    size_t size = list->unit->format.address_size;
    uint64_t start = cursor_uint(item, size);
    uint64_t end = cursor_uint(item, size);
    if (start != (size == 8 ? UINT64_MAX : UINT32_MAX))
        add_from_base(list, start, end);
    else if (end)
        set_base(list, end);
    else // this is how LLVM goes back to plain addresses
        *list = (List){ list->unit, list->index, list->value };
    return start || end;
}

static uint64_t read_address(List *list, Cursor *item, bool indexed)
{
    uint64_t address = 0;
    DwarfValue value = dwarf_form_read(item, indexed ? DW_FORM_addrx : DW_FORM_addr, list->unit->format);
    dwarf_unit_address(list->unit, value, &address);
    return address;
}

static bool read_item(List *list, Cursor *item)
{
    uint8_t kind = cursor_u8(item);
    bool indexed = kind <= DW_RLE_startx_length;
    uint64_t start;
    switch (kind) {
    case DW_RLE_base_addressx:
    case DW_RLE_base_address:
        set_base(list, read_address(list, item, indexed));
        return true;
    case DW_RLE_offset_pair:
        start = cursor_varint(item);
        add_from_base(list, start, cursor_varint(item));
        return true;
    case DW_RLE_startx_endx:
    case DW_RLE_start_end:
        start = read_address(list, item, indexed);
        add(list, start, read_address(list, item, indexed));
        return true;
    case DW_RLE_startx_length:
    case DW_RLE_start_length:
        start = read_address(list, item, indexed);
        add(list, start, start + cursor_varint(item));
        return true;
    default:
        if (kind != DW_RLE_end_of_list)
            cursor_fail(item);
        return false;
    }
}

static void read_list(List *list, DwarfValue ranges)
{
    DwarfUnit *unit = list->unit;
    bool is_old = unit->format.version < 5;
    DwarfSection *section =
        is_old ? &unit->home->file->sections[SECTION_RANGES] : &unit->file->sections[SECTION_RNGLISTS];
    uint64_t offset = ranges.number;
    if (ranges.form == DW_FORM_rnglistx &&
        !dwarf_section_item(section, unit->ranges_base, ranges.number, unit->format.offset_size, &offset))
        return;
    if (ranges.form == DW_FORM_rnglistx || (is_old && unit->home != unit))
        offset += unit->ranges_base;

    for (bool more = true; more && dwarf_context_spend(unit->file->context, sizeof(Range));) {
        Cursor item = dwarf_section_read(section, offset, ITEM_SIZE_MAX);
        size_t size = cursor_left(&item);
        more = is_old ? read_old_item(list, &item) : read_item(list, &item);
        if (item.failed)
            more = dwarf_context_damaged(unit->file->context);
        offset += size - cursor_left(&item);
    }
}

void dwarf_ranges_add(DwarfUnit *unit, const DwarfEntry *entry, uint32_t value, RangeIndex *index)
{
    List list = { unit, index, value, unit->base_address };
    DwarfValue ranges = dwarf_entry_value(entry, ATTRIBUTE_RANGES);
    DwarfValue high = dwarf_entry_value(entry, ATTRIBUTE_HIGH_PC);
    uint64_t start, end;
    if (ranges.form)
        read_list(&list, ranges);
    else if (dwarf_unit_address(unit, dwarf_entry_value(entry, ATTRIBUTE_LOW_PC), &start))
        add(&list, start, dwarf_unit_address(unit, high, &end) ? end : start + high.number);
}
