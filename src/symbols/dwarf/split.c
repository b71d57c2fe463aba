#include "symbols/dwarf/split.h"

#include <dwarf.h>

enum { COLUMNS_MAX = 16, INDEX_HEADER_SIZE = 16 };

// Only the columns that are used here. GNU's version 2 of the index has macros where DWARF 5 has ranges.
static SectionKind section_of_column(uint64_t column, uint64_t version)
{
    switch (column) {
    case DW_SECT_INFO:
        return SECTION_INFO;
    case DW_SECT_ABBREV:
        return SECTION_ABBREV;
    case DW_SECT_STR_OFFSETS:
        return SECTION_STR_OFFSETS;
    default:
        return column == DW_SECT_RNGLISTS && version >= 5 ? SECTION_RNGLISTS : SECTION_COUNT;
    }
}

static uint64_t item_of(DwarfSection *index, uint64_t base, uint64_t place, size_t size)
{
    uint64_t item;
    dwarf_section_item(index, base, place, size, &item);
    return item;
}

// A package's index is a hash table: DWARF 5, section 7.3.5.3.
static bool find_in_index(DwarfFile *package, SplitLink *link)
{
    DwarfSection *index = &package->sections[SECTION_CU_INDEX];
    uint64_t version = item_of(index, 0, 0, 2);
    uint64_t columns = item_of(index, 0, 1, 4);
    uint64_t slots = item_of(index, 0, 3, 4);
    uint64_t rows = INDEX_HEADER_SIZE + 8 * slots;
    uint64_t offsets = rows + 4 * slots;
    uint64_t id = link->skeleton->dwo_id;
    uint64_t slot = id;
    for (uint64_t tries = 0; tries < slots && columns <= COLUMNS_MAX; tries++, slot += id >> 32 | 1) {
        slot &= slots - 1;
        uint64_t row = item_of(index, rows, slot, 4);
        if (!row || !dwarf_context_spend(package->context, sizeof id))
            return false;
        if (item_of(index, INDEX_HEADER_SIZE, slot, 8) != id)
            continue;
        for (uint64_t column = 0; column < columns; column++) {
            SectionKind kind = section_of_column(item_of(index, offsets, column, 4), version);
            if (kind != SECTION_COUNT)
                link->starts[kind] = item_of(index, offsets, row * columns + column, 4);
        }
        return true;
    }
    return false;
}

static DwarfUnit *unit_if_same_build(DwarfFile *file, uint64_t offset, const SplitLink *link)
{
    DwarfUnit *unit = dwarf_unit_new(file, offset, link);
    if (unit && unit->dwo_id != link->skeleton->dwo_id)
        g_clear_pointer(&unit, dwarf_unit_free);
    return unit;
}

static DwarfUnit *find_in_package(SplitFiles *files, DwarfUnit *skeleton)
{
    if (!files->package_sought) {
        g_autofree char *path = g_strconcat(files->binary->path, ".dwp", NULL);
        files->package =
            dwarf_file_adopt(elf_file_find(files->binary->view, path), DWARF_SPLIT, skeleton->file->context);
    }
    files->package_sought = true;
    SplitLink link = { skeleton };
    return files->package && find_in_index(files->package, &link)
               ? unit_if_same_build(files->package, link.starts[SECTION_INFO], &link)
               : NULL;
}

static DwarfUnit *find_in_object(SplitFiles *files, DwarfUnit *skeleton, const char *path)
{
    g_autoptr(DwarfFile) file =
        dwarf_file_adopt(elf_file_find(files->binary->view, path), DWARF_SPLIT, skeleton->file->context);
    SplitLink link = { skeleton };
    for (uint64_t offset = 0, end; file && (end = dwarf_file_unit_end(file, offset)); offset = end) {
        DwarfUnit *unit = unit_if_same_build(file, offset, &link);
        if (unit) {
            skeleton->dwo_file = g_steal_pointer(&file);
            return unit;
        }
    }
    return NULL;
}

static DwarfUnit *find_split_unit(SplitFiles *files, DwarfUnit *skeleton, const char *name)
{
    const char *compiled_in = dwarf_unit_string(skeleton, skeleton->comp_dir);
    g_autofree char *folder = g_path_get_dirname(files->binary->path);
    g_autofree char *base_name = g_path_get_basename(name);
    g_autofree char *stated =
        compiled_in && *name != '/' ? g_build_filename(compiled_in, name, NULL) : g_strdup(name);
    g_autofree char *moved = g_build_filename(folder, name, NULL);
    g_autofree char *beside = g_build_filename(folder, base_name, NULL);

    DwarfUnit *unit = find_in_package(files, skeleton);
    const char *const paths[] = { stated, moved, beside };
    for (size_t i = 0; !unit && i < G_N_ELEMENTS(paths); i++)
        unit = find_in_object(files, skeleton, paths[i]);
    if (!unit)
        dwarf_context_complain(skeleton->file->context,
                               "Inlined functions of %s are missing, because its split debug information in "
                               "%s is missing or of another build.",
                               files->binary->path, stated);
    return unit;
}

void split_files_clear(SplitFiles *files)
{
    dwarf_file_free(files->package);
}

DwarfUnit *split_files_complete(SplitFiles *files, DwarfUnit *unit)
{
    const char *name = unit->split_sought ? NULL : dwarf_unit_string(unit, unit->dwo_name);
    unit->split_sought = true;
    if (name)
        unit->split = find_split_unit(files, unit, name);
    // A .dwo file is overwritten in place when its source is compiled again.
    return unit->split && elf_file_is_intact(unit->split->file->elf) ? unit->split : unit;
}
