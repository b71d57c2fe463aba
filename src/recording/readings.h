// A recording's readings, summed by series over a window of time. Memory grows with the series, never with
// time.
#pragma once

#include "recording/recording.h"

// In the units of the readings, before the series' scale.
typedef struct {
    double sum; // of a total's readings, or of a state's each times its span
    uint64_t span_ns, enabled_ns, running_ns;
    int64_t least, most, last;
    uint64_t count;
} SeriesSum;

typedef struct {
    const Recording *recording;
    uint64_t from_ns, to_ns; // as planned
    uint64_t span_ns;        // the true time that the window's ticks cover
    SeriesSum *sums;         // by series
} Readings;

Readings *readings_sum(Recording *recording, uint64_t from_ns, uint64_t to_ns, GError **error);
void readings_free(Readings *readings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Readings, readings_free)

typedef void WindowVisitor(const Readings *readings, void *context);

// Visits each window of `step_ns` that has readings, in order and in one pass.
bool readings_by_window(Recording *recording, uint64_t from_ns, uint64_t to_ns, uint64_t step_ns,
                        WindowVisitor *visit, void *context, GError **error);

// The shortest whole number of ticks that cuts the time into at most `most` windows.
uint64_t readings_step_ns(const Recording *recording, uint64_t from_ns, uint64_t to_ns, guint most);

// These are in base units, and NaN for series 0 or with no reading.
// A total's growth, scaled up for the time that its counter did not run; or a state's mean.
double readings_value(const Readings *readings, Id series);
// A total's growth a second, over the time of its own readings.
double readings_rate(const Readings *readings, Id series);

// Whether it comes from perf events, through Sonde or through perf.
bool series_is_counter(const Recording *recording, const SeriesRecord *series);
