// A `perf stat` that counts beside Sonde, and gives its counts whenever it is asked.
//
// perf cannot be told to print, and its own intervals drift against Sonde's ticks. So it runs with the
// shortest interval and is kept stopped between ticks, while its counters go on.
#pragma once

#include "base/error.h"
#include "collect/perf_stat/row.h"

typedef struct PerfProcess PerfProcess;

// `options` is of char *. It returns once perf counts. perf ends with Sonde at the latest.
PerfProcess *perf_process_start(const GPtrArray *options, GError **error);
void perf_process_free(PerfProcess *process);

// `span_ns` is the length of the row's interval.
typedef void StatRowVisitor(const StatRow *row, uint64_t span_ns, void *context);

// Visits the rows of the few intervals from the last call until now. `visit` may be NULL.
bool perf_process_read(PerfProcess *process, StatRowVisitor *visit, void *context, GError **error);
