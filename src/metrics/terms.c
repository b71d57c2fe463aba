#include "metrics/terms.h"

#include <math.h>

enum { DEPTH_MAX = 64 };

static const char *const constants[] = {
    "#smt_on",       "#core_wide", "#num_cpus", "#num_cpus_online", "#num_cores", "#num_dies",
    "#num_packages", "#slots",     "#has_pmem", "#target_cpu",      NULL,
};

struct Terms {
    const Catalogue *catalogue;
    Witness witness;
    GPtrArray *all;       // of Term *
    GHashTable *metrics;  // Metric to Term
    GHashTable *events;   // code to EventSpec
    json_t *named_events; // the catalogue's that were used, by the names that were used
    GPtrArray *path;      // of const Metric *: those that are being looked up
};

// A formula that is being looked up.
typedef struct {
    Terms *terms;
    Term *term;
    GError *error;
} Lookup;

static void term_free(void *pointer)
{
    Term *term = pointer;
    formula_free(term->formula);
    g_array_unref(term->operands);
    g_ptr_array_unref(term->events);
    g_free((char *)term->name);
    g_free(term);
}

Terms *terms_new(const Catalogue *catalogue, Witness witness)
{
    Terms *terms = g_new(Terms, 1);
    *terms = (Terms){
        catalogue,
        witness,
        .all = g_ptr_array_new_with_free_func(term_free),
        .metrics = g_hash_table_new(NULL, NULL),
        .events = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)event_spec_free),
        .named_events = json_object(),
        .path = g_ptr_array_new(),
    };
    return terms;
}

void terms_free(Terms *terms)
{
    g_ptr_array_unref(terms->all);
    g_hash_table_unref(terms->metrics);
    g_hash_table_unref(terms->events);
    json_decref(terms->named_events);
    g_ptr_array_unref(terms->path);
    g_free(terms);
}

static Term *term_new(Terms *terms, TermKind kind, const char *name, double constant)
{
    Term *term = g_new(Term, 1);
    *term = (Term){ kind, g_strdup(name), constant, .operands = g_array_new(false, false, sizeof(Operand)),
                    .events = g_ptr_array_new() };
    g_ptr_array_add(terms->all, term);
    return term;
}

static double has_event(const Terms *terms, const EventSpec *event)
{
    return terms->witness.has_event ? terms->witness.has_event(event, terms->witness.context) : NAN;
}

static double constant_named(const Terms *terms, const char *name)
{
    return terms->witness.constant ? terms->witness.constant(name, terms->witness.context) : NAN;
}

static EventSpec *known_event(const Terms *terms, const char *set, const char *name)
{
    bool is_guess;
    g_autoptr(EventSpec) event = event_spec_new(terms->catalogue, set, name, &is_guess);
    return !is_guess || has_event(terms, event) > 0 ? g_steal_pointer(&event) : NULL;
}

const EventSpec *terms_event(Terms *terms, const char *set, const char *name)
{
    g_autoptr(EventSpec) event = known_event(terms, set, name);
    if (!event)
        return NULL;
    if (event->keys && !json_object_get(terms->named_events, event->label)) {
        json_t *keys = json_copy((json_t *)event->keys);
        json_object_del(keys, "also");
        json_object_set_new(terms->named_events, event->label, keys);
    }
    EventSpec *same = g_hash_table_lookup(terms->events, event->code);
    if (!same) {
        same = g_steal_pointer(&event);
        g_hash_table_insert(terms->events, same->code, same);
    }
    return same;
}

static bool knows(const char *name, void *context)
{
    const Lookup *lookup = context;
    if (catalogue_metric(lookup->terms->catalogue, NULL, name))
        return true;
    g_autoptr(EventSpec) event = strchr(name, '@') ? NULL : known_event(lookup->terms, NULL, name);
    return event;
}

static const Term *term_of_event(Lookup *lookup, TermKind kind, const char *name)
{
    const EventSpec *event = terms_event(lookup->terms, lookup->term->metric->set, name);
    if (!event)
        return NULL;
    Term *term = term_new(lookup->terms, kind, name, NAN);
    g_ptr_array_add(term->events, (void *)(term->event = event));
    return term;
}

// `name` is as in "has_event(cycles)".
static const Term *term_of_call(Lookup *lookup, const char *name)
{
    Terms *terms = lookup->terms;
    g_auto(GStrv) words = g_strsplit_set(name, "()", 3);
    if (g_str_equal(words[0], "source_count") || g_str_equal(words[0], "aggr_nr"))
        return term_of_event(lookup, TERM_SOURCE_COUNT, words[1]);
    if (g_str_equal(words[0], "time_enabled"))
        return term_of_event(lookup, TERM_TIME_ENABLED, words[1]);
    if (!g_str_equal(words[0], "has_event"))
        return NULL;
    const EventSpec *event = terms_event(terms, lookup->term->metric->set, words[1]);
    return term_new(terms, TERM_CONSTANT, name, event ? has_event(terms, event) : 0);
}

