#include "symbols/debug_info.h"

#include <elfutils/libdw.h>

struct DebugInfo {
    Binary *binary;
    Elf *elf;
    Dwarf *dwarf;
};

DebugInfo *debug_info_open(Binary *binary)
{
    DebugInfo *info = g_new0(DebugInfo, 1);
    info->binary = binary_ref(binary);
    const ElfFile *file = binary_file(binary);
    if (!elf_file_section(file, ".debug_info"))
        file = binary_debug_file(binary, NULL);
    info->elf = file ? elf_file_begin(file) : NULL;
    info->dwarf = info->elf ? dwarf_begin_elf(info->elf, DWARF_C_READ, NULL) : NULL;
    return info;
}

void debug_info_free(DebugInfo *info)
{
    if (!info)
        return;
    dwarf_end(info->dwarf);
    elf_end(info->elf);
    binary_unref(info->binary);
    g_free(info);
}

bool debug_info_locate(DebugInfo *info, uint64_t address, SourcePlace *place)
{
    Dwarf_Die unit;
    Dwarf_Line *row =
        info->dwarf && dwarf_addrdie(info->dwarf, address, &unit) ? dwarf_getsrc_die(&unit, address) : NULL;
    int line;
    if (!row || dwarf_lineno(row, &line) != 0)
        return false;
    place->levels[0] = (SourceLevel){ .file = dwarf_linesrc(row, NULL, NULL), .line = (uint32_t)line };
    place->level_count = 1;
    place->unoptimised = false;
    return true;
}

const char *debug_info_problem(G_GNUC_UNUSED const DebugInfo *info)
{
    return NULL;
}
