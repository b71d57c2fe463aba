// Every source of a recording under one roof: counters, HSMP, sysfs and the BMC. A quantity is taken from the
// best source that has a reading of it, and says which that was.
#pragma once

#include "machine/sensors.h"
#include "metrics/gauge.h"
#include "tasks/task.h"

// Quantities besides those of machine/sensors.h.
#define BUSY_SHARE "busy_share"
#define CYCLE_RATE "cycle_rate"
#define HEAT_LIMITED "heat_limited" // shares of the time
#define POWER_LIMITED "power_limited"

typedef struct {
    const char *quantity;
    const char *source;
    const char *name; // or NULL
    CpuPlace place;
    bool is_of_node; // and not of the whole socket
    Id series;
    const Gauge *gauge; // in place of a series
} Meter;

typedef struct {
    double value; // NaN if missing, and then the rest is 0. A total is given by the second
    const char *source;
    Method method;
    bool is_thin; // it rests on too few samples to be multiplied by the time
} Measure;

typedef struct {
    Topology *topology;
    GArray *all; // of Meter, in the order of their sources
    // The rest is private.
    Panel *panel; // the recording's

    GHashTable *by_quantity;
} Meters;

Meters *meters_new(const Query *query, GError **error);
void meters_free(Meters *meters);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Meters, meters_free)

Measure meter_read(const Meter *meter, const Readings *readings);

// Of const Meter *. `owner` is a CPU, a core, a socket or -1, whichever the quantity is of.
const GPtrArray *meters_of(const Meters *meters, const char *quantity, int owner);
Measure meters_read(const Meters *meters, const Readings *readings, const char *quantity, int owner);

static inline Measure measure_missing(void)
{
    return (Measure){ NAN };
}
