// The running kernel's functions, from /proc/kallsyms. The file is read no further than look-ups need.
#pragma once

#include "symbols/symbol.h"

#include <glib.h>
#include <stdbool.h>

typedef struct KernelSymbols KernelSymbols;

KernelSymbols *kernel_symbols_new(const char *path);
// It asks the kernel itself where it may, which is far quicker.
KernelSymbols *kernel_symbols_of_running(void);
void kernel_symbols_free(KernelSymbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KernelSymbols, kernel_symbols_free)

// `module` gets the kernel module's name, as in "[ext4]", or NULL for the kernel itself. False if no
// function holds the address, or the kernel hides its addresses. The names live until the next call.
bool kernel_symbols_find(KernelSymbols *symbols, uint64_t address, Symbol *symbol, const char **module);
