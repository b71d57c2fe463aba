// The stubs through which code calls other libraries, and functions that are chosen at load time.
//
// Linkers differ in how they order stubs, so each is decoded to find the slot that it jumps through.
#pragma once

#include "symbols/elf_file.h"

typedef struct {
    uint64_t start;
    uint64_t size;
    const char *target; // the name of what it calls, or ""
    uint64_t resolver;  // or else the address of the IFUNC that chooses what it calls; or 0
} PltStub;

// False if `address` is in no PLT section.
bool plt_find_stub(const ElfFile *file, uint64_t address, PltStub *stub);
