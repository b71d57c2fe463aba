#include "tasks/counters/view.h"

#include "tasks/counting/counting.h"

// perf's output may hold any events, and a config has hundreds of metrics that it has nothing for.
static void add_recorded(CountersView *view)
{
    g_autoptr(GPtrArray) all = catalogue_metrics(panel_catalogue(view->panel), NULL);
    POINTERS_FOR_EACH(Metric, metric, all)
        if (!view->query->recording->session->is_imported || panel_was_asked_for(view->panel, metric))
            g_ptr_array_add(view->choice.metrics, metric);
}

static bool check_key(const CountersView *view, GError **error)
{
    if (view->choice.is_implied)
        return fail_usage(error,
                          "the recording is obfuscated: only its full config can report it, with --config");
    POINTERS_FOR_EACH(const Metric, metric, view->choice.metrics)
        if (panel_was_asked_for(view->panel, metric))
            return true;
    return fail_usage(error, "the recording is obfuscated, and has the events of none of these metrics: give "
                             "the full config that its raw one was made from");
}

CountersView *counters_view_new(const Query *query, GError **error)
{
    const Args *args = query->args;
    g_autoptr(CountersView) view = g_new(CountersView, 1);
    *view = (CountersView){ query, .by = grouping_named(args_text(args, "group-by"), BY_CPU) };
    if (args_given(args, "set-precision"))
        view->rounding = pow(10, (double)args_integer(args, "set-precision"));
    g_autoptr(Catalogue) catalogue = counting_recorded_catalogue(query, error);
    bool is_later = args_kind(args) == ARGS_OF_REPORT;
    if (!catalogue || (is_later && !choice_make(&view->choice, catalogue, args, error)))
        return NULL;
    if (!is_later)
        view->choice = (Choice){ g_ptr_array_new(), g_ptr_array_new(), .is_implied = true };

    view->panel = panel_new(query->recording, g_steal_pointer(&catalogue));
    if (query_is_narrowed_by(query, "cpu") && !panel_keep_cpus(view->panel, args_numbers(args, "cpu"))) {
        fail_usage(error, "the recording has no counts of CPU %s", args_text(args, "cpu"));
        return NULL;
    }
    POINTERS_FOR_EACH(const Metric, metric, view->choice.metrics)
        if (!panel_check(view->panel, metric, error))
            return NULL;
    if (json_is_true(json_object_get(query->recording->session->details, "obfuscated")) &&
        !check_key(view, error))
        return NULL;
    if (view->choice.is_implied)
        add_recorded(view);
    choice_sort(&view->choice);
    view->readings = readings_sum(query->recording, query->from_ns, query->to_ns, error);
    return view->readings ? g_steal_pointer(&view) : NULL;
}

void counters_view_free(CountersView *view)
{
    g_clear_pointer(&view->readings, readings_free);
    choice_clear(&view->choice);
    g_clear_pointer(&view->panel, panel_free);
    g_free(view);
}

const char *figure_note(Figure figure)
{
    return figure.is_impossible ? "impossible: do not rely on it" : figure.missing;
}
