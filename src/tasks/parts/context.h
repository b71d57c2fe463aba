// What every report of many parts says of them: how many, which are lacking, and how their clocks compare.
#pragma once

#include "recording/parts.h"
#include "report/report.h"

// After the task has read the parts. An ordinary recording gets nothing.
void parts_add_context(const Recording *recording, Report *report);

// As in "ranks 0,2-5" or "node db1". `indexes` is of int, in order.
char *parts_describe(const Recording *recording, const GArray *indexes);
