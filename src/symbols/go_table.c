// The layout is that of pcHeader, functab and _func in Go's runtime package.
#include "symbols/go_table.h"

#define MAGIC_GO_1_16 UINT32_C(0xfffffffa)
#define MAGIC_GO_1_18 UINT32_C(0xfffffff0)
#define MAGIC_GO_1_20 UINT32_C(0xfffffff1)

typedef struct {
    uint64_t count;
    uint64_t text_start;
    size_t field_size;
    Cursor names;
    Cursor functions; // pairs of a start and the offset of a description; then the end of the last
} GoTable;

static bool read_header(const ElfFile *file, GoTable *table)
{
    const ElfSection *section = elf_file_section(file, ".gopclntab");
    if (!section)
        section = elf_file_section(file, ".data.rel.ro.gopclntab");
    const ElfSection *text = elf_file_section(file, ".text");
    if (!section || !text)
        return false;

    Cursor header = section->bytes;
    uint32_t magic = cursor_u32(&header);
    if (magic != MAGIC_GO_1_16 && magic != MAGIC_GO_1_18 && magic != MAGIC_GO_1_20)
        return false;
    size_t word = cursor_u32(&header) >> 24;
    *table = (GoTable){ .count = cursor_uint(&header, word), .field_size = word };
    cursor_take(&header, word); // the count of files
    if (magic != MAGIC_GO_1_16) {
        table->field_size = 4;
        table->text_start = cursor_uint(&header, word);
        // Where the header leaves it out, it is known only if Go's own linker laid out the text.
        if (!table->text_start && elf_file_section(file, ".init"))
            return false;
        if (!table->text_start)
            table->text_start = text->header.sh_addr;
    }
    table->names = bytes_from(section->bytes, cursor_uint(&header, word));
    cursor_take(&header, 3 * word); // units, files and line programs
    table->functions = bytes_from(section->bytes, cursor_uint(&header, word));
    return !header.failed && (word == 4 || word == 8) &&
           table->count < cursor_left(&table->functions) / (2 * table->field_size);
}

static uint64_t read_field(const GoTable *table, uint64_t index)
{
    Cursor field = bytes_from(table->functions, index * table->field_size);
    return cursor_uint(&field, table->field_size);
}

static uint64_t start_of(const GoTable *table, uint64_t function)
{
    return table->text_start + read_field(table, 2 * function);
}

bool go_table_find(const ElfFile *file, uint64_t address, Symbol *symbol)
{
    GoTable table;
    if (!read_header(file, &table) || address < start_of(&table, 0) ||
        address >= start_of(&table, table.count))
        return false;
    uint64_t low = 0;
    for (uint64_t high = table.count; high - low > 1;) {
        uint64_t middle = low + (high - low) / 2;
        if (start_of(&table, middle) <= address)
            low = middle;
        else
            high = middle;
    }
    Cursor description = bytes_from(table.functions, read_field(&table, 2 * low + 1));
    cursor_take(&description, table.field_size);
    symbol->name = string_at(table.names, cursor_u32(&description));
    symbol->start = start_of(&table, low);
    symbol->size = start_of(&table, low + 1) - symbol->start;
    return !description.failed && *symbol->name;
}
