// Finds the files that hold what was stripped from a binary. A file of another build is never used.
#pragma once

#include "symbols/elf_file.h"

// The local debug file, by build ID or .gnu_debuglink; NULL if there is none. Then `mismatch` gets the path
// of a file that was passed over for being of another build, if any was. Free it with g_free().
ElfFile *debug_file_find(const ElfFile *binary, char **mismatch);

// The file with the DWARF that `file` shares with others (dwz). `link` gets its stated path, or NULL if
// `file` needs none.
ElfFile *debug_file_find_shared(const ElfFile *file, const char **link);

// From the servers in DEBUGINFOD_URLS; NULL if that is not set. It may take long.
ElfFile *debug_file_download(const char *build_id);

// The symbols that some distributions compress into the binary itself (MiniDebugInfo); NULL if it has none.
ElfFile *debug_file_unpack_mini(const ElfFile *binary);
