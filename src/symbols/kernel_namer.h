// Has the running kernel name one address at a time, through a BPF program that is run and never attached.
//
// That takes microseconds, where the kernel takes 40 ms and more to write out all of /proc/kallsyms.
#pragma once

#include "symbols/symbol.h"

#include <stdbool.h>

typedef struct KernelNamer KernelNamer;

// NULL without the privilege, or before Linux 5.13.
KernelNamer *kernel_namer_new(void);
void kernel_namer_free(KernelNamer *namer);

// As kernel_symbols_find(). The names live until the next call.
bool kernel_namer_find(KernelNamer *namer, uint64_t address, Symbol *symbol, const char **module);
