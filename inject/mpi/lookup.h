// Finds the function that a caller would have reached without this library. Its library may have been opened
// with RTLD_LOCAL, as Python opens them, where RTLD_NEXT does not look.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// NULL if no library has it. The one that does is never unloaded from then on.
void *lookup_function(const char *name, uintptr_t caller);
// The same, but only among the libraries that all callers see.
void *lookup_global_function(const char *name);
// The program's copy of a variable comes before its library's own.
void *lookup_variable(const char *name, uintptr_t caller);
// Only in the library that holds `address`, and those that it needs.
void *lookup_beside(const char *name, uintptr_t address);

typedef struct {
    uintptr_t low, high;
} Extent;

// Of the program or library that holds `address`; zeros if none does.
Extent lookup_extent(uintptr_t address);
bool lookup_is_own(uintptr_t address);
// Whether a library is loaded whose path has this in it.
bool lookup_is_loaded(const char *part);
