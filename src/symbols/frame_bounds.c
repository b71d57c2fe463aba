// The format is in the Linux Standard Base, "Exception Frames".
#include "symbols/frame_bounds.h"

#include "base/common.h"

#include <dwarf.h>

typedef struct {
    Cursor bytes;
    uint64_t address;
    size_t pointer_size;
} Frames;

static uint64_t read_number(const Frames *frames, Cursor *cursor, uint8_t encoding)
{
    switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
        return cursor_uint(cursor, frames->pointer_size);
    case DW_EH_PE_uleb128:
        return cursor_varint(cursor);
    case DW_EH_PE_udata2:
        return cursor_u16(cursor);
    case DW_EH_PE_udata4:
        return cursor_u32(cursor);
    case DW_EH_PE_sdata2:
        return (uint64_t)(int16_t)cursor_u16(cursor);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)cursor_u32(cursor);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(cursor);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

static uint64_t read_pointer(const Frames *frames, Cursor *cursor, uint8_t encoding)
{
    uint64_t here = frames->address + (uint64_t)(cursor->at - frames->bytes.at);
    return read_number(frames, cursor, encoding) + ((encoding & 0x70) == DW_EH_PE_pcrel ? here : 0);
}

// How the entries that share the CIE at `offset` encode their addresses.
static uint8_t read_address_encoding(const Frames *frames, uint64_t offset)
{
    enum { CIE_MAX = 256 };
    Cursor rest = bytes_from(frames->bytes, offset);
    uint32_t size = cursor_u32(&rest);
    Cursor cie = cursor_split(&rest, MIN(size, CIE_MAX));
    cursor_u32(&cie);
    uint8_t version = cursor_u8(&cie);
    const char *augmentation = cursor_string(&cie);
    cursor_varint(&cie); // code alignment
    cursor_varint(&cie); // data alignment
    if (version == 1)    // return address register
        cursor_u8(&cie);
    else
        cursor_varint(&cie);

    for (const char *letter = augmentation; *letter && !cie.failed; letter++) {
        if (*letter == 'R')
            return cursor_u8(&cie);
        if (*letter == 'z')
            cursor_varint(&cie);
        else if (*letter == 'L')
            cursor_u8(&cie);
        else if (*letter == 'P')
            read_number(frames, &cie, cursor_u8(&cie));
    }
    return cie.failed ? DW_EH_PE_omit : DW_EH_PE_absptr;
}

static Frames find_frames(const ElfFile *file)
{
    size_t pointer_size = elf_file_is_64_bit(file) ? 8 : 4;
    const ElfSection *section = elf_file_section(file, ".eh_frame");
    if (section)
        return (Frames){ section->bytes, section->header.sh_addr, pointer_size };

    ARRAY_FOR_EACH(GElf_Phdr, segment, file->segments) {
        if (segment->p_type != PT_GNU_EH_FRAME)
            continue;
        Frames header = { elf_file_loaded_bytes(file, segment->p_vaddr, 0), segment->p_vaddr, pointer_size };
        Cursor cursor = header.bytes;
        uint8_t encoding = (uint8_t)(cursor_u32(&cursor) >> 8);
        uint64_t address = read_pointer(&header, &cursor, encoding);
        if (!cursor.failed)
            return (Frames){ elf_file_loaded_bytes(file, address, 0), address, pointer_size };
    }
    return (Frames){ 0 };
}

void frame_bounds_read(const ElfFile *file, RangeIndex *bounds)
{
    Frames frames = find_frames(file);
    uint64_t known_cie = UINT64_MAX;
    uint8_t encoding = DW_EH_PE_omit;
    Cursor rest = frames.bytes;
    for (uint32_t size; (size = cursor_u32(&rest));) {
        uint64_t offset = (uint64_t)(rest.at - frames.bytes.at);
        Cursor entry = cursor_split(&rest, size);
        uint32_t distance_to_cie = cursor_u32(&entry);
        if (!distance_to_cie)
            continue;
        if (offset - distance_to_cie != known_cie) {
            known_cie = offset - distance_to_cie;
            encoding = read_address_encoding(&frames, known_cie);
        }
        uint64_t start = read_pointer(&frames, &entry, encoding);
        uint64_t length = read_number(&frames, &entry, encoding);
        if (!entry.failed && start)
            range_index_add(bounds, start, start + length, 0);
    }
    range_index_sort(bounds);
    if (frames.bytes.at)
        mapping_release(file->mapping, frames.bytes.at, cursor_left(&frames.bytes));
}
