// The code cache: which of the program's code may be translated, and where its copies are.
//
// A copy is never overwritten or reused, as some thread may be in it. When code is unmapped, all ways from
// one mapping to another are cut, so its copies just fall out of reach. All here needs the lock, but for
// cache_holds().
#pragma once

#include "inject/translator/backend.h"
#include "inject/translator/memory.h"

#define MAPPING_UNUSED UINT32_MAX

typedef struct {
    uint8_t *start, *next;
    Vector units; // of const Unit *, in the order of their code
} Arena;

// Private pages of a file, that are or were executable.
typedef struct {
    uint64_t start, end;
    bool is_fixed;       // it can be run and read, and not written
    uint8_t visits_left; // if it is not: how often it may still be entered, each time by a new copy
    bool is_late;        // it came after the start, so dlclose() may take it away
    uint32_t number;     // in the journal, or MAPPING_UNUSED
} Mapping;

// A way into a copy.
typedef struct {
    uint64_t key;
    uint8_t *code;
    uint8_t *landing; // or NULL
    uint32_t mapping;
    uint32_t listed; // the `listing` in which the landing was listed
} Entry;

typedef enum { EXIT_BRANCH, EXIT_POLL, EXIT_SYSTEM_CALL } ExitKind;

typedef struct {
    uint64_t pc;
    uint8_t *code;
    uint8_t *sites[2]; // the branch that leads here, and the back end's spare
    uint32_t mapping;
    uint8_t kind;   // an ExitKind
    uint8_t length; // of a system call
    bool is_traced;
} Exit;

typedef struct {
    Vector exits;     // of Exit; the first has the number 1
    Vector crossings; // of Exit: those that are linked to another mapping
    Vector units;     // of const Unit *
    uint32_t counter_count, operand_count;
    uint32_t listing; // grows whenever the landings are unlisted
} Cache;

extern Cache cache;

// The program has mapped a file, has changed the protection of a range, or has put something else there.
void mappings_add(uint64_t start, uint64_t end, int protection, bool is_late);
void mappings_protect(uint64_t start, uint64_t end, int protection);
void mappings_remove(uint64_t start, uint64_t end);
bool mappings_overlap(uint64_t start, uint64_t end);
// The system call before `pc` has made its own code writable, as when UCX or Open MPI put their hooks into
// mmap(), which shares a page with mprotect(). The thread must return through there, and come back once.
void mappings_allow_patching(uint64_t pc);
// Gives it a number. NULL unless the code there can be translated.
const Mapping *mappings_use(uint64_t pc);

// NULL if there is none.
Entry *cache_find(const Mapping *mapping, uint64_t pc, bool is_traced);
// Makes room for a unit of so many blocks and bytes, after which cache_add() and cache_keep() cannot fail.
Arena *cache_reserve(uint64_t pc, size_t blocks, size_t code_bytes);
// The entry that is there already, or a new one. It lasts until the next cache_reserve().
Entry *cache_add(const Mapping *mapping, uint64_t pc, bool is_traced, uint8_t *code);
void cache_keep(Arena *arena, const Unit *unit);

// Has the exit's branch lead to the entry, if it can.
void cache_link(const Exit *exit, const Entry *entry);
// Undoes all links between mappings, and unlists the landings.
void cache_cut_ways(void);

bool cache_holds(uint64_t address);
// The unit whose code is at an address that the cache holds.
const Unit *cache_unit_at(uint64_t address);
