// One table of a comparison.
#pragma once

#include "report/report.h"

// Its first columns are the leading figure before and after, the change and, if it is sampled,
// `within_noise`. Unless the runs did `equal_work`, shares lead, and not times or counts.
enum { COMPARED_BEFORE, COMPARED_AFTER, COMPARED_CHANGE };

// Adds nothing if the tables cannot be compared.
void compare_tables(const Table *before, const Table *after, bool equal_work, Report *report);

// As in `self_s_before`, "Time before". The texts live as long as `report`.
Column compare_column(Column column, int side, Report *report);
