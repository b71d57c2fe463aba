// Chooses among the members' findings by the time that each could save: data/advice/run-gains.yaml.
#pragma once

#include "tasks/run/members.h"

typedef struct {
    const char *task;   // with its options; a text of the report's
    bool needs_new_run; // or else the recording has all that it needs
} Deeper;

// Adds the best findings, and the table `other_findings`. `deeper` is set if there is one.
bool ranking_add_findings(const Members *members, Report *report, Deeper *deeper, GError **error);
