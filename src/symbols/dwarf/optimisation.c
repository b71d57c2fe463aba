#include "symbols/dwarf/optimisation.h"

#include <dwarf.h>

void optimisation_clues_add(OptimisationClues *clues, DwarfWalk *walk)
{
    const Abbreviation *abbreviation = walk->abbreviation;
    clues->describes_calls |= abbreviation_has(abbreviation, ATTRIBUTE_ALL_CALLS);
    DwarfEntry entry;
    if (clues->describes_calls || abbreviation->tag != DW_TAG_formal_parameter ||
        !abbreviation_has(abbreviation, ATTRIBUTE_LOCATION) || !dwarf_walk_read(walk, &entry))
        return;
    DwarfValue location = entry.values[ATTRIBUTE_LOCATION];
    clues->parameters++;
    clues->parameters_in_frame +=
        location.form == DW_FORM_block && location.number && location.bytes[0] == DW_OP_fbreg;
}

// GCC lists its options, unless told not to: "GNU C17 12.2.0 -mtune=generic -g -O2". The last -O counts.
static bool gcc_says_so(const char *producer)
{
    const char *level = g_strrstr(producer, " -O");
    return level ? level[3] == '0' : strstr(producer, " -g") != NULL;
}

// LLVM lists no options. Only when it optimises does it describe calls, or leave parameters in registers.
static bool llvm_shows_it(const OptimisationClues *clues, uint32_t parameters_needed)
{
    return !clues->describes_calls && clues->parameters >= parameters_needed &&
           clues->parameters_in_frame >= clues->parameters - clues->parameters / 4;
}

bool is_unoptimised(const char *producer, const OptimisationClues *clues)
{
    if (!producer)
        return false;
    // Not "GNU GIMPLE": the options of a link do not say how its parts were compiled.
    if (g_str_has_prefix(producer, "GNU C") || g_str_has_prefix(producer, "GNU Fortran"))
        return gcc_says_so(producer);
    if (g_str_has_prefix(producer, "Go cmd/compile"))
        return strstr(producer, " -N ") || g_str_has_suffix(producer, " -N");
    // Most releases of rustc never describe calls, so the parameters must speak alone.
    if (strstr(producer, "rustc version"))
        return llvm_shows_it(clues, 16);
    return strstr(producer, "clang version") && llvm_shows_it(clues, 1);
}
