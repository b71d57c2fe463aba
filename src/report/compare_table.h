// One table of a comparison.
#pragma once

#include "report/report.h"

// Its first columns are the leading figure before and after, the change, and then `factor` or
// `within_noise` if it has either. Unless the runs did `equal_work`, shares lead, and not times or counts.
enum { COMPARED_BEFORE, COMPARED_AFTER, COMPARED_CHANGE };

// Adds nothing if the tables cannot be compared.
void compare_tables(const Table *before, const Table *after, bool equal_work, Report *report);

// What rows are ranked by: the difference or, where each has a unit of its own, the doublings. -1 if unknown.
double compare_size_of_change(Unit unit, double before, double after);

// As in `self_s_before`, "Time before". The texts live as long as `report`.
Column compare_column(Column column, int side, Report *report);
