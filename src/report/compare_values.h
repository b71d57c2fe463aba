// What one side of a comparison says of a row that it may lack, and how much of that can be chance.
#pragma once

#include "report/compare_rows.h"

typedef struct {
    const Table *table;
    bool *has_values;          // for each column: whether anything was measured
    GHashTable *lined_modules; // in a table of source lines, the modules that have some; otherwise NULL
    int spent_column; // the leading one if it is time or misses, of which there was none without a row; or -1
    bool saw_user;
    bool saw_kernel;
} Side;

Side side_new(const Table *table, const Column *lead);
void side_clear(Side *side);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

// Whether a row that only the other side has would have been seen here, had it been sampled.
bool side_would_see(const Side *side, const Table *other, guint other_row);

// `column` may be -1, and `row` NO_ROW. Then a sampled amount, or time spent, is 0 if the side `would_see`
// it.
Cell side_cell(const Side *side, guint row, int column, bool would_see);

// How much of a column's amount one sample stands for; NaN if it is not sampled, or that is not known.
double side_grain(const Side *side, const char *id);

// A flag: whether sampling alone could make the amounts differ so. Missing if that cannot be told.
Cell is_within_noise(Unit unit, const double amounts[SIDES], const double grains[SIDES]);
