// What a report of counters is made from, and its parts.
#pragma once

#include "metrics/gauge.h"
#include "tasks/counters/choice.h"
#include "tasks/task.h"

typedef struct {
    const Query *query;
    Panel *panel;
    Choice choice;
    Readings *readings; // of the query's whole time
    Grouping by;
    double rounding; // 10 to the power of --set-precision; 0 if that is not given
} CountersView;

CountersView *counters_view_new(const Query *query, GError **error);
void counters_view_free(CountersView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CountersView, counters_view_free)

// Why the figure is missing or doubtful; NULL if it is neither.
const char *figure_note(Figure figure);

bool counters_add_tables(const CountersView *view, Report *report, GError **error);

// AMDuProfSys's files: for each set a CSV file, and with --time-series another.
bool counters_write_files(const Query *query, const FileMaker *maker, GError **error);
