// From an address to its source line and the inlined calls that lead there, through DWARF.
//
// A DebugInfo belongs to one thread, which need not be the one that looks up its binary's symbols.
#pragma once

#include "base/courtesy.h"
#include "symbols/binary.h"

typedef struct DebugInfo DebugInfo;

// One function's part in an address. The strings live as long as the DebugInfo; each is NULL if unknown.
typedef struct {
    const char *function; // the linkage name where there is one
    const char *declared_file;
    uint32_t declared_line;
    const char *file; // where the function is at: the address's own line, or the call of the level inside
    uint32_t line;    // 0 if unknown
} SourceLevel;

enum { SOURCE_LEVELS_MAX = 128 };

typedef struct {
    SourceLevel
        levels[SOURCE_LEVELS_MAX]; // innermost first; the last one is the function that is not inlined
    size_t level_count;
    bool unoptimised; // its unit is known to have been compiled without optimisation
} SourcePlace;

// Finds the binary's DWARF: in the file, in a debug file, or from debuginfod if DEBUGINFOD_URLS is set.
// Never NULL: without DWARF it locates nothing. This call and the first look-up may take long, and give way
// meanwhile unless `courtesy` is NULL.
DebugInfo *debug_info_open(Binary *binary, Courtesy *courtesy);
void debug_info_free(DebugInfo *info);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DebugInfo, debug_info_free)

// False if nothing is known of `address`.
bool debug_info_locate(DebugInfo *info, uint64_t address, SourcePlace *place);

// What was there but could not be used so far, such as a missing .dwo file or a debug file of another
// build, as one sentence for the user; NULL if nothing.
const char *debug_info_problem(const DebugInfo *info);
