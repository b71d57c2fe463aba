#include "symbols/dwarf/function.h"

#include "base/demangle.h"
#include "symbols/dwarf/lines.h"

#include <dwarf.h>

enum { ORIGINS_MAX = 16, QUALIFIERS_MAX = 32 };

// What an entry and its origins say between them. The nearest to give each fact wins.
typedef struct {
    uint32_t tag;
    const char *linkage_name;
    const char *name;
    DwarfUnit *unit; // of the last origin, which lies within the containers
    uint64_t offset;
    DwarfUnit *file_unit;
    uint64_t file_index;
    uint32_t line;
} Facts;

static Facts gather_facts(DwarfUnit *unit, uint64_t offset)
{
    Facts facts = { 0 };
    DwarfEntry entry;
    for (int i = 0; i < ORIGINS_MAX && unit && dwarf_entry_at(unit, offset, &entry); i++) {
        facts.tag = entry.abbreviation->tag;
        facts.unit = unit;
        facts.offset = offset;
        if (!facts.linkage_name)
            facts.linkage_name = dwarf_unit_string(unit, dwarf_entry_value(&entry, ATTRIBUTE_LINKAGE_NAME));
        if (!facts.linkage_name && !facts.name)
            facts.name = dwarf_unit_string(unit, dwarf_entry_value(&entry, ATTRIBUTE_NAME));
        if (!facts.line)
            facts.line = (uint32_t)dwarf_entry_value(&entry, ATTRIBUTE_DECL_LINE).number;
        if (!facts.file_unit && abbreviation_has(entry.abbreviation, ATTRIBUTE_DECL_FILE)) {
            facts.file_unit = unit;
            facts.file_index = entry.values[ATTRIBUTE_DECL_FILE].number;
        }
        unit = dwarf_unit_follow(unit, dwarf_entry_value(&entry, ATTRIBUTE_ORIGIN), &offset);
    }
    return facts;
}

static bool is_container(const Abbreviation *abbreviation)
{
    uint32_t tag = abbreviation->tag;
    return abbreviation->has_children &&
           (tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
            tag == DW_TAG_union_type || tag == DW_TAG_subprogram);
}

// Each range is of the offsets within a container, and starts just after the container's own.
static const RangeIndex *containers_of(DwarfUnit *unit)
{
    if (unit->containers)
        return unit->containers;
    RangeIndex *containers = unit->containers = g_new0(RangeIndex, 1);
    struct {
        uint32_t depth, range;
    } open[DWARF_DEPTH_MAX];
    uint32_t open_count = 0;
    for (DwarfWalk walk = dwarf_walk_begin(unit); dwarf_walk_next(&walk);) {
        while (open_count && open[open_count - 1].depth >= walk.depth)
            containers->ranges[open[--open_count].range].end = walk.offset;
        uint32_t range = containers->count;
        if (is_container(walk.abbreviation))
            range_index_add(containers, walk.offset + 1, unit->end, 0);
        if (containers->count > range) {
            open[open_count].depth = walk.depth;
            open[open_count++].range = range;
        }
    }
    range_index_sort(containers);
    return containers;
}

// The units that dwz makes state no language.
static bool may_be_cxx(const DwarfUnit *unit)
{
    enum { LANGUAGE_CXX_17 = 0x2a, LANGUAGE_CXX_20 = 0x2b };
    uint64_t language = unit->language;
    return !language || language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
           language == LANGUAGE_CXX_17 || language == LANGUAGE_CXX_20;
}

static char *container_name(const Facts *container, const Facts *member)
{
    if (container->tag == DW_TAG_subprogram && container->linkage_name)
        return demangle_name(container->linkage_name);
    if (container->name)
        return g_strdup(container->name);
    if (container->tag == DW_TAG_namespace)
        return g_strdup("(anonymous namespace)");
    bool is_lambda = member->name && g_str_has_prefix(member->name, "operator()");
    return g_strdup(is_lambda ? "{lambda}" : "{unnamed type}");
}

// GCC gives no linkage name to what is local to a unit, such as a lambda or a template that takes one.
static const char *qualified_name(Facts member)
{
    DwarfContext *context = member.unit->file->context;
    g_autoptr(GString) name = g_string_new(member.name);
    for (int i = 0; i < QUALIFIERS_MAX && name->len < ELF_NAME_MAX && may_be_cxx(member.unit); i++) {
        const Range *range = range_index_find(containers_of(member.unit), member.offset);
        Facts container = range ? gather_facts(member.unit, range->start - 1) : (Facts){ 0 };
        if (!container.unit)
            break;
        // A function right inside another is an outlined region, which has a full name of its own.
        if (container.tag == DW_TAG_subprogram && member.tag == DW_TAG_subprogram)
            break;
        g_autofree char *qualifier = container_name(&container, &member);
        g_string_prepend(g_string_prepend(name, "::"), qualifier);
        if (container.tag == DW_TAG_subprogram && container.linkage_name)
            break;
        member = container;
    }
    return dwarf_context_keep(context, name->str);
}

DwarfFunction dwarf_function_at(DwarfUnit *unit, uint64_t offset)
{
    Facts facts = gather_facts(unit, offset);
    DwarfFunction function = { facts.linkage_name, .line = facts.line };
    if (!function.name && facts.name)
        function.name = qualified_name(facts);
    if (facts.file_unit)
        function.file = dwarf_file_path(facts.file_unit, facts.file_index);
    return function;
}
