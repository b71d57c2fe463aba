// What the parts of the memory report share: metrics joined by place, and tables repeated over time.
#pragma once

#include "metrics/gauge.h"
#include "tasks/task.h"

#define MEMORY_SET "memory"

typedef struct {
    const Query *query;
    Panel *panel;
    const Readings *readings; // of the query's whole time
    const json_t *details;    // what the plan kept for this task; NULL for imported counts
    Report *report;
} Study;

// NULL if the CPU's config has none of that name.
const Metric *study_metric(const Study *study, const char *prefix, const char *suffix);
// For the whole machine or workload. NaN if it is undefined, missing or impossible.
double study_total(const Study *study, const Metric *metric);

// Left out if the value is NaN.
void study_add_fact(const Study *study, Column column, double value);

enum { SPOT_SLOTS = 9 };

// A place and what is measured there. The gauges of one slot add up.
typedef struct {
    const char *scope;
    const char *controller; // or NULL
    int package, node;      // -1 if it spans several, or that is unknown
    GPtrArray *slots[SPOT_SLOTS];
} Spot;

// An array of Spot.
typedef GArray Spots;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spots, g_array_unref)

Spots *spots_new(void);
// Puts the metric's gauges in a slot of their spots. A metric that is NULL, or was measured nowhere, adds
// none.
void spots_add(Spots *spots, const Study *study, const Metric *metric, Grouping by, int slot);
// NaN if it is missing or impossible. `coverage` is lowered to that of the counters.
double spot_read(const Spot *spot, int slot, const Readings *readings, double *coverage);

#define SOCKET_COLUMN                            \
    {                                            \
        "socket", "Socket", UNIT_ID, .key = true \
    }
#define NODE_COLUMN                          \
    {                                        \
        "node", "Node", UNIT_ID, .key = true \
    }
#define COVERAGE_COLUMN                                                                                   \
    {                                                                                                     \
        "coverage", "Coverage", UNIT_RATIO,                                                               \
            .if_room = true,                                                                              \
            .meaning = "The share of the time that the counters ran. Figures are scaled up for the rest." \
    }

typedef void RowFiller(Table *table, const Readings *readings, const void *data);

// Adds a row, after the time of `readings` if the table is a series.
void study_add_row(Table *table, const Readings *readings, const Cell *cells, guint count);

#define STUDY_ADD_ROW(table, readings, ...)                       \
    do {                                                          \
        const Cell row_[] = { __VA_ARGS__ };                      \
        study_add_row(table, readings, row_, G_N_ELEMENTS(row_)); \
    } while (0)

// Adds `table` again as a series, filled for each window of time: in a full report and, if the text report
// has the table, in JSON.
bool study_add_series(const Study *study, const Table *table, RowFiller *fill, const void *data,
                      GError **error);
