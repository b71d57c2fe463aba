// The one command that `run` ends with.
#pragma once

#include "tasks/run/members.h"

typedef struct {
    const char *task;   // with its options; a text of the report's
    bool needs_new_run; // or else the recording has all that it needs
} Deeper;

// Keeps what it takes to choose the same target again.
void deeper_plan(Plan *plan, const Args *args, const Machine *machine);

// A text of the report's.
const char *deeper_command(Deeper deeper, const Members *members, const Query *query, Report *report);
