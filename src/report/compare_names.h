// Two builds of a program call the same thing by different names.
#pragma once

#include "report/report.h"

// Gives the modules, functions and threads in all tables of `before` the names that they have in `after`.
// No two of them get the same name, so nothing is summed.
void compare_align_names(Report *before, const Report *after);
