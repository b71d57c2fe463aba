// A report as an Excel workbook (.xlsx): a sheet for each table, one for each table of its intervals, and
// sheets of facts, findings and notes. Numbers are in base units, text is never a formula, and what is
// missing is empty.
#pragma once

#include "base/error.h"
#include "report/report.h"

// Fails if the library that writes them is not installed, which is worth knowing before a run.
bool spreadsheet_check(GError **error);

// The caller checks `out` for errors.
bool render_spreadsheet(const Report *report, FILE *out, GError **error);
