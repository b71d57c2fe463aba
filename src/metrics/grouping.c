#include "metrics/grouping.h"

const char *grouping_name(Grouping by)
{
    static const char *const names[] = { "system", "package", "node", "ccx", "cpu" };
    return names[by];
}

Grouping grouping_named(const char *name, Grouping otherwise)
{
    for (Grouping by = 0; name && by < GROUPING_COUNT; by++)
        if (g_ascii_strcasecmp(name, grouping_name(by)) == 0 ||
            (by == BY_NODE && g_ascii_strcasecmp(name, "numa") == 0))
            return by;
    return otherwise;
}

int place_number(CpuPlace place, Grouping by)
{
    const int numbers[] = { 0, place.package, place.node, place.ccx, place.cpu };
    return numbers[by];
}
