// All the modules of a recording in progress. Processes that map the same file share one.
#pragma once

#include "collect/module.h"

typedef struct {
    Writer *writer;
    Resolver *resolver;
    GHashTable *files; // a file's identity to Module
    Module *kernel;
    Module *guest;     // a virtual machine that a sampled thread runs
    Module *unknown;   // an address outside every mapping
    Module *anonymous; // in a Region, this stands for the process's own JIT module
} Modules;

Modules *modules_new(Writer *writer, Resolver *resolver);
void modules_free(Modules *modules);

// Opens the file unless it is known. That must happen soon after `time_ns`, when it was mapped.
Module *modules_of_mapping(Modules *modules, const PerfMapping *mapping, uint64_t time_ns,
                           const Lineage *lineage);

// A new module for the code that a process generates.
Module *modules_new_jit(Modules *modules, const Lineage *lineage);

// Frees the files last used before `time_ns`, and bounds the number of sites. No Site may be in use.
void modules_sweep(Modules *modules, uint64_t time_ns);
