#include "symbols/dwarf/form.h"

#include "symbols/dwarf/section.h"

#include <dwarf.h>

int dwarf_form_size(uint64_t form, DwarfFormat format)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_ref1:
    case DW_FORM_flag:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
        return 2;
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
        return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
        return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sup8:
    case DW_FORM_ref_sig8:
        return 8;
    case DW_FORM_data16:
        return 16;
    case DW_FORM_addr:
        return format.address_size;
    case DW_FORM_ref_addr:
        return format.version == 2 ? format.address_size : format.offset_size;
    case DW_FORM_sec_offset:
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
    case DW_FORM_GNU_ref_alt:
        return format.offset_size;
    default:
        return -1;
    }
}

static DwarfValue read_block(Cursor *cursor, uint64_t size)
{
    return (DwarfValue){ DW_FORM_block, size, cursor_take(cursor, size) };
}

DwarfValue dwarf_form_read(Cursor *cursor, uint64_t form, DwarfFormat format)
{
    if (form == DW_FORM_indirect)
        form = cursor_varint(cursor);
    switch (form) {
    case DW_FORM_string:
        return (DwarfValue){ DW_FORM_string, .bytes = (const uint8_t *)cursor_string(cursor) };
    case DW_FORM_block1:
        return read_block(cursor, cursor_u8(cursor));
    case DW_FORM_block2:
        return read_block(cursor, cursor_u16(cursor));
    case DW_FORM_block4:
        return read_block(cursor, cursor_u32(cursor));
    case DW_FORM_block:
    case DW_FORM_exprloc:
        return read_block(cursor, cursor_varint(cursor));
    case DW_FORM_sdata:
        return (DwarfValue){ DW_FORM_sdata, (uint64_t)dwarf_read_signed(cursor) };
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        return (DwarfValue){ (uint32_t)form, cursor_varint(cursor) };
    default: {
        int size = dwarf_form_size(form, format);
        if (size >= 0)
            return (DwarfValue){ (uint32_t)form, cursor_uint(cursor, (size_t)size) };
        cursor_fail(cursor);
        return (DwarfValue){ 0 };
    }
    }
}
