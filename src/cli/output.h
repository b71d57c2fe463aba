// Where a report goes, and in which format.
#pragma once

#include "report/report.h"
#include "tasks/args.h"

extern const ParamGroup output_params;
extern const ParamGroup general_params;

// Fails early if the report would have nowhere to go.
bool output_check(const Args *args, GError **error);

// The same for what a summary of several nodes or ranks cannot give.
bool output_check_summary(const Args *args, GError **error);

bool output_is(const Args *args, const char *format);

// Whether the output needs all that a report can hold.
bool output_wants_all(const Args *args);

// Whether it is text on standard output, where sub-reports can be shown as they come.
bool output_is_live(const Args *args);

typedef struct {
    const char *folder;    // for the files that Sonde names itself; NULL for the current one
    bool shares_stdout;    // with a workload, so that only text may go there
    guint intervals_shown; // the sub-reports that were shown as they came
} Destination;

// --table may take from the report.
bool output_write(Report *report, const Args *args, Destination destination, GError **error);
