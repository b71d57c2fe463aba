// A debug section, of which only the parts that are read get unpacked. A zeroed section is an empty one.
#pragma once

#include "base/common.h"
#include "symbols/dwarf/context.h"
#include "symbols/elf_file.h"

// Of one unit or line table. Sizes need limits even in a file that has the bytes, which may be a hole.
#define DWARF_TABLE_SIZE_MAX GIB

typedef struct Unpacker Unpacker;

typedef struct {
    Cursor bytes;       // those of a compressed section are zeros until they have been read
    Unpacker *unpacker; // NULL if it is not compressed
} DwarfSection;

// A section in an unknown format, or of an absurd size, is empty and leaves a problem in `context`.
DwarfSection dwarf_section_open(const ElfFile *file, const ElfSection *stored, DwarfContext *context);
void dwarf_section_clear(DwarfSection *section);

static inline uint64_t dwarf_section_size(const DwarfSection *section)
{
    return cursor_left(&section->bytes);
}

// The bytes from `offset`, up to `size` of them, valid while the section lives. Failed if there are none.
Cursor dwarf_section_read(DwarfSection *section, uint64_t offset, uint64_t size);
// One of the numbers of `size` bytes in the array at `base`.
bool dwarf_section_item(DwarfSection *section, uint64_t base, uint64_t index, size_t size, uint64_t *item);
// NULL if there is no string at `offset`, or one of over ELF_NAME_MAX bytes.
const char *dwarf_section_string(DwarfSection *section, uint64_t offset);

// The length that starts a unit or a table, which also tells whether offsets in it take 4 bytes or 8.
uint64_t dwarf_read_length(Cursor *cursor, uint8_t *offset_size);
// DWARF's SLEB128.
int64_t dwarf_read_signed(Cursor *cursor);
