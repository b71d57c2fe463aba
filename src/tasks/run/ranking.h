// Chooses among the members' findings by the time that each could save: data/advice/run-gains.yaml.
#pragma once

#include "tasks/run/deeper.h"

// Adds the best findings, and the table `other_findings`. `deeper` is set if there is one.
bool ranking_add_findings(const Members *members, Report *report, Deeper *deeper, GError **error);
