// Names the data at an address: a static variable, a heap block, a stack or a mapping. One thread uses it.
#pragma once

#include "collect/processes.h"

typedef struct Objects Objects;

// Without the modules' `heap`, blocks go by the mapping that they lie in.
Objects *objects_new(const Modules *modules);
void objects_free(Objects *objects);

// An address as a thread used it. Times are those of the kernel's records, and should not fall.
typedef struct {
    Process *process;
    uint32_t tid;
    uint64_t time_ns;
    uint64_t address;
    uint64_t stack_pointer; // 0 if unknown
} DataUse;

typedef struct {
    Id object;           // an ObjectRecord; 0 if nothing is known to be mapped there
    uint64_t start, end; // of what it holds of the address space, around the address
} FoundObject;

FoundObject objects_find(Objects *objects, const DataUse *use);

// Call it now and then, so that it keeps up with the heap between look-ups.
void objects_advance(Objects *objects, uint64_t time_ns);
