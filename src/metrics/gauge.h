// Metrics tied to the series of a recording, and read for any window of its time. Counts are summed before a
// formula is applied, and a formula takes its events from one group of counters where it can.
#pragma once

#include "metrics/catalogue.h"
#include "metrics/grouping.h"
#include "recording/readings.h"

typedef struct Panel Panel;
typedef struct Wiring Wiring;

// One metric in one place.
typedef struct {
    const Metric *metric;
    const char *scope; // "system", "workload", "package0", "node1", "ccx2", "cpu3", or a PMU's name
    const char *pmu;   // if it is of one PMU among several of a kind, as a memory controller is; or NULL
    CpuPlace place;    // of one of its CPUs
    bool is_counted;   // false if it has no figure at any time
    Wiring *wiring;
} Gauge;

typedef struct {
    double value;        // NaN if missing
    double coverage;     // the least share of the time that any of its counters ran
    bool is_impossible;  // outside the metric's `least` and `most`: show it flagged, and advise nothing by it
    const char *missing; // why, as a clause in lower case that lives as long as the panel; or NULL
    bool rests_on_zero;  // one of its hardware events counted nothing
} Figure;

// The recording must outlive it. It takes over the catalogue.
Panel *panel_new(Recording *recording, Catalogue *catalogue);
void panel_free(Panel *panel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Panel, panel_free)

const Catalogue *panel_catalogue(const Panel *panel);
const Topology *panel_topology(const Panel *panel);

// Fails for a formula that cannot be read, which otherwise just has no figures.
bool panel_check(Panel *panel, const Metric *metric, GError **error);

// Whether the recording has each of its events, or says why not.
bool panel_was_asked_for(Panel *panel, const Metric *metric);
bool panel_has_hardware_counts(const Panel *panel);
// Whether its counts are perf's, and of user mode alone.
bool panel_is_of_user_mode(const Panel *panel);

// Before any gauge is made: leaves out the other CPUs' own counts. False if none of these was counted.
bool panel_keep_cpus(Panel *panel, const GArray *cpus);

// Of Gauge, owned by the panel, in the order of their places. Never empty: a metric that was not measured has
// one gauge, whose figures say why. A metric is never split more finely than its events are counted: BY_CPU
// gives the finest that there is: CPUs, or else PMUs.
const GArray *panel_gauges(Panel *panel, const Metric *metric, Grouping by);

Figure gauge_read(const Gauge *gauge, const Readings *readings);

// Over the whole machine or workload.
Figure panel_read_total(Panel *panel, const Metric *metric, const Readings *readings);
