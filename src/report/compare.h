// Two reports of one task as one, which says what changed. docs/diff.md has the rules.
#pragma once

#include "base/error.h"
#include "report/report.h"

// Fails if they measure different things. It renames in `before` what `after` calls otherwise.
Report *compare_reports(Report *before, const Report *after, GError **error);

// Why their elapsed times give no speed-up, as in "the run after was interrupted"; NULL if they give one.
// Free with g_free().
char *compare_why_no_speedup(const Report *before, const Report *after);
