#include "symbols/debug_info.h"

#include "symbols/debug_file.h"
#include "symbols/dwarf/coverage.h"
#include "symbols/dwarf/lines.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/dwarf/split.h"

struct DebugInfo {
    Binary *binary;
    DwarfContext context;
    DwarfFile *file; // NULL if there is no DWARF
    Coverage *coverage;
    SplitFiles split_files;
};

static bool has_dwarf(const ElfFile *file)
{
    return file && (elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info"));
}

static DwarfFile *find_dwarf(Binary *binary, DwarfContext *context)
{
    const ElfFile *own = binary_file(binary);
    const char *mismatch = NULL;
    const ElfFile *local = has_dwarf(own) ? own : binary_debug_file(binary, &mismatch);
    if (has_dwarf(local))
        return dwarf_file_new(local, DWARF_WHOLE, context);
    DwarfFile *downloaded = dwarf_file_adopt(debug_file_download(own->build_id), DWARF_WHOLE, context);
    if (!downloaded && mismatch)
        dwarf_context_complain(context, "%s is the debug file of another build of %s, so it was not used.",
                               mismatch, own->path);
    return downloaded;
}

DebugInfo *debug_info_open(Binary *binary, Courtesy *courtesy)
{
    DebugInfo *info = g_new0(DebugInfo, 1);
    info->binary = binary_ref(binary);
    info->split_files.binary = binary_file(binary);
    dwarf_context_init(&info->context, binary_file(binary));
    info->context.courtesy = courtesy;
    info->file = find_dwarf(binary, &info->context);
    info->coverage = info->file ? coverage_new(info->file) : NULL;
    return info;
}

void debug_info_free(DebugInfo *info)
{
    if (!info)
        return;
    coverage_free(info->coverage);
    dwarf_file_free(info->file);
    split_files_clear(&info->split_files);
    dwarf_context_clear(&info->context);
    binary_unref(info->binary);
    g_free(info);
}

static bool is_intact(DebugInfo *info)
{
    return elf_file_is_intact(info->file->elf) ||
           dwarf_context_complain(&info->context,
                                  "%s changed while it was in use, so some lines are missing.",
                                  info->file->elf->path);
}

static bool locate(DebugInfo *info, uint64_t address, SourcePlace *place)
{
    DwarfUnit *unit = coverage_find(info->coverage, address);
    if (!unit)
        return false;

    SourceLevel own = { 0 };
    bool has_line = dwarf_find_line(unit, address, &own.file, &own.line);
    dwarf_find_scopes(split_files_complete(&info->split_files, unit), address, own.file, own.line, place);
    if (!place->level_count && has_line)
        place->levels[place->level_count++] = own;
    return place->level_count > 0;
}

bool debug_info_locate(DebugInfo *info, uint64_t address, SourcePlace *place)
{
    return info->file && is_intact(info) && locate(info, address, place) && is_intact(info);
}

const char *debug_info_problem(const DebugInfo *info)
{
    return info->context.problem;
}
