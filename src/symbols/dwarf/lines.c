// The line program is described in DWARF 5, section 6.2.5.
#include "symbols/dwarf/lines.h"

#include "symbols/dwarf/line_header.h"

#include <dwarf.h>

enum { ROWS_MAX = 1 << 26 };

typedef struct {
    uint32_t offset; // from the start of its sequence
    uint32_t file;
    uint32_t line;
} Row;

struct LineTable {
    LineHeader header;
    bool was_run;
    Row *rows;
    uint32_t row_count;
    uint32_t row_capacity;
    GArray *sequence_ends; // of uint32_t: the row after each sequence's last
    RangeIndex sequences;  // each value is a place in `sequence_ends`
};

typedef struct {
    uint64_t address;
    uint32_t file;
    uint32_t line;
    uint64_t start; // of the sequence, once it has a row
    uint32_t first_row;
    bool is_unusable;
} Machine;

static Machine new_sequence(const LineTable *table)
{
    return (Machine){ .file = 1, .line = 1, .first_row = table->row_count };
}

// Of the rows for one address the last counts, and a row that changes nothing is left out.
static void add_row(LineTable *table, Machine *machine)
{
    Row *last = table->row_count > machine->first_row ? &table->rows[table->row_count - 1] : NULL;
    if (!last)
        machine->start = machine->address;
    uint64_t offset = machine->address - machine->start;
    Row row = { (uint32_t)offset, machine->file, machine->line };
    if (offset > UINT32_MAX || table->row_count == ROWS_MAX || (last && offset < last->offset)) {
        machine->is_unusable = true;
    } else if (last && last->offset == row.offset) {
        *last = row;
    } else if (!last || last->line != row.line || last->file != row.file) {
        if (table->row_count == table->row_capacity) {
            table->row_capacity = MAX(2 * table->row_capacity, 256);
            table->rows = g_renew(Row, table->rows, table->row_capacity);
        }
        table->rows[table->row_count++] = row;
    }
}

static void end_sequence(LineTable *table, const DwarfUnit *unit, Machine *machine)
{
    if (table->row_count > machine->first_row && !machine->is_unusable &&
        dwarf_unit_is_live(unit, machine->start)) {
        range_index_add(&table->sequences, machine->start, machine->address, table->sequence_ends->len);
        g_array_append_val(table->sequence_ends, table->row_count);
    } else {
        table->row_count = machine->first_row;
    }
    *machine = new_sequence(table);
}

static void run_extended(LineTable *table, const DwarfUnit *unit, Machine *machine, Cursor operation)
{
    uint8_t opcode = cursor_u8(&operation);
    if (opcode == DW_LNE_end_sequence) {
        end_sequence(table, unit, machine);
    } else if (opcode == DW_LNE_set_address) {
        machine->address = cursor_uint(&operation, cursor_left(&operation));
        machine->is_unusable |= !dwarf_unit_is_live(unit, machine->address);
    }
}

static void run_standard(LineTable *table, Machine *machine, uint8_t opcode, Cursor *program)
{
    const LineHeader *header = &table->header;
    switch (opcode) {
    case DW_LNS_copy:
        add_row(table, machine);
        break;
    case DW_LNS_advance_pc:
        machine->address += cursor_varint(program) * header->instruction_size;
        break;
    case DW_LNS_advance_line:
        machine->line += (uint32_t)dwarf_read_signed(program);
        break;
    case DW_LNS_set_file:
        machine->file = (uint32_t)cursor_varint(program);
        break;
    case DW_LNS_const_add_pc:
        machine->address += (255U - header->opcode_base) / header->line_range * header->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        machine->address += cursor_u16(program);
        break;
    default:
        for (uint8_t operands = header->operand_counts.at[opcode - 1]; operands; operands--)
            cursor_varint(program);
    }
}

static void run_program(LineTable *table, DwarfUnit *unit)
{
    const LineHeader *header = &table->header;
    if (!header->program_size ||
        !dwarf_context_spend(unit->file->context, sizeof(Row) * header->program_size))
        return;
    Cursor program =
        dwarf_section_read(&unit->file->sections[SECTION_LINE], header->program_offset, header->program_size);
    Machine machine = new_sequence(table);
    while (program.at && cursor_left(&program)) {
        uint8_t opcode = *program.at++;
        if (opcode >= header->opcode_base) {
            uint32_t step = opcode - header->opcode_base;
            machine.address += step / header->line_range * header->instruction_size;
            machine.line += (uint32_t)header->line_base + step % header->line_range;
            add_row(table, &machine);
        } else if (opcode) {
            run_standard(table, &machine, opcode, &program);
        } else {
            run_extended(table, unit, &machine, cursor_split(&program, cursor_varint(&program)));
        }
    }
    if (program.failed)
        dwarf_context_damaged(unit->file->context);
    range_index_sort(&table->sequences);
}

static LineTable *table_of(DwarfUnit *unit)
{
    if (!unit->lines) {
        unit->lines = g_new0(LineTable, 1);
        unit->lines->sequence_ends = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        line_header_read(unit, &unit->lines->header);
    }
    return unit->lines;
}

void line_table_free(LineTable *table)
{
    if (!table)
        return;
    line_header_clear(&table->header);
    g_free(table->rows);
    g_array_unref(table->sequence_ends);
    range_index_clear(&table->sequences);
    g_free(table);
}

const char *dwarf_file_path(DwarfUnit *unit, uint64_t index)
{
    return line_header_path(&table_of(unit->home)->header, unit->home, index);
}

bool dwarf_find_line(DwarfUnit *unit, uint64_t address, const char **path, uint32_t *line)
{
    LineTable *table = table_of(unit->home);
    if (!table->was_run)
        run_program(table, unit->home);
    table->was_run = true;

    const Range *sequence = range_index_find(&table->sequences, address);
    if (!sequence)
        return false;
    const uint32_t *ends = (const void *)table->sequence_ends->data;
    uint32_t low = sequence->value ? ends[sequence->value - 1] : 0;
    for (uint32_t high = ends[sequence->value]; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        if (table->rows[middle].offset <= address - sequence->start)
            low = middle;
        else
            high = middle;
    }
    *path = dwarf_file_path(unit, table->rows[low].file);
    *line = table->rows[low].line;
    return true;
}
