#include "metrics/circuit.h"

#include <math.h>

// Counters are not read at one instant, and scaling is an estimate.
#define TOLERANCE 0.005

typedef struct {
    Circuit *circuit;
    const Tapes *tapes;
    GStringChunk *texts;
    GHashTable *steps; // of the terms that chose their own groups, to their steps
} Builder;

// The events that should come from one group, and how many of them each group has.
typedef struct {
    IntMap in_bundle;
    bool is_whole; // each site has a group with all that it counts of them
    GHashTable *steps;
} Company;

static void company_clear(Company *company)
{
    int_map_clear(&company->in_bundle);
    g_clear_pointer(&company->steps, g_hash_table_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Company, company_clear)

static Company company_of(const Tapes *tapes, const GPtrArray *events)
{
    Company company = { .is_whole = true, .steps = g_hash_table_new(NULL, NULL) };
    g_auto(IntMap) at_site = { 0 }, most_at_site = { 0 };
    POINTERS_FOR_EACH(const EventSpec, event, events) {
        const GArray *found = tapes_of(tapes, event);
        g_auto(IntMap) sites = { 0 }, bundles = { 0 };
        for (guint i = 0; found && i < found->len; i++) {
            const Tape *tape = &g_array_index(found, Tape, i);
            if (!int_map_get(&sites, tape->site))
                int_map_add(&at_site, tape->site, 1);
            if (!int_map_get(&bundles, tape->bundle))
                int_map_add(&company.in_bundle, tape->bundle, 1);
            int_map_set(&sites, tape->site, true);
            int_map_set(&bundles, tape->bundle, true);
            int_map_set(
                &most_at_site, tape->site,
                MAX(int_map_get(&most_at_site, tape->site), int_map_get(&company.in_bundle, tape->bundle)));
        }
    }
    INT_MAP_FOR_EACH(site, &at_site)
        company.is_whole &= int_map_get(&most_at_site, site->key) == site->value;
    return company;
}

static void set_missing(Builder *builder, char *reason)
{
    if (!builder->circuit->missing)
        builder->circuit->missing = g_string_chunk_insert_const(builder->texts, reason);
    g_free(reason);
}

static void add_inputs(Builder *builder, const Term *term, const Company *company)
{
    const EventSpec *event = term->event;
    const GArray *found = tapes_of(builder->tapes, event);
    const char *reason = tapes_why_missing(builder->tapes, event);
    // An event that was dropped on its own account explains more than one that went with it.
    if (!found && reason)
        builder->circuit->missing = reason;
    if (!found) {
        set_missing(builder, g_strdup_printf("the recording has no counts of %s", event->name));
        return;
    }
    GArray *inputs = builder->circuit->inputs;
    g_auto(IntMap) chosen = { 0 };
    ARRAY_FOR_EACH(const Tape, tape, found) {
        if (tape->is_merged && term->kind == TERM_SOURCE_COUNT)
            set_missing(
                builder,
                g_strdup("perf's output does not say how many counters it added up; record with --no-merge"));
        uint64_t number = int_map_get(&chosen, tape->site);
        Tape *rival = number ? &g_array_index(inputs, Input, number - 1).tape : NULL;
        if (!rival) {
            g_array_append_vals(inputs, &(Input){ builder->circuit->steps->len, *tape }, 1);
            int_map_set(&chosen, tape->site, inputs->len);
        } else if (int_map_get(&company->in_bundle, tape->bundle) >
                   int_map_get(&company->in_bundle, rival->bundle)) {
            *rival = *tape;
        }
    }
    builder->circuit->event_steps++;
}

// `company` is NULL for a metric that is to choose its own.
static guint add_step(Builder *builder, const Term *term, const Company *company)
{
    GHashTable *known = company ? company->steps : builder->steps;
    if (g_hash_table_contains(known, term))
        return GPOINTER_TO_UINT(g_hash_table_lookup(known, term));

    g_auto(Company) own = { 0 };
    if (!company) {
        own = company_of(builder->tapes, term->events);
        company = &own;
    }
    if (term->kind == TERM_METRIC && !company->is_whole) {
        g_autoptr(GPtrArray) events = term_own_events(term);
        company_clear(&own);
        own = company_of(builder->tapes, events);
        own.is_whole = false;
    }

    Step step = { term, g_array_new(false, false, sizeof(guint)) };
    ARRAY_FOR_EACH(const Operand, operand, term->operands) {
        bool is_free = operand->term->kind == TERM_METRIC && !company->is_whole;
        guint index = add_step(builder, operand->term, is_free ? NULL : company);
        g_array_append_val(step.operands, index);
    }
    if (term->event) {
        add_inputs(builder, term, company);
        step.why_unread = tapes_why_missing(builder->tapes, term->event);
    }
    if (term->kind == TERM_CONSTANT && isnan(term->constant))
        set_missing(builder, g_strdup_printf("%s is not known; give it as in --metrics 'helper/%s=1'",
                                             term->name, term->name));
    GArray *steps = builder->circuit->steps;
    g_hash_table_insert(known, (void *)term, GUINT_TO_POINTER(steps->len));
    return g_array_append_val(steps, step)->len - 1;
}

static void step_clear(void *step)
{
    g_array_unref(((Step *)step)->operands);
}

Circuit *circuit_new_broken(const char *why)
{
    Circuit *circuit = g_new(Circuit, 1);
    *circuit = (Circuit){ g_array_new(false, false, sizeof(Step)), g_array_new(false, false, sizeof(Input)),
                          .missing = why };
    g_array_set_clear_func(circuit->steps, step_clear);
    return circuit;
}

Circuit *circuit_new(const Term *metric, const Tapes *tapes, GStringChunk *texts)
{
    Circuit *circuit = circuit_new_broken(NULL);
    const json_t *keys = metric->metric->keys;
    bool is_ratio = g_str_equal(metric->metric->unit, "ratio");
    double most = document_number(keys, "most", is_ratio ? 1 : INFINITY);
    circuit->least = document_number(keys, "least", 0) - (is_ratio ? TOLERANCE : 0);
    circuit->most = most + fabs(most) * TOLERANCE;
    g_autoptr(GHashTable) steps = g_hash_table_new(NULL, NULL);
    add_step(&(Builder){ circuit, tapes, texts, steps }, metric, NULL);
    return circuit;
}

void circuit_free(Circuit *circuit)
{
    g_array_unref(circuit->steps);
    g_array_unref(circuit->inputs);
    g_free(circuit);
}

// What the inputs of one step add up to.
typedef struct {
    double value;
    double enabled_ns, running_ns;
    double unseen_ns; // the part of `enabled_ns` of those that never ran
    guint sources, unread;
    bool is_level;
} Sum;

static void add_input(Sum *sum, const Readings *readings, Id series)
{
    const SeriesSum *read = &readings->sums[series];
    double value = readings_value(readings, series);
    sum->unread += !read->count;
    if (!read->count)
        return;
    sum->sources++;
    sum->enabled_ns += (double)read->enabled_ns;
    sum->running_ns += (double)read->running_ns;
    sum->unseen_ns += isnan(value) ? (double)read->enabled_ns : 0;
    sum->value += isnan(value) ? 0 : value;
    sum->is_level = recording_series(readings->recording, series)->kind == SERIES_LEVEL;
}

// A sum that lacks some of its places would pass for the whole.
static const char *why_no_sum(const Sum *sum, const Step *step)
{
    if (sum->unread && step->why_unread)
        return step->why_unread;
    if (sum->unread || !sum->sources)
        return sum->sources ? "an event was not counted on every CPU or PMU"
                            : "nothing was read in this time";
    bool never_ran = sum->unseen_ns > 0 && sum->unseen_ns >= sum->enabled_ns;
    return never_ran ? "its counters never got a turn: other events held them, or the time was too short"
                     : NULL;
}

static double settle(const Sum *sum, const Step *step, Figure *figure)
{
    TermKind kind = step->term->kind;
    if (sum->enabled_ns > 0)
        figure->coverage = MIN(figure->coverage, sum->running_ns / sum->enabled_ns);
    if (why_no_sum(sum, step)) {
        figure->missing = why_no_sum(sum, step);
        return NAN;
    }
    if (kind != TERM_EVENT)
        return kind == TERM_SOURCE_COUNT ? sum->sources : sum->enabled_ns / NS_PER_S;
    if (sum->is_level)
        return sum->value / sum->sources;
    figure->rests_on_zero |=
        sum->value == 0 && sum->running_ns > 0 && !event_spec_is_software(step->term->event);
    return sum->unseen_ns > 0 ? sum->value * sum->enabled_ns / (sum->enabled_ns - sum->unseen_ns)
                              : sum->value;
}

typedef struct {
    const Step *step;
    const Sum *sums;
} Operands;

static double operand_value(const char *mention, void *context)
{
    const Operands *operands = context;
    const GArray *named = operands->step->term->operands;
    for (guint i = 0; i < named->len; i++)
        if (g_array_index(named, Operand, i).mention == mention)
            return operands->sums[g_array_index(operands->step->operands, guint, i)].value;
    return NAN;
}

// Counters are read one after another, and later than the tick's clock if Sonde is held up.
static double duration_ns(const Circuit *circuit, const Sum *sums, const Readings *readings)
{
    double enabled_ns = 0, counters = 0;
    for (guint i = 0; circuit->is_uncore && i < circuit->steps->len; i++) {
        enabled_ns += sums[i].enabled_ns;
        counters += sums[i].enabled_ns > 0 ? sums[i].sources : 0;
    }
    return counters > 0 ? enabled_ns / counters : (double)readings->span_ns;
}

Figure circuit_run(const Circuit *circuit, const GArray *inputs, const Readings *readings)
{
    if (circuit->missing)
        return (Figure){ NAN, NAN, .missing = circuit->missing };
    g_autofree Sum *sums = g_new0(Sum, circuit->steps->len);
    ARRAY_FOR_EACH(const Input, input, inputs)
        add_input(&sums[input->step], readings, input->tape.series);

    Figure figure = { .coverage = 1 };

    for (guint i = 0; i < circuit->steps->len; i++) {
        const Step *step = &g_array_index(circuit->steps, Step, i);
        const Term *term = step->term;
        if (term->event)
            figure.value = settle(&sums[i], step, &figure);
        else if (term->kind == TERM_DURATION)
            figure.value = readings->span_ns ? duration_ns(circuit, sums, readings) / NS_PER_S : NAN;
        else
            figure.value = term->formula
                               ? formula_evaluate(term->formula, operand_value, &(Operands){ step, sums })
                               : term->constant;
        if (term->kind == TERM_DURATION && !readings->span_ns)
            figure.missing = "the time that the counts cover is not known";
        sums[i].value = figure.value;
    }

    if (!isfinite(figure.value))
        return (Figure){ NAN, figure.missing ? NAN : figure.coverage,
                         .missing = figure.missing ? figure.missing : "its formula divides by 0" };
    return (Figure){ figure.value, figure.coverage,
                     figure.value < circuit->least || figure.value > circuit->most,
                     .rests_on_zero = figure.rests_on_zero };
}
