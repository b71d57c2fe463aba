// A function's name and bounds, as every symbol source gives them.
#pragma once

#include <stdint.h>

typedef struct {
    const char *name; // the linkage name, owned by the source; NULL if only the bounds are known
    uint64_t start;
    uint64_t size;
} Symbol;
