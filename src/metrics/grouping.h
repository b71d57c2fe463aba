// The parts of a machine that counts are summed over.
#pragma once

#include "machine/topology.h"

// From coarse to fine.
typedef enum { BY_SYSTEM, BY_PACKAGE, BY_NODE, BY_CCX, BY_CPU, GROUPING_COUNT } Grouping;

const char *grouping_name(Grouping by);
// It also takes AMD's word "numa". `name` may be NULL.
Grouping grouping_named(const char *name, Grouping otherwise);

// The number of the part that holds the place; -1 if that is unknown.
int place_number(CpuPlace place, Grouping by);
