#include "symbols/symbol_table.h"

#include "base/common.h"
#include "symbols/range_index.h"

enum { ALIASES_MAX = 4096 };

struct SymbolTable {
    const ElfFile *file;
    const ElfSection *section;
    RangeIndex sized;  // each value is a symbol's index
    RangeIndex labels; // each reaches to the end of its section
};

static size_t entry_size(const ElfFile *file)
{
    return elf_file_is_64_bit(file) ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

static inline Elf64_Sym read_entry(const ElfFile *file, const ElfSection *symbols, uint32_t index)
{
    Cursor rest = bytes_from(symbols->bytes, index * entry_size(file));
    const uint8_t *bytes = cursor_take(&rest, entry_size(file));
    Elf64_Sym entry = { 0 };
    if (bytes && elf_file_is_64_bit(file)) {
        memcpy(&entry, bytes, sizeof entry);
    } else if (bytes) {
        Elf32_Sym narrow;
        memcpy(&narrow, bytes, sizeof narrow);
        entry = (Elf64_Sym){ narrow.st_name,  narrow.st_info,  narrow.st_other,
                             narrow.st_shndx, narrow.st_value, narrow.st_size };
    }
    return entry;
}

const char *symbol_section_name_at(const ElfFile *file, const ElfSection *symbols, uint32_t index)
{
    const ElfSection *names = elf_file_section_at(file, symbols->header.sh_link);
    return names ? string_at(names->bytes, read_entry(file, symbols, index).st_name) : "";
}

// Arm's mapping symbols ("$x", "$d.1") and the assembler's own labels name no function.
static bool is_marker(const char *name)
{
    return !*name || *name == '$' || g_str_has_prefix(name, ".L");
}

static void add_code(SymbolTable *table, uint32_t index)
{
    Elf64_Sym entry = read_entry(table->file, table->section, index);
    unsigned type = ELF64_ST_TYPE(entry.st_info);
    if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || entry.st_shndx == SHN_UNDEF ||
        !entry.st_name)
        return;
    const ElfSection *home = elf_file_section_at(table->file, entry.st_shndx);
    bool in_code = home && home->header.sh_flags & SHF_EXECINSTR && entry.st_value >= home->header.sh_addr;
    if (type == STT_NOTYPE &&
        (!in_code || is_marker(symbol_section_name_at(table->file, table->section, index))))
        return;
    if (entry.st_size)
        range_index_add(&table->sized, entry.st_value, entry.st_value + entry.st_size, index);
    else if (in_code)
        range_index_add(&table->labels, entry.st_value, home->header.sh_addr + home->header.sh_size, index);
}

static void add_variable(SymbolTable *table, uint32_t index)
{
    Elf64_Sym entry = read_entry(table->file, table->section, index);
    if (ELF64_ST_TYPE(entry.st_info) == STT_OBJECT && entry.st_shndx != SHN_UNDEF && entry.st_size)
        range_index_add(&table->sized, entry.st_value, entry.st_value + entry.st_size, index);
}

SymbolTable *symbol_table_new(const ElfFile *file, uint32_t type, SymbolClass class)
{
    SymbolTable *table = g_new0(SymbolTable, 1);
    table->file = file;
    table->section = file ? elf_file_section_of_type(file, type) : NULL;
    if (!table->section)
        return table;
    size_t count = MIN(cursor_left(&table->section->bytes) / entry_size(file), RANGE_INDEX_MAX);
    for (uint32_t index = 0; index < count; index++)
        (class == SYMBOLS_OF_CODE ? add_code : add_variable)(table, index);
    range_index_sort(&table->sized);
    range_index_sort(&table->labels);
    return table;
}

void symbol_table_free(SymbolTable *table)
{
    if (!table)
        return;
    range_index_clear(&table->sized);
    range_index_clear(&table->labels);
    g_free(table);
}

// Lower is better: "free" before "__libc_free", the old "cfree@GLIBC_2.2.5" and the local "__GI___libc_free".
static uint64_t alias_rank(const char *name, unsigned binding)
{
    size_t length = strcspn(name, "@");
    bool old_version = name[length] && name[length + 1] != '@';
    uint64_t rank = binding == STB_LOCAL;
    rank = rank << 1 | g_str_has_prefix(name, "__GI_");
    rank = rank << 8 | MIN(strspn(name, "_"), UINT8_MAX);
    rank = rank << 1 | old_version;
    rank = rank << 1 | (binding == STB_WEAK);
    return rank << 32 | MIN(length, UINT32_MAX);
}

static bool find_best_alias(const SymbolTable *table, const RangeIndex *index, uint64_t address,
                            Symbol *symbol)
{
    const Range *range = range_index_find(index, address);
    if (!range)
        return false;
    uint64_t start = range->start;
    uint64_t best_rank = UINT64_MAX;
    for (int seen = 0; range && range->start == start && seen < ALIASES_MAX; seen++) {
        const char *name = symbol_section_name_at(table->file, table->section, range->value);
        Elf64_Sym entry = read_entry(table->file, table->section, range->value);
        uint64_t rank = alias_rank(name, ELF64_ST_BIND(entry.st_info));
        // The last test makes the choice the same whichever linker ordered the table.
        if (*name && (rank < best_rank || (rank == best_rank && strcmp(name, symbol->name) < 0))) {
            best_rank = rank;
            *symbol = (Symbol){ .name = name, .start = start, .size = range->end - start };
        }
        range = range_index_find_next(index, range, address);
    }
    return best_rank != UINT64_MAX;
}

bool symbol_table_find(const SymbolTable *table, uint64_t address, Symbol *symbol)
{
    return find_best_alias(table, &table->sized, address, symbol);
}

bool symbol_table_find_label(const SymbolTable *table, uint64_t address, Symbol *symbol)
{
    if (!find_best_alias(table, &table->labels, address, symbol) ||
        range_index_find(&table->sized, symbol->start))
        return false;
    uint64_t next_label = range_index_next_start(&table->labels, symbol->start);
    uint64_t next_function = range_index_next_start(&table->sized, symbol->start);
    symbol->size = MIN(symbol->size, MIN(next_label, next_function) - symbol->start);
    return address - symbol->start < symbol->size;
}
