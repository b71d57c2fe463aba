#include "symbols/dwarf/file.h"

#include "base/common.h"
#include "symbols/debug_file.h"
#include "symbols/dwarf/unit.h"

static const char *const section_names[SECTION_COUNT] = {
    [SECTION_INFO] = "info",         [SECTION_ABBREV] = "abbrev",           [SECTION_ADDR] = "addr",
    [SECTION_ARANGES] = "aranges",   [SECTION_CU_INDEX] = "cu_index",       [SECTION_LINE] = "line",
    [SECTION_LINE_STR] = "line_str", [SECTION_RANGES] = "ranges",           [SECTION_RNGLISTS] = "rnglists",
    [SECTION_STR] = "str",           [SECTION_STR_OFFSETS] = "str_offsets",
};

static bool is_named(const ElfSection *section, SectionKind wanted, DwarfKind kind)
{
    const char *name = section->name;
    if (!g_str_has_prefix(name, ".debug_") && !g_str_has_prefix(name, ".zdebug_"))
        return false;
    name += strlen(name[1] == 'z' ? ".zdebug_" : ".debug_");
    const char *suffix = kind == DWARF_SPLIT && wanted != SECTION_CU_INDEX ? ".dwo" : "";
    return g_str_has_prefix(name, section_names[wanted]) &&
           g_str_equal(name + strlen(section_names[wanted]), suffix);
}

static void open_sections(DwarfFile *file, DwarfKind kind)
{
    // The last of a name wins: in a .dwo file, those before it hold only types.
    const ElfSection *found[SECTION_COUNT] = { 0 };
    uint64_t code_start = UINT64_MAX;
    ARRAY_FOR_EACH(ElfSection, section, file->elf->sections) {
        if (section->header.sh_flags & SHF_EXECINSTR)
            code_start = MIN(code_start, section->header.sh_addr);
        for (SectionKind wanted = 0; wanted < SECTION_COUNT; wanted++)
            if (cursor_left(&section->bytes) && is_named(section, wanted, kind))
                found[wanted] = section;
    }
    file->code_start = code_start == UINT64_MAX ? 1 : code_start;
    for (SectionKind i = 0; i < SECTION_COUNT; i++) {
        if (found[i])
            file->sections[i] = dwarf_section_open(file->elf, found[i], file->context);
        dwarf_context_allow(file->context, dwarf_section_size(&file->sections[i]));
    }
}

DwarfFile *dwarf_file_new(const ElfFile *elf, DwarfKind kind, DwarfContext *context)
{
    DwarfFile *file = g_new0(DwarfFile, 1);
    file->context = context;
    file->elf = elf;
    file->units = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)dwarf_unit_free);
    file->abbreviations = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)abbreviations_free);
    file->unit_ends = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    open_sections(file, kind);
    return file;
}

DwarfFile *dwarf_file_adopt(ElfFile *elf, DwarfKind kind, DwarfContext *context)
{
    DwarfFile *file = elf ? dwarf_file_new(elf, kind, context) : NULL;
    if (file)
        file->owned_elf = elf;
    return file;
}

void dwarf_file_free(DwarfFile *file)
{
    if (!file)
        return;
    g_hash_table_unref(file->units);
    g_hash_table_unref(file->abbreviations);
    g_array_unref(file->unit_ends);
    dwarf_file_free(file->shared);
    for (SectionKind i = 0; i < SECTION_COUNT; i++)
        dwarf_section_clear(&file->sections[i]);
    elf_file_free(file->owned_elf);
    g_free(file);
}

DwarfFile *dwarf_file_shared(DwarfFile *file)
{
    if (!file->shared_sought) {
        file->shared_sought = true;
        const char *link;
        file->shared = dwarf_file_adopt(debug_file_find_shared(file->elf, &link), DWARF_WHOLE, file->context);
        if (file->shared)
            file->shared->shared_sought = true; // it may not lead on to yet another
        else if (link)
            dwarf_context_complain(file->context,
                                   "The debug information of %s needs %s, which is missing or of another "
                                   "build, so the names of some inlined functions and files are missing.",
                                   file->context->binary_path, link);
    }
    return file->shared && elf_file_is_intact(file->shared->elf) ? file->shared : NULL;
}

Abbreviations *dwarf_file_abbreviations(DwarfFile *file, uint64_t offset, DwarfFormat format)
{
    offset = MIN(offset, dwarf_section_size(&file->sections[SECTION_ABBREV]));
    void *key = GSIZE_TO_POINTER(offset << 3 | (format.version == 2) << 2 | (format.address_size == 8) << 1 |
                                 (format.offset_size == 8));
    Abbreviations *table = g_hash_table_lookup(file->abbreviations, key);
    if (!table) {
        table = abbreviations_new(&file->sections[SECTION_ABBREV], offset, format, file->context);
        g_hash_table_insert(file->abbreviations, key, table);
    }
    return table;
}

uint64_t dwarf_file_unit_end(DwarfFile *file, uint64_t offset)
{
    DwarfSection *info = &file->sections[SECTION_INFO];
    Cursor header = dwarf_section_read(info, offset, 12);
    uint8_t offset_size;
    uint64_t length = dwarf_read_length(&header, &offset_size);
    uint64_t start = offset + (offset_size == 8 ? 12 : 4);
    return header.failed || !length || length > dwarf_section_size(info) - start ? 0 : start + length;
}

DwarfUnit *dwarf_file_unit_at(DwarfFile *file, uint64_t offset)
{
    void *unit;
    if (!g_hash_table_lookup_extended(file->units, GSIZE_TO_POINTER(offset), NULL, &unit)) {
        unit = dwarf_unit_new(file, offset, NULL);
        g_hash_table_insert(file->units, GSIZE_TO_POINTER(offset), unit);
    }
    return unit;
}

DwarfUnit *dwarf_file_unit_holding(DwarfFile *file, uint64_t offset)
{
    GArray *ends = file->unit_ends;
    for (uint64_t end = ends->len ? g_array_index(ends, uint64_t, ends->len - 1) : 0; end <= offset;) {
        end = dwarf_file_unit_end(file, end);
        if (!end)
            return NULL;
        g_array_append_val(ends, end);
    }
    guint before = array_first_at_least(ends, 0, offset + 1);
    return dwarf_file_unit_at(file, before ? g_array_index(ends, uint64_t, before - 1) : 0);
}
