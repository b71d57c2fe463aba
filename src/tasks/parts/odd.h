// Which of several like things differs from the rest.
#pragma once

#include "report/report.h"

typedef struct {
    Cell least, usual, most; // of numbers, the usual one is the median; of texts, what over half of them are
    guint odd_count;
    guint oddest; // its index, if any is odd
} Spread;

// Missing cells are left out. Sets `is_odd` for each cell that stands out, which takes at least three.
Spread spread_of(const Cell *cells, guint count, Unit unit, bool *is_odd);
