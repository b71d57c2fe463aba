// Two builds of a program call the same thing by different names.
#pragma once

#include "report/report.h"

// The kernel keeps this much of a program's name as its thread's.
enum { THREAD_NAME_MAX = 15 };

// The file name of the program that was launched, or the first word of another target.
char *compare_program_name(const Report *run);

// Gives the modules, functions and threads in all tables of `before` the names that they have in `after`.
// No two of them get the same name, so nothing is summed.
void compare_align_names(Report *before, const Report *after);
