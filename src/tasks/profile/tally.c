#include "tasks/profile/tally.h"

Tallies tallies_new(void)
{
    return (Tallies){ g_array_new(false, false, sizeof(Tally)) };
}

void tallies_clear(Tallies *tallies)
{
    g_array_unref(tallies->all);
    int_map_clear(&tallies->places);
}

Tally *tallies_add(Tallies *tallies, uint64_t id, double weight, uint64_t samples)
{
    Tally *tally = int_map_element(&tallies->places, id, tallies->all, &(Tally){ id });
    tally->weight += weight;
    tally->samples += samples;
    return tally;
}

void tallies_step(Tallies *tallies, uint64_t id, double weight, bool enters)
{
    Tally *tally = tallies_add(tallies, id, 0, 0);
    tally->weight += enters && !tally->on_path ? weight : 0;
    tally->on_path += enters ? 1 : -1;
}

const Tally *tallies_find(const Tallies *tallies, uint64_t id)
{
    uint64_t place = int_map_get(&tallies->places, id);
    return place ? &g_array_index(tallies->all, Tally, place - 1) : NULL;
}

static int heavier_first(const void *a, const void *b)
{
    return COMPARE(((const Tally *)b)->weight, ((const Tally *)a)->weight);
}

void tallies_sort(Tallies *tallies)
{
    int_map_clear(&tallies->places);
    g_array_sort(tallies->all, heavier_first);
}