static const Term *term_of_name(Lookup *lookup, const char *name)
{
    Terms *terms = lookup->terms;
    const Metric *own = lookup->term->metric, *metric = catalogue_metric(terms->catalogue, own->set, name);
    // A metric may be called as the event that it gives.
    const Term *namesake =
        metric && metric->keys == own->keys ? term_of_event(lookup, TERM_EVENT, name) : NULL;
    if (namesake || (metric == own && g_ascii_strcasecmp(own->formula, name) == 0))
        return namesake;

    g_autofree char *lower = g_ascii_strdown(name, -1);
    // A CPU's config may guess a constant, for counts that come without their machine.
    bool is_needless_guess = metric && *name == '#' && document_flag(metric->keys, "guess") &&
                             !isnan(constant_named(terms, lower));
    if (metric && !is_needless_guess)
        return terms_of_metric(terms, metric, &lookup->error);
    if (g_str_equal(lower, "duration_time"))
        return term_new(terms, TERM_DURATION, lower, NAN);
    if (g_strv_contains(constants, lower))
        return term_new(terms, TERM_CONSTANT, lower, constant_named(terms, lower));
    return g_str_has_suffix(name, ")") && strchr(name, '(') ? term_of_call(lookup, lower)
                                                            : term_of_event(lookup, TERM_EVENT, name);
}

static void name_the_place(const Metric *metric, GError **error)
{
    g_autofree char *line = metric->line ? g_strdup_printf(":%u", metric->line) : g_strdup("");
    g_prefix_error(error, "%s%s: in %s/%s: ", metric->origin, line, metric->set, metric->name);
    if (error && *error)
        (*error)->code = ERROR_USAGE;
}

static void add_events(GPtrArray *events, const GPtrArray *more)
{
    POINTERS_FOR_EACH(EventSpec, event, more)
        if (!g_ptr_array_find(events, event, NULL))
            g_ptr_array_add(events, event);
}

static double add_operand(const char *name, void *context)
{
    Lookup *lookup = context;
    Term *term = lookup->term;
    const Term *operand = lookup->error ? NULL : term_of_name(lookup, name);
    if (!operand && !lookup->error) {
        fail_usage(&lookup->error, "unknown name '%s' at column %d of '%s': it is no metric or event", name,
                   formula_column(term->formula, name), term->metric->formula);
        name_the_place(term->metric, &lookup->error);
    }
    if (!operand)
        return NAN;
    g_array_append_vals(term->operands, &(Operand){ name, operand }, 1);
    add_events(term->events, operand->events);
    return operand->constant;
}

static bool check_path(const Terms *terms, const Metric *metric, GError **error)
{
    guint first;
    if (g_ptr_array_find(terms->path, metric, &first)) {
        g_autoptr(GString) cycle = g_string_new(NULL);
        for (guint i = first; i < terms->path->len; i++)
            g_string_append_printf(cycle, "%s -> ", ((const Metric *)terms->path->pdata[i])->name);
        fail_usage(error, "the formulas form a cycle: %s%s", cycle->str, metric->name);
    } else if (terms->path->len >= DEPTH_MAX) {
        fail_usage(error, "metrics are built on one another over %d deep", DEPTH_MAX);
    } else {
        return true;
    }
    name_the_place(metric, error);
    return false;
}

const Term *terms_of_metric(Terms *terms, const Metric *metric, GError **error)
{
    Term *term = g_hash_table_lookup(terms->metrics, metric);
    if (term || !check_path(terms, metric, error))
        return term;
    term = term_new(terms, TERM_METRIC, metric->name, NAN);
    term->metric = metric;
    Lookup lookup = { terms, term };
    if (!(term->formula = formula_parse_knowing(metric->formula, knows, &lookup, error))) {
        g_prefix_error(error, "syntax error: ");
        name_the_place(metric, error);
        return NULL;
    }
    g_ptr_array_add(terms->path, (void *)metric);
    term->constant = formula_evaluate(term->formula, add_operand, &lookup);
    g_ptr_array_remove_index(terms->path, terms->path->len - 1);
    if (lookup.error) {
        g_propagate_error(error, lookup.error);
        return NULL;
    }
    g_hash_table_insert(terms->metrics, (void *)metric, term);
    return term;
}

GPtrArray *term_own_events(const Term *term)
{
    GPtrArray *events = g_ptr_array_new();
    ARRAY_FOR_EACH(const Operand, operand, term->operands)
        if (operand->term->event)
            add_events(events, operand->term->events);
    return events;
}

static void add_metric(json_t *sets, const Metric *metric, bool is_hidden)
{
    if (!json_object_get(sets, metric->set))
        json_object_set_new(sets, metric->set, json_object());
    json_t *set = json_object_get(sets, metric->set);
    if (json_object_get(set, metric->name))
        return;
    json_t *keys = json_copy((json_t *)metric->keys);
    if (is_hidden)
        json_object_set_new(keys, "hidden", json_string("true"));
    json_object_set_new(set, metric->name, keys);
}

json_t *terms_to_config(const Terms *terms, const GPtrArray *shown)
{
    json_t *sets = json_pack("{s{}}", "helper");
    POINTERS_FOR_EACH(const Metric, metric, shown)
        add_metric(sets, metric, false);
    POINTERS_FOR_EACH(const Term, term, terms->all) {
        if (term->metric &&
            !g_ptr_array_find((GPtrArray *)catalogue_raw_groups(terms->catalogue), term->metric, NULL))
            add_metric(sets, term->metric, true);
        // What the machine said of its events must hold for the report too.
        if (term->kind == TERM_CONSTANT && g_str_has_prefix(term->name, "has_event("))
            json_object_set_new(json_object_get(sets, "helper"), term->name,
                                json_string(term->constant != 0 ? "1" : "0"));
    }

    const Catalogue *catalogue = terms->catalogue;
    return json_pack("{ss* ss* so so so}", "title", catalogue_text(catalogue, "title"), "checked",
                     catalogue_text(catalogue, "checked"), "pmus", json_deep_copy(catalogue_pmus(catalogue)),
                     "events", json_deep_copy(terms->named_events), "metrics", sets);
}
