#include "metrics/gauge.h"

#include "metrics/circuit.h"

#include <math.h>

struct Wiring {
    const Circuit *circuit;
    GArray *inputs; // of Input
    guint event_steps;
};

typedef struct {
    Circuit *circuit;
    GArray *gauges[GROUPING_COUNT];
} Dials;

struct Panel {
    const Recording *recording;
    Catalogue *catalogue;
    Topology *topology;
    Tapes *tapes;
    Terms *terms;
    GHashTable *dials; // Metric to Dials
    GStringChunk *texts;
};

static void gauge_clear(void *pointer)
{
    Gauge *gauge = pointer;
    g_array_unref(gauge->wiring->inputs);
    g_free(gauge->wiring);
}

static void dials_free(void *pointer)
{
    Dials *dials = pointer;
    for (Grouping by = 0; by < GROUPING_COUNT; by++)
        g_clear_pointer(&dials->gauges[by], g_array_unref);
    circuit_free(dials->circuit);
    g_free(dials);
}

static double has_event(const EventSpec *event, void *context)
{
    const Panel *panel = context;
    return tapes_of(panel->tapes, event) && !tapes_why_missing(panel->tapes, event);
}

static double constant(const char *name, void *context)
{
    const Panel *panel = context;
    const json_t *value =
        json_object_get(json_object_get(panel->recording->session->details, "constants"), name);
    return value ? json_number_value(value) : NAN;
}

Panel *panel_new(Recording *recording, Catalogue *catalogue)
{
    Panel *panel = g_new(Panel, 1);
    *panel = (Panel){
        recording,
        catalogue,
        .topology = topology_of_details(recording->session->details),
        .tapes = tapes_new(recording, catalogue),
        .terms = terms_new(catalogue, (Witness){ has_event, constant, panel }),
        .dials = g_hash_table_new_full(NULL, NULL, NULL, dials_free),
        .texts = g_string_chunk_new(1024),
    };
    return panel;
}

void panel_free(Panel *panel)
{
    g_hash_table_unref(panel->dials);
    terms_free(panel->terms);
    tapes_free(panel->tapes);
    g_array_unref(panel->topology);
    g_string_chunk_free(panel->texts);
    catalogue_free(panel->catalogue);
    g_free(panel);
}

const Catalogue *panel_catalogue(const Panel *panel)
{
    return panel->catalogue;
}

const Topology *panel_topology(const Panel *panel)
{
    return panel->topology;
}

bool panel_check(Panel *panel, const Metric *metric, GError **error)
{
    return terms_of_metric(panel->terms, metric, error);
}

bool panel_was_asked_for(Panel *panel, const Metric *metric)
{
    const Term *term = terms_of_metric(panel->terms, metric, NULL);
    for (guint i = 0; term && i < term->events->len; i++)
        if (!tapes_of(panel->tapes, term->events->pdata[i]) &&
            !tapes_why_missing(panel->tapes, term->events->pdata[i]))
            return false;
    return term && term->events->len;
}

bool panel_keep_cpus(Panel *panel, const GArray *cpus)
{
    return tapes_keep_cpus(panel->tapes, cpus);
}

bool panel_is_of_user_mode(const Panel *panel)
{
    return tapes_are_of_user_mode(panel->tapes);
}

bool panel_has_hardware_counts(const Panel *panel)
{
    return tapes_have_hardware(panel->tapes);
}

static Circuit *circuit_of(Panel *panel, const Metric *metric)
{
    g_autoptr(GError) error = NULL;
    const Term *term = terms_of_metric(panel->terms, metric, &error);
    return term ? circuit_new(term, panel->tapes, panel->texts)
                : circuit_new_broken(g_string_chunk_insert(panel->texts, error->message));
}

static bool is_uncore(const Panel *panel, const Circuit *circuit)
{
    ARRAY_FOR_EACH(const Input, input, circuit->inputs)
        if (input->tape.cpu < 0 || input->tape.part == BY_CPU)
            return false;
    return !panel->recording->session->is_imported;
}

static Grouping possible_grouping(const Panel *panel, const Circuit *circuit, Grouping by)
{

    ARRAY_FOR_EACH(const Input, input, circuit->inputs) {
        by = MIN(by, input->tape.part);
        if (input->tape.cpu < 0)
            return BY_SYSTEM;
    }
    ARRAY_FOR_EACH(const Input, input, circuit->inputs)
        if (by != BY_CPU && place_number(topology_place(panel->topology, input->tape.cpu), by) < 0)
            return BY_SYSTEM;
    return by;
}

