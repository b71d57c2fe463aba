// The answer of a comparison, and what stands in its way.
#pragma once

#include "report/report.h"

// Adds the fact `speedup`, the summary and the findings to a comparison that has its tables.
void compare_add_verdict(const Report *before, const Report *after, Report *report);
