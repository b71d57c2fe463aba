// Packs one PMU's events into as few groups as keep each formula's events together.
#pragma once

#include "metrics/terms.h"

typedef struct {
    GHashTable *events; // the EventSpecs that this PMU counts, each to the one that must lead it or to itself
    int counters;
} Room;

// `terms` is of const Term *. Returns an array of groups, each a GPtrArray of const EventSpec * with its
// leader first.
GPtrArray *pack_groups(const GPtrArray *terms, const Room *room);