static const char *scope_name(Panel *panel, Grouping by, CpuPlace place)
{
    const Session *session = panel->recording->session;
    if (by == BY_SYSTEM)
        return session->is_imported                                    ? "all"
               : g_str_has_prefix(session->target, TARGET_SYSTEM_NAME) ? "system"
                                                                       : "workload";
    g_autofree char *name = g_strdup_printf("%s%d", grouping_name(by), place_number(place, by));
    return g_string_chunk_insert_const(panel->texts, name);
}

static int compare_scopes(const void *a, const void *b)
{
    return strverscmp(((const Gauge *)a)->scope, ((const Gauge *)b)->scope);
}

static Gauge *add_gauge(GArray *gauges, const Metric *metric, const Circuit *circuit, const char *scope)
{
    Gauge gauge = { metric, scope, .is_counted = !circuit->missing, .wiring = g_new(Wiring, 1) };
    *gauge.wiring = (Wiring){ circuit, g_array_new(false, false, sizeof(Input)) };
    g_array_append_val(gauges, gauge);
    return &g_array_index(gauges, Gauge, gauges->len - 1);
}

// A gauge for each part of the machine, or with `by_pmu` for each instance, that has all the metric's events.
static GArray *split(Panel *panel, const Metric *metric, const Circuit *circuit, Grouping by, bool by_pmu)
{
    GArray *gauges = g_array_new(false, false, sizeof(Gauge));
    g_array_set_clear_func(gauges, gauge_clear);
    g_auto(IntMap) numbers = { 0 };
    ARRAY_FOR_EACH(const Input, input, circuit->inputs) {
        CpuPlace place = topology_place(panel->topology, input->tape.cpu);
        place.cpu = input->tape.cpu;
        const char *instance = input->tape.instance;
        uint64_t key = by_pmu ? (uintptr_t)instance : (uint64_t)place_number(place, by);
        if (!int_map_get(&numbers, key)) {
            Gauge *added = add_gauge(gauges, metric, circuit,
                                     by_pmu && instance ? instance : scope_name(panel, by, place));
            added->pmu = instance;
            added->place = place;

            int_map_set(&numbers, key, gauges->len);
        }
        Gauge *gauge = &g_array_index(gauges, Gauge, int_map_get(&numbers, key) - 1);
        GArray *inputs = gauge->wiring->inputs;
        gauge->wiring->event_steps +=
            !inputs->len || g_array_index(inputs, Input, inputs->len - 1).step != input->step;
        gauge->pmu = gauge->pmu == instance ? instance : NULL;
        g_array_append_val(inputs, *input);
    }
    for (guint i = gauges->len; i-- > 0;)
        if (g_array_index(gauges, Gauge, i).wiring->event_steps < circuit->event_steps)
            g_array_remove_index(gauges, i);
    g_array_sort(gauges, compare_scopes);
    return gauges;
}

static GArray *gauges_of(Panel *panel, const Metric *metric, const Circuit *circuit, Grouping wanted)
{
    Grouping by = circuit->missing ? BY_SYSTEM : possible_grouping(panel, circuit, wanted);
    GArray *gauges = split(panel, metric, circuit, by, false);
    if (wanted == BY_CPU && by != BY_CPU && !circuit->missing) {
        g_autoptr(GArray) by_pmu = split(panel, metric, circuit, by, true);
        if (by_pmu->len > 1 && by_pmu->len >= gauges->len) {
            g_array_unref(gauges);
            return g_steal_pointer(&by_pmu);
        }
    }
    if (gauges->len)
        return gauges;
    if (by != BY_SYSTEM && circuit->inputs->len) {
        g_array_unref(gauges);
        return split(panel, metric, circuit, BY_SYSTEM, false);
    }
    CpuPlace nowhere = topology_place(panel->topology, -1);
    add_gauge(gauges, metric, circuit, scope_name(panel, BY_SYSTEM, nowhere))->place = nowhere;
    return gauges;
}

const GArray *panel_gauges(Panel *panel, const Metric *metric, Grouping by)
{
    Dials *dials = g_hash_table_lookup(panel->dials, metric);
    if (!dials) {
        g_hash_table_insert(panel->dials, (void *)metric, dials = g_new0(Dials, 1));
        dials->circuit = circuit_of(panel, metric);
        dials->circuit->is_uncore = is_uncore(panel, dials->circuit);
    }
    if (!dials->gauges[by])
        dials->gauges[by] = gauges_of(panel, metric, dials->circuit, by);
    return dials->gauges[by];
}

Figure gauge_read(const Gauge *gauge, const Readings *readings)
{
    return circuit_run(gauge->wiring->circuit, gauge->wiring->inputs, readings);
}

Figure panel_read_total(Panel *panel, const Metric *metric, const Readings *readings)
{
    return gauge_read(&g_array_index(panel_gauges(panel, metric, BY_SYSTEM), Gauge, 0), readings);
}
