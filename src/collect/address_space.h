// Where a process has code, or data: a GArray of Region, sorted and free of overlaps.
#pragma once

#include "base/common.h"

typedef struct Module Module;

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    union {
        Module *module;
        const char *path; // of data; it lives for ever
    };
} Region;

// Replaces whatever lay there, as mmap() does.
void address_space_map(GArray *regions, Region region);

// NULL if nothing is mapped at `address`.
const Region *address_space_find(const GArray *regions, uint64_t address);
