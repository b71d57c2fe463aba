#include "symbols/dwarf/optimisation.h"

#include <dwarf.h>

enum { PARAMETERS_ENOUGH = 1000 };

// A frame that is aligned for vectors has no one base: on x86-64 it goes by rbp and rsp. AArch64's sp is 31.
static bool is_in_frame(uint8_t operation)
{
    return operation == DW_OP_fbreg || operation == DW_OP_breg6 || operation == DW_OP_breg7 ||
           operation == DW_OP_breg31;
}

void optimisation_clues_add(OptimisationClues *clues, DwarfWalk *walk)
{
    const Abbreviation *abbreviation = walk->abbreviation;
    clues->describes_calls |= abbreviation_has(abbreviation, ATTRIBUTE_ALL_CALLS);
    DwarfEntry entry;
    if (clues->parameters == PARAMETERS_ENOUGH || abbreviation->tag != DW_TAG_formal_parameter ||
        !abbreviation_has(abbreviation, ATTRIBUTE_LOCATION) || !dwarf_walk_read(walk, &entry))
        return;
    DwarfValue location = entry.values[ATTRIBUTE_LOCATION];
    clues->parameters++;
    uint8_t operation = location.form == DW_FORM_block && location.number ? location.bytes[0] : 0;
    clues->parameters_in_frame += is_in_frame(operation);
}

// GCC lists its options, unless told not to: "GNU C17 12.2.0 -mtune=generic -g -O2". The last -O counts.
static bool gcc_says_so(const char *producer)
{
    const char *level = g_strrstr(producer, " -O");
    return level ? level[3] == '0' : strstr(producer, " -g") != NULL;
}

static bool parameters_stay_in_frame(const OptimisationClues *clues, uint32_t needed)
{
    return clues->parameters >= needed &&
           clues->parameters_in_frame >= clues->parameters - clues->parameters / 4;
}

bool is_unoptimised(DwarfUnit *unit, const OptimisationClues *clues)
{
    const char *producer = dwarf_unit_string(unit, unit->producer);
    if (!producer)
        return false;
    // Not "GNU GIMPLE": a link's options do not say how its parts were compiled. A pragma may overrule -O0.
    if (g_str_has_prefix(producer, "GNU C") || g_str_has_prefix(producer, "GNU Fortran"))
        return gcc_says_so(producer) && parameters_stay_in_frame(clues, 0);
    if (g_str_has_prefix(producer, "Go cmd/compile"))
        return strstr(producer, " -N ") || g_str_has_suffix(producer, " -N");

    // LLVM lists no options, but describes calls only when it optimises. Where it may never do so, as before
    // DWARF 5 and in most releases of rustc, more parameters must speak.
    if (clues->describes_calls)
        return false;
    if (strstr(producer, "rustc version"))
        return parameters_stay_in_frame(clues, 16);
    return strstr(producer, "clang version") &&
           parameters_stay_in_frame(clues, unit->format.version < 5 ? 4 : 1);
}
