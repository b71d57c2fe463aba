// Which row of one table is which of another.
#pragma once

#include "report/compare_pairs.h"

typedef struct {
    guint rows[SIDES]; // one may be NO_ROW
    guint parent;      // in a tree, the index of an earlier one, plus 1; 0 at a root and in other tables
} JoinedRow;

// Of JoinedRow. Every row of both tables is in exactly one.
GArray *compare_join_rows(const Table *before, const Table *after);
