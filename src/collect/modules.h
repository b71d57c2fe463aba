// All the modules of a recording in progress. Processes that map the same file share one.
#pragma once

#include "collect/module.h"
#include "collect/objects/heap.h"

typedef struct {
    Writer *writer;
    Resolver *resolver;
    const Origin *origin;
    Heap *heap;        // NULL unless the workload's is followed
    GHashTable *files; // a file's identity to Module
    Module *kernel;
    Module *guest;            // a virtual machine that a sampled thread runs
    Module *unknown;          // an address outside every mapping
    Module *anonymous;        // in a Region, this stands for the process's own JIT module
    GArray *kernel_regions;   // where another module than `kernel` is, if records tell of that
    GHashTable *kernel_parts; // a name to the Module of such a region
    uint32_t vector_granules; // SVE's, which programs on this machine start with; 0 in an import
} Modules;

Modules *modules_new(Writer *writer, Resolver *resolver, const Origin *origin);
void modules_free(Modules *modules);

// Opens the file unless it is known. That must happen soon after `time_ns`, when it was mapped.
Module *modules_of_mapping(Modules *modules, const PerfMapping *mapping, uint64_t time_ns,
                           const Lineage *lineage);

// The part of the kernel with this name, as in "[ext4]", for `kernel_regions`.
Module *modules_kernel_part(Modules *modules, const char *name);

static inline Module *modules_kernel_at(const Modules *modules, uint64_t address)
{
    const Region *region = address_space_find(modules->kernel_regions, address);
    return region ? region->module : modules->kernel;
}

// A new module for the code that a process generates.
Module *modules_new_jit(Modules *modules, const Lineage *lineage);

// Frees the files last used before `time_ns`, and bounds the number of sites. No Site may be in use.
void modules_sweep(Modules *modules, uint64_t time_ns);
