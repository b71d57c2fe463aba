// A function's name and place of declaration, which are spread over a chain of entries.
#pragma once

#include "symbols/dwarf/entry.h"

// The strings live as long as the context; each is NULL if unknown.
typedef struct {
    // The linkage name. C++ functions that have none get their namespaces and classes: "main::{lambda}::f".
    const char *name;
    const char *file;
    uint32_t line;
} DwarfFunction;

// Of the function, or inlined call, whose entry is at `offset`.
DwarfFunction dwarf_function_at(DwarfUnit *unit, uint64_t offset);
