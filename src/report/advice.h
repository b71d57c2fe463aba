// Findings from rules, which are data: data/advice/TASK.yaml describes their form.
#pragma once

#include "base/error.h"
#include "report/report.h"

// Adds the findings of the report's task.
bool advice_apply(Report *report, GError **error);
