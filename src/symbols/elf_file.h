// A little-endian ELF file in memory, with a checked copy of its headers. It never changes, so any thread
// may read it.
#pragma once

#include "base/cursor.h"
#include "symbols/file_view.h"
#include "symbols/mapping.h"

#include <gelf.h>

enum {
    ELF_SECTIONS_MAX = 1 << 20,
    ELF_NAME_MAX = 1 << 20, // of a symbol, in bytes
};

typedef struct {
    const char *name;
    GElf_Shdr header;
    Cursor bytes; // as stored; empty if the file lacks any of them
} ElfSection;

typedef struct {
    char *path;
    FileView *view; // where `path` is
    Mapping *mapping;
    Cursor bytes;
    GElf_Ehdr header;
    GArray *segments; // of GElf_Phdr
    GArray *sections; // of ElfSection
    char *build_id;   // in lower-case hexadecimal, or ""
    Cursor stored_build_id;
    uint64_t fingerprint;
} ElfFile;

// `fd` stays the caller's, and may be closed at once.
ElfFile *elf_file_open(int fd, const char *path, FileView *view, GError **error);
// NULL if `view` has no ELF file at `path`.
ElfFile *elf_file_find(FileView *view, const char *path);
// Of a copy of `bytes`.
ElfFile *elf_file_of_image(const void *bytes, size_t size, const char *name, GError **error);
void elf_file_free(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

// A new libelf handle on the file's memory; NULL if libelf refuses it.
Elf *elf_file_begin(const ElfFile *file);

// False once the file has been cut short, or overwritten by another whose names would be wrong.
bool elf_file_is_intact(const ElfFile *file);

static inline bool elf_file_is_64_bit(const ElfFile *file)
{
    return file->header.e_ident[EI_CLASS] == ELFCLASS64;
}

// Each is NULL if there is no such section. The first two pass over sections without bytes.
const ElfSection *elf_file_section(const ElfFile *file, const char *name);
const ElfSection *elf_file_section_of_type(const ElfFile *file, uint32_t type);
const ElfSection *elf_file_section_at(const ElfFile *file, uint64_t index);

// The bytes from `address` to the end of its segment, which must have all of `flags`; empty if there are
// none.
Cursor elf_file_loaded_bytes(const ElfFile *file, uint64_t address, uint32_t flags);

// `bytes` from `offset` on; failed if that is past their end.
static inline Cursor bytes_from(Cursor bytes, uint64_t offset)
{
    cursor_take(&bytes, offset);
    return bytes;
}

// The string at `offset` in a table, or "".
static inline const char *string_at(Cursor table, uint64_t offset)
{
    Cursor rest = bytes_from(table, offset);
    return cursor_string(&rest);
}

// A build ID in lower-case hexadecimal; "" if it is empty or absurdly long. Free with g_free().
char *build_id_text(Cursor bytes);
