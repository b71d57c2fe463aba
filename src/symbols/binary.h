// An executable, a shared library or the vDSO: its segments, code and symbols.
//
// Opening reads the headers only; symbols are read at the first look-up. Addresses are the file's own
// virtual addresses. The file is untrusted, and may be cut short while it is open. One thread looks up
// symbols and uses binary_elf(); any thread may call the rest. Those threads must not block SIGBUS.
#pragma once

#include "symbols/elf_file.h"
#include "symbols/file_view.h"
#include "symbols/symbol.h"

#include <libelf.h>
#include <stdbool.h>

typedef struct Binary Binary;

// Takes `fd`, also on failure. `path` is the file's name in `view`, where its debug files are looked for.
Binary *binary_open(int fd, const char *path, FileView *view, GError **error);
// A copy of an image in memory.
Binary *binary_open_image(const void *bytes, size_t size, const char *name, GError **error);

Binary *binary_ref(Binary *binary);
void binary_unref(Binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_unref)

// In lower-case hexadecimal; "" if it has none.
const char *binary_build_id(const Binary *binary);
Elf *binary_elf(Binary *binary);

const ElfFile *binary_file(const Binary *binary);
// Its local debug file, looked for once; NULL if it has none. Then `mismatch` gets the path of a debug file
// of another build that was passed over, or NULL.
const ElfFile *binary_debug_file(Binary *binary, const char **mismatch);

// The address of a file offset, through the executable segment that holds it.
bool binary_address_of_offset(const Binary *binary, uint64_t offset, uint64_t *address);
// The other way round.
bool binary_offset_of_address(const Binary *binary, uint64_t address, uint64_t *offset);
// What a process adds to its addresses, given `size` bytes of its code mapped at `start` from `offset`.
bool binary_load_bias(const Binary *binary, uint64_t start, uint64_t size, uint64_t offset, uint64_t *bias);
// The `size` bytes of code at `address`, valid while the binary lives; NULL if the file lacks any of them.
const uint8_t *binary_code(const Binary *binary, uint64_t address, uint64_t size);

// The function that holds `address`: from the symbol tables (a local debug file's and MiniDebugInfo too),
// Go's function table, or a PLT stub as "NAME@plt". Failing those, the bounds come from .eh_frame and the
// name is NULL. False if nothing covers the address: the nearest symbol before it is never a guess.
// The name lives as long as the binary.
bool binary_find_symbol(Binary *binary, uint64_t address, Symbol *symbol);

// The static variable that holds `address`, or zeros if it has no symbol. False if no segment holds it.
bool binary_find_variable(Binary *binary, uint64_t address, Symbol *symbol);
