// The header of a line table: DWARF 5, section 6.2.4.
#pragma once

#include "symbols/dwarf/unit.h"

typedef struct {
    uint64_t program_offset;
    uint64_t program_size; // 0 if the table cannot be read
    uint8_t instruction_size;
    int8_t line_base;
    uint8_t line_range;
    uint8_t opcode_base;
    Cursor operand_counts;

    // Both count from 0, as in DWARF 5.
    GArray *folders;
    GArray *files;
} LineHeader;

void line_header_read(DwarfUnit *unit, LineHeader *header);
void line_header_clear(LineHeader *header);

// It lives as long as the context; NULL if there is no such file.
const char *line_header_path(LineHeader *header, DwarfUnit *unit, uint64_t index);
