#include "tasks/turbostat/meters.h"

#include "tasks/counting/counting.h"

#define FROM_APERF "APERF/MPERF"
#define FROM_POWER_PMU "RAPL (perf)"
#define FROM_HSMP "HSMP"

enum { SAMPLES_FOR_A_TOTAL = 3 };

// The best first. Those that compete with none need no place.
static const char *const sources[] = {
    FROM_APERF, FROM_CPPC,         FROM_CPUFREQ, FROM_CHAIN, FROM_POWER_PMU, FROM_POWERCAP,      FROM_HSMP,
    FROM_HWMON, FROM_THERMAL_ZONE, FROM_DCMI,    FROM_IPMI,  FROM_REDFISH,   FROM_OLDER_REDFISH,
};

typedef enum { OF_MACHINE, OF_SOCKET, OF_CORE, OF_CPU } Owner;

typedef struct {
    const char *name;
    Owner owner;
    bool is_never_zero; // hypervisors and firmware give 0 for what they do not measure
} Quantity;

static const Quantity quantities[] = {
    { CPU_FREQUENCY, OF_CPU, true },
    { BUSY_SHARE, OF_CPU },
    { CYCLE_RATE, OF_CPU, true },
    { IDLE_TIME, OF_CPU },
    { CORE_TEMPERATURE, OF_CORE, true },
    { UNCORE_FREQUENCY, OF_SOCKET, true },
    { THROTTLINGS, OF_SOCKET },
    { HEAT_LIMITED, OF_SOCKET },
    { POWER_LIMITED, OF_SOCKET },
    { SOCKET_POWER, OF_SOCKET, true },
    { SOCKET_POWER_LIMIT, OF_SOCKET, true },
    { DRAM_POWER, OF_SOCKET, true },
    { SOCKET_TEMPERATURE, OF_SOCKET, true },
    { SOCKET_TEMPERATURE_LIMIT, OF_SOCKET, true },
    { ALL_SOCKETS_POWER, OF_MACHINE, true },
    { ALL_DRAM_POWER, OF_MACHINE, true },
    { SERVER_POWER, OF_MACHINE, true },
    { OTHER_POWER, OF_MACHINE },
    { INLET_TEMPERATURE, OF_MACHINE },
    { OUTLET_TEMPERATURE, OF_MACHINE },
    { OTHER_TEMPERATURE, OF_MACHINE },
};

static const struct {
    const char *series, *quantity, *name;
} of_hsmp[] = {
    { "hsmp/socket_power/", SOCKET_POWER, "socket power" },
    { "hsmp/power_limit/", SOCKET_POWER_LIMIT },
    { "hsmp/temperature/", SOCKET_TEMPERATURE, "socket temperature" },
    { "hsmp/fabric_clock/", UNCORE_FREQUENCY, "data fabric" },
    { "hsmp/prochot/", HEAT_LIMITED },
    { "hsmp/limited_by_heat/", HEAT_LIMITED },
    { "hsmp/limited_by_power/", POWER_LIMITED },
    { "hsmp/limited_by_current/", POWER_LIMITED },
};

// data/cpus/turbostat.yaml defines these.
static const struct {
    const char *metric, *quantity, *source;
    Grouping by;
    const char *name;
} of_counters[] = {
    { "busy_frequency", CPU_FREQUENCY, FROM_APERF, BY_CPU },
    { "awake_share", BUSY_SHARE, FROM_APERF, BY_CPU },
    { "cycle_rate", CYCLE_RATE, "cycles", BY_CPU },
    { "package_power", SOCKET_POWER, FROM_POWER_PMU, BY_PACKAGE, "energy-pkg" },
    { "ram_power", DRAM_POWER, FROM_POWER_PMU, BY_PACKAGE, "energy-ram" },
    { "l3_frequency", UNCORE_FREQUENCY, "L3 cycles", BY_CPU },
    { "mesh_frequency", UNCORE_FREQUENCY, "mesh cycles", BY_CPU },
};

static const Quantity *quantity_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(quantities); i++)
        if (g_strcmp0(quantities[i].name, name) == 0)
            return &quantities[i];
    return NULL;
}

static void add_series(Meters *meters, const Recording *recording, Id id)
{
    const SeriesRecord *series = recording_series(recording, id);
    Meter meter = { recording_text(recording, series->name), recording_text(recording, series->source),
                    recording_text(recording, series->instance),
                    topology_place(meters->topology, (int)series->cpu), .series = id };
    for (size_t i = 0; i < G_N_ELEMENTS(of_hsmp); i++) {
        if (g_strcmp0(of_hsmp[i].series, meter.quantity) == 0) {
            meter.quantity = of_hsmp[i].quantity;
            meter.name = of_hsmp[i].name;
        }
    }
    if (meter.source && quantity_named(meter.quantity))
        g_array_append_val(meters->all, meter);
}

