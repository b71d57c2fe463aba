// The table `stacks` read as distinct stacks and what was sampled in each, for other tools' formats.
#pragma once

#include "report/report.h"

typedef struct {
    const char *function; // with its variant, as other tools tell functions apart by name alone
    const char *module;   // or NULL
    guint parent;         // the index of its caller, plus 1; 0 at a root
    // Of the stack that ends here, and NaN if they are not known.
    double samples;
    double seconds;
    double events;
} StackFrame;

// Whether it is the report of a profile, with every stack.
bool stacks_are_in(const Report *report);

// Of StackFrame, callers first. The texts live as long as the report.
GArray *stacks_of(const Report *report);
