// From metrics to the counters of a plan.
//
// The plan's details get "topology"; "config", with the metrics' definitions; "constants", for names such as
// #smt_on; and "missing", with a reason for each event's code that cannot be counted.
#pragma once

#include "metrics/placement.h"

// `metrics` is of const Metric *. The catalogue's raw groups are counted too. `plan` is that of the venue.
bool plan_counters(const Venue *venue, const GPtrArray *metrics, Plan *plan, guint *measurable,
                   GError **error);
