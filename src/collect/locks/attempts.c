#include "collect/locks/attempts.h"

#include "collect/injection/injection.h"

void attempts_clear(Attempts *attempts)
{
    int_map_clear(&attempts->frames);
}

static const char *name_of(const Routine *routine)
{
    Binary *binary = routine->module->file.binary;
    Symbol symbol;
    return binary && binary_find_symbol(binary, routine->start, &symbol) && symbol.name ? symbol.name : "";
}

// NULL if the module exports no function of that name.
static const Routine *find_export(Module *module, const char *name)
{
    const ElfFile *file = binary_file(module->file.binary);
    const ElfSection *table = elf_file_section_of_type(file, SHT_DYNSYM);
    const ElfSection *names = table ? elf_file_section_at(file, table->header.sh_link) : NULL;
    for (Cursor rest = names ? table->bytes : (Cursor){ 0 }; cursor_left(&rest) >= sizeof(Elf64_Sym);) {
        Elf64_Sym symbol;
        uint64_t offset;
        memcpy(&symbol, cursor_take(&rest, sizeof symbol), sizeof symbol);
        if (symbol.st_shndx != SHN_UNDEF && g_str_equal(string_at(names->bytes, symbol.st_name), name) &&
            binary_offset_of_address(module->file.binary, symbol.st_value, &offset))
            return module_site(module, offset)->routine;
    }
    return NULL;
}

// 0 unless the wrapper has called `callee` in place of its namesake. None of that function's instructions
// ran, so the frame is past the last.
static Id frame_of_namesake(const Routine *wrapper, const Routine *callee)
{
    const Routine *namesake =
        strstr(name_of(callee), "_try") ? find_export(callee->module, name_of(wrapper)) : NULL;
    return namesake && namesake != callee ? writer_intern(callee->module->writer, RECORD_FRAME,
                                                          &(FrameRecord){ namesake->symbol, namesake->size })
                                          : 0;
}

void attempts_rename(Attempts *attempts, Walk *walk)
{
    // An attempt calls at most a helper for an atomic instruction.
    size_t first = 0;
    while (first < walk->depth && walk->sites[first]->routine->module->kind == MODULE_KERNEL)
        first++;
    for (size_t i = first; i < first + 2 && i + 1 < walk->depth; i++) {
        const Routine *callee = walk->sites[i]->routine, *wrapper = walk->sites[i + 1]->routine;
        if (!injection_owns(wrapper->module->path))
            continue;
        uint64_t key = int_map_pair(wrapper->symbol, callee->symbol),
                 known = int_map_get(&attempts->frames, key);
        if (!known)
            int_map_set(&attempts->frames, key, known = (uint64_t)frame_of_namesake(wrapper, callee) + 1);
        if (known > 1)
            walk->frames[i] = (Id)(known - 1);
    }
}
