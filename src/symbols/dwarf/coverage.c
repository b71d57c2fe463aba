#include "symbols/dwarf/coverage.h"

#include "base/common.h"
#include "base/int_map.h"
#include "symbols/dwarf/ranges.h"

enum { CLAIMS_MAX = 4096, ARANGES_HEADER_SIZE_MAX = 24, COMMENT_SIZE_MAX = 64 * KIB };

struct Coverage {
    DwarfFile *file;
    GArray *unit_offsets; // of uint64_t; the values of both indexes are places in it
    RangeIndex listed;
    RangeIndex unlisted;
    bool is_complete;
};

// Returns where the next set starts; 0 if none does.
static uint64_t read_address_set(Coverage *coverage, uint64_t offset)
{
    DwarfSection *section = &coverage->file->sections[SECTION_ARANGES];
    Cursor header = dwarf_section_read(section, offset, ARANGES_HEADER_SIZE_MAX);
    uint8_t offset_size;
    uint64_t length = dwarf_read_length(&header, &offset_size);
    uint16_t version = cursor_u16(&header);
    uint64_t unit_offset = cursor_uint(&header, offset_size);
    size_t address_size = cursor_u8(&header);
    if (header.failed || version != 2 || length > MIN(dwarf_section_size(section), DWARF_TABLE_SIZE_MAX) ||
        (address_size != 4 && address_size != 8))
        return 0;

    uint64_t size = length + (offset_size == 8 ? 12 : 4);
    size_t header_size = offset_size == 8 ? 24 : 12;
    size_t pair_size = 2 * address_size;
    Cursor pairs = bytes_from(dwarf_section_read(section, offset, size),
                              (header_size + pair_size - 1) / pair_size * pair_size);
    while (cursor_left(&pairs) >= pair_size) {
        uint64_t start = cursor_uint(&pairs, address_size);
        uint64_t end = start + cursor_uint(&pairs, address_size);
        if (start >= coverage->file->code_start)
            range_index_add(&coverage->listed, start, end, coverage->unit_offsets->len);
    }
    g_array_append_val(coverage->unit_offsets, unit_offset);
    return offset + size;
}

// GCC lists every unit. Clang, rustc and Go list none by default, and the first two sign in .comment.
static bool is_all_by_gcc(const ElfFile *elf)
{
    const ElfSection *comment = elf_file_section(elf, ".comment");
    if (!comment || cursor_left(&comment->bytes) > COMMENT_SIZE_MAX ||
        elf_file_section(elf, ".note.go.buildid"))
        return false;
    for (Cursor rest = comment->bytes; cursor_left(&rest);) {
        const char *signature = cursor_string(&rest);
        if (*signature && !g_str_has_prefix(signature, "GCC: ") && !g_str_has_prefix(signature, "Linker: ") &&
            !g_str_has_prefix(signature, "mold "))
            return false;
    }
    return true;
}

Coverage *coverage_new(DwarfFile *file)
{
    Coverage *coverage = g_new0(Coverage, 1);
    coverage->file = file;
    coverage->unit_offsets = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    uint64_t end = 0;
    for (uint64_t next; (next = read_address_set(coverage, end));)
        end = next;
    range_index_sort(&coverage->listed);
    // Every stack has an address with no unit, in _start. Looking for one would unpack the whole section.
    coverage->is_complete = end && end == dwarf_section_size(&file->sections[SECTION_ARANGES]) &&
                            file->sections[SECTION_INFO].unpacker && is_all_by_gcc(file->elf);
    return coverage;
}

void coverage_free(Coverage *coverage)
{
    if (!coverage)
        return;
    g_array_unref(coverage->unit_offsets);
    range_index_clear(&coverage->listed);
    range_index_clear(&coverage->unlisted);
    g_free(coverage);
}

static void add_unlisted_units(Coverage *coverage)
{
    DwarfFile *file = coverage->file;
    g_auto(IntMap) listed = { 0 };
    ARRAY_FOR_EACH(uint64_t, unit_offset, coverage->unit_offsets)
        int_map_set(&listed, *unit_offset, true);

    uint64_t offset = 0;
    for (uint64_t end; file->context->budget && (end = dwarf_file_unit_end(file, offset)); offset = end) {
        DwarfUnit *unit = int_map_get(&listed, offset) ? NULL : dwarf_file_unit_at(file, offset);
        DwarfEntry entry;
        if (unit && dwarf_entry_at(unit, unit->first_entry, &entry)) {
            dwarf_ranges_add(unit, &entry, coverage->unit_offsets->len, &coverage->unlisted);
            g_array_append_val(coverage->unit_offsets, offset);
        }
    }
    if (offset < dwarf_section_size(&file->sections[SECTION_INFO]))
        dwarf_context_damaged(file->context);
    range_index_sort(&coverage->unlisted);
    coverage->is_complete = true;
}

// Each unit with a copy of an inline function may claim the one that the linker kept, which is the first's.
static DwarfUnit *first_claimant(Coverage *coverage, const RangeIndex *index, uint64_t address)
{
    uint64_t first = UINT64_MAX;
    const Range *range = range_index_find(index, address);
    for (int seen = 0; range && seen < CLAIMS_MAX; seen++) {
        first = MIN(first, g_array_index(coverage->unit_offsets, uint64_t, range->value));
        range = range_index_find_next(index, range, address);
    }
    return first == UINT64_MAX ? NULL : dwarf_file_unit_at(coverage->file, first);
}

DwarfUnit *coverage_find(Coverage *coverage, uint64_t address)
{
    DwarfUnit *unit = first_claimant(coverage, &coverage->listed, address);
    if (!unit && !coverage->is_complete)
        add_unlisted_units(coverage);
    return unit ? unit : first_claimant(coverage, &coverage->unlisted, address);
}
