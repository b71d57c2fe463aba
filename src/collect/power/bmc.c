#include "collect/power/bmc.h"

#include "collect/power/series.h"
#include "collect/power/survey.h"

#include <math.h>
#include <signal.h>

typedef struct {
    BmcClient *client;
    Topology *topology;

    guint rest, rested; // surveys to leave out, which doubles while it fails
} Bmc;

static void reading_clear(void *reading)
{
    g_free(((BmcReading *)reading)->name);
}

GArray *bmc_readings_new(void)
{
    GArray *readings = g_array_new(false, false, sizeof(BmcReading));
    g_array_set_clear_func(readings, reading_clear);
    return readings;
}

// The first that fits counts. A pattern is for the whole name in lower case, with only its letters and with #
// for each number. So "CPU1 MEM Temp" and "CPU1 VR Temp" are not taken for the socket's.
static const struct {
    const char *quantity;
    const char *patterns;
    const char *context;
} meanings[] = {
    { SOCKET_POWER, "cpu#power cpu#pwr pwrcpu#" },
    { ALL_SOCKETS_POWER, "cpupower cputotalpower totalcpupower cpusubsystempower", "CPUSubsystem" },
    { ALL_DRAM_POWER, "mempower memorypower memtotalpower memorysubsystempower", "MemorySubsystem" },
    { SERVER_POWER, "power totalpower pwrconsumption systempower syspower powermeter" },
    { SOCKET_TEMPERATURE, "cpu# cpu#temp cpu#temperature cpu#corerem #cpu# cputemp# tempcpu#" },
    { INLET_TEMPERATURE, "inlettemp inlettemperature systemboardinlettemp #inletambient intake", "Intake" },
    { OUTLET_TEMPERATURE, "outlettemp exhausttemp systemboardexhausttemp exhaust", "Exhaust" },
};

// Sets `last_number` if there is one.
static char *pattern_of(const char *name, int *last_number)
{
    GString *pattern = g_string_new(NULL);
    for (const char *at = name; *at; at++) {
        if (g_ascii_isalpha(*at))
            g_string_append_c(pattern, g_ascii_tolower(*at));
        if (g_ascii_isdigit(*at) && (at == name || !g_ascii_isdigit(at[-1]))) {
            g_string_append_c(pattern, '#');
            *last_number = (int)MIN(g_ascii_strtoull(at, NULL, 10), G_MAXINT);
        }
    }
    return g_string_free(pattern, false);
}

BmcReading *bmc_add_reading(GArray *readings, const char *source, const char *name, const char *context,
                            bool is_power, double value)
{
    enum { NAME_BYTES_MAX = 100 };
    int number = -1;
    g_autofree char *pattern = pattern_of(name, &number);
    BmcReading reading = { is_power ? OTHER_POWER : OTHER_TEMPERATURE, source,
                           g_strndup(name, NAME_BYTES_MAX), -1, value };
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
        g_auto(GStrv) patterns = g_strsplit(meanings[i].patterns, " ", -1);
        if (g_str_has_suffix(meanings[i].quantity, "_power") == is_power &&
            (g_strv_contains((const char *const *)patterns, pattern) ||
             (context && g_strcmp0(context, meanings[i].context) == 0))) {
            reading.quantity = meanings[i].quantity;
            reading.socket = g_str_has_prefix(reading.quantity, "socket_") ? number : -1;
            break;
        }
    }
    g_array_append_val(readings, reading);
    return &g_array_index(readings, BmcReading, readings->len - 1);
}

static int cpu_of(const Bmc *bmc, const GArray *readings, const BmcReading *reading)
{
    int first = 1;
    ARRAY_FOR_EACH(const BmcReading, other, readings)
        if (other->socket == 0 && g_str_equal(other->source, reading->source))
            first = 0;
    return reading->socket < 0 ? -1 : socket_cpu_at(bmc->topology, (guint)(reading->socket - first));
}

// Sensors may share a name, and then their order tells them apart.
static char *distinct_name(GHashTable *seen, const BmcReading *reading)
{
    char *key = g_strjoin("\n", reading->quantity, reading->source, reading->name, NULL);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(seen, key)) + 1;
    g_hash_table_insert(seen, key, GUINT_TO_POINTER(count));
    return count > 1 ? g_strdup_printf("%s (%u)", reading->name, count) : g_strdup(reading->name);
}

// Returns how many have a value.
static guint put_readings(Survey *survey, const Bmc *bmc, const GArray *readings)
{
    guint count = 0;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ARRAY_FOR_EACH(const BmcReading, reading, readings) {
        g_autofree char *name = distinct_name(seen, reading);
        int cpu = cpu_of(bmc, readings, reading);
        survey_put(survey, sensor_series(reading->quantity, name, reading->source, cpu), reading->value);
        count += !isnan(reading->value);
    }
    return count;
}

static bool take(Survey *survey, void *context)
{
    enum { REST_MAX = 64 };
    Bmc *bmc = context;
    if (bmc->rested++ < bmc->rest)
        return true;
    guint count = 0;
    BmcOutcome outcome;
    do {
        g_autoptr(GArray) readings = bmc_readings_new();
        outcome = bmc->client->read(bmc->client, survey_stop_fd(survey), readings);
        count += put_readings(survey, bmc, readings);
    } while (outcome.has_more);

    if (!count || outcome.problem)
        survey_note(survey, "Readings of the BMC are missing. %s",
                    outcome.problem ? outcome.problem : "It answered with no power and no temperature.");
    bmc->rest = count ? 0 : CLAMP(2 * bmc->rest, 1, REST_MAX);
    bmc->rested = 0;
    return !outcome.is_final;
}

static void bmc_free(void *context)
{
    Bmc *bmc = context;
    bmc->client->destroy(bmc->client);
    g_array_unref(bmc->topology);
    g_free(bmc);
}

Source *bmc_source_new(const SourceParts *parts, GError **error)
{
    // Were it ignored, the exit status of ipmitool or curl would be thrown away.
    signal(SIGCHLD, SIG_DFL);
    const BmcLogin *login = parts->plan->bmc;
    Bmc *bmc = g_new0(Bmc, 1);
    bmc->client = (login->is_redfish ? redfish_client_new : ipmi_client_new)(login);
    bmc->topology = topology_from_json(json_object_get(parts->plan->details, "topology"));
    Surveyor surveyor = {
        .take = take,
        .free = bmc_free,
        .context = bmc,
        .least_period_ns = NS_PER_S,
        .patience_ns = 3 * NS_PER_S,
        .overdue = "Readings of the BMC are missing. It had not finished 3 s after collection "
                   "ended: check its address, or record for longer.",
        .gapped = "The BMC was slow or fell silent, so its figures are of only a part of the time."
    };
    return survey_source_new(parts, surveyor, error);
}