static void add_gauges(Meters *meters)
{
    for (size_t i = 0; i < G_N_ELEMENTS(of_counters); i++) {
        const Metric *metric =
            catalogue_metric(panel_catalogue(meters->panel), "turbostat", of_counters[i].metric);
        if (!metric)
            continue;
        const GArray *gauges = panel_gauges(meters->panel, metric, of_counters[i].by);
        ARRAY_FOR_EACH(const Gauge, gauge, gauges) {
            Meter meter = { of_counters[i].quantity,
                            of_counters[i].source,
                            of_counters[i].name ? of_counters[i].name : gauge->pmu,
                            gauge->place,
                            g_str_equal(metric->name, "l3_frequency"),
                            .gauge = gauge };
            if (gauge->place.cpu >= 0)
                g_array_append_val(meters->all, meter);
        }
    }
}

static size_t rank_of(const Meter *meter)
{
    size_t rank = 0;
    while (rank < G_N_ELEMENTS(sources) && !g_str_equal(sources[rank], meter->source))
        rank++;
    return rank;
}

static int compare_sources(const void *a, const void *b)
{
    return COMPARE(rank_of(a), rank_of(b));
}

static char *key_of(const char *quantity, int owner)
{
    return g_strdup_printf("%s %d", quantity, owner);
}

static void index_meter(Meters *meters, const Meter *meter)
{
    const int owners[] = { [OF_MACHINE] = -1,
                           [OF_SOCKET] = meter->place.package,
                           [OF_CORE] = meter->place.core,
                           [OF_CPU] = meter->place.cpu };
    g_autofree char *key = key_of(meter->quantity, owners[quantity_named(meter->quantity)->owner]);
    GPtrArray *like = g_hash_table_lookup(meters->by_quantity, key);
    if (!like)
        g_hash_table_insert(meters->by_quantity, g_steal_pointer(&key), like = g_ptr_array_new());
    g_ptr_array_add(like, (void *)meter);
}

Meters *meters_new(const Query *query, GError **error)
{
    const Recording *recording = query->recording;
    g_autoptr(Meters) meters = g_new0(Meters, 1);
    meters->all = g_array_new(false, false, sizeof(Meter));
    meters->by_quantity =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    meters->topology = topology_of_details(recording->session->details);
    if (json_is_true(json_object_get(json_object_get(recording->session->details, "turbostat"), "counts"))) {
        if (!(meters->panel = counting_kept_panel(query, error)))
            return NULL;
        add_gauges(meters);
    }
    for (Id id = 1; id < recording_id_limit(recording, RECORD_SERIES); id++)
        add_series(meters, recording, id);
    g_array_sort(meters->all, compare_sources);
    ARRAY_FOR_EACH(const Meter, meter, meters->all)
        index_meter(meters, meter);
    return g_steal_pointer(&meters);
}

void meters_free(Meters *meters)
{
    g_hash_table_unref(meters->by_quantity);
    g_array_unref(meters->all);
    g_array_unref(meters->topology);
    g_free(meters);
}

Measure meter_read(const Meter *meter, const Readings *readings)
{
    Measure measure = { NAN, meter->source, METHOD_COUNTED };
    if (meter->gauge) {
        Figure figure = gauge_read(meter->gauge, readings);
        measure.value = figure.is_impossible ? NAN : figure.value;
    } else if (recording_series(readings->recording, meter->series)->kind == SERIES_TOTAL) {
        measure.value = readings_rate(readings, meter->series);
    } else {
        const SeriesSum *sum = &readings->sums[meter->series];
        measure.value = readings_value(readings, meter->series);
        measure.method = METHOD_SAMPLED;

        measure.is_thin = sum->count < SAMPLES_FOR_A_TOTAL || sum->span_ns < readings->span_ns / 2;
    }
    bool is_void = measure.value <= 0 && quantity_named(meter->quantity)->is_never_zero;
    return isfinite(measure.value) && !is_void ? measure : measure_missing();
}

const GPtrArray *meters_of(const Meters *meters, const char *quantity, int owner)
{
    static const GPtrArray none;
    g_autofree char *key = key_of(quantity, owner);
    const GPtrArray *like = g_hash_table_lookup(meters->by_quantity, key);
    return like ? like : &none;
}

// Of several meters of one source, totals and RAPL's limits are of a socket's dies or cores, and add up. Of
// the rest the highest counts.
Measure meters_read(const Meters *meters, const Readings *readings, const char *quantity, int owner)
{
    Measure best = measure_missing();
    const GPtrArray *like = meters_of(meters, quantity, owner);
    POINTERS_FOR_EACH(const Meter, meter, like) {
        if (best.source && !g_str_equal(best.source, meter->source))
            break;
        Measure next = meter_read(meter, readings);
        if (!best.source)
            best = next;
        else if (next.method == METHOD_COUNTED || g_strcmp0(next.source, FROM_POWERCAP) == 0)
            best.value += next.value;
        else
            best.value = fmax(best.value, next.value);
    }
    return best;
}
