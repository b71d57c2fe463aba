// A body of code that samples fall in: a binary, the kernel, or what one process's JIT compiler made.
//
// It turns an address into a Site once, writing the symbol and the frame to the recording as it does.
#pragma once

#include "base/int_map.h"
#include "collect/address_space.h"
#include "collect/origin.h"
#include "collect/resolver.h"
#include "symbols/cfi.h"
#include "symbols/jit_map.h"
#include "symbols/kernel_symbols.h"

typedef struct Site Site;

// A function of a module, or the rest of the module if `size` is 0.
typedef struct {
    Module *module;
    Id symbol;
    uint64_t start;
    uint64_t size;
    Site *sites;           // a list
    bool serves_interrupt; // in the kernel: work, even when it runs on top of the idle task
    bool is_stub;          // it only leads to a function of some library
    bool switches_stack;   // what lies above its frame is not its caller's

    // These are for collect/heat.h.
    uint64_t last_sample;
    uint64_t self_hits;
    uint64_t total_hits;
    uint32_t recent_hits;
    bool source_quoted;
    bool code_quoted;
} Routine;

// An address at which a sample was taken, or from which a sampled function was called.
struct Site {
    Id frame;
    uint16_t hits; // as the innermost frame; it stops at its maximum
    bool code_quoted;
    bool rule_sought;
    uint64_t address; // as the module's symbols count
    const UnwindRule *rule;
    Routine *routine;
    Site *next;
};

struct Module {
    Writer *writer;
    Resolver *resolver;
    ModuleKind kind;
    char *path;
    char *build_id;
    uint64_t used_ns;
    IntMap sites;    // a file offset, or an address where there is no file, to Site *
    IntMap routines; // an address to Routine *

    const Origin *origin; // of its file
    MappedFile file;
    Cfi *cfi;
    ResolvedBinary *resolved;

    KernelSymbols *kernel_symbols;

    JitMap *jit_map;
    uint64_t jit_read_ns;
    IntMap unnamed_frames; // an address to the id of its frame: a map may be written late
};

// Its source of names, if it has one, is for the caller to set, and for the module to free.
Module *module_new(Writer *writer, Resolver *resolver, ModuleKind kind, const char *path);
void module_free(Module *module);

Site *module_add_site(Module *module, uint64_t key);

static inline Site *module_site(Module *module, uint64_t key)
{
    Site *site = (Site *)int_map_get(&module->sites, key);
    return site ? site : module_add_site(module, key);
}

// The site of an address in a process that has these regions; NULL unless a binary's code is there.
Site *regions_site(const GArray *regions, uint64_t address);

// Static data with no symbol has its module's, and no start or size.
typedef struct {
    Id symbol;
    uint64_t start, size; // in the process
} Variable;

// Writes the symbol of the static variable there. False for any other memory.
bool regions_find_variable(const GArray *regions, uint64_t address, Variable *variable);
// The same, but it gives the symbol or 0, and the offset in that or in its module.
Id regions_variable(const GArray *regions, uint64_t address, uint64_t *offset);

// NULL if it has no call frame information.
const UnwindRule *site_rule(Site *site);

// Frees its sites and routines, which come back with new frames as they are met again.
void module_forget_sites(Module *module);

// Makes sure that the names of a JIT module are no older than `time_ns`. It may forget its sites.
void module_update_jit_names(Module *module, uint64_t time_ns);
