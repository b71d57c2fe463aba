// Data files that the build embeds in the program, named FOLDER/FILE, as in "advice/hotspot.yaml".
#pragma once

#include <stddef.h>

typedef struct {
    const char *name;
    const char *text; // followed by a NUL
    size_t size;
} Resource;

// Ends with an entry that has no name.
extern const Resource resources[];

// NULL if there is none of that name.
const Resource *resource_find(const char *name);
