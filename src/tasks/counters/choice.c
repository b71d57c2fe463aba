#include "tasks/counters/choice.h"

#include "metrics/user_config.h"
#include "report/report.h"
#include "tasks/counting/counting.h"

// One definition may stand in several sets.
static void add(Choice *choice, const Metric *metric)
{
    POINTERS_FOR_EACH(const Metric, other, choice->metrics)
        if (other->keys == metric->keys)
            return;
    g_ptr_array_add(choice->metrics, (void *)metric);
}

static bool fail_no_such_set(const Catalogue *catalogue, const char *word, GError **error)
{
    g_autoptr(json_t) sets = catalogue_sets(catalogue);
    g_autoptr(GString) list = g_string_new(NULL);
    DOCUMENT_FOR_EACH(set, unused, sets)
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", set);
    return fail_usage(error, "--config takes files and sets, and '%s' is neither. The sets are %s", word,
                      list->str);
}

static bool add_sets(Choice *choice, const Catalogue *catalogue, const Args *args, GError **error)
{
    g_auto(GStrv) words = g_strsplit(args_given(args, "config") ? args_text(args, "config") : "", ",", -1);
    for (char **word = words; *word; word++) {
        if (!*g_strstrip(*word) || counting_names_file(catalogue, *word))
            continue;
        g_autoptr(GPtrArray) metrics = catalogue_metrics(catalogue, *word);
        if (!metrics->len && !set_is_usual(*word))
            return fail_no_such_set(catalogue, *word, error);
        if (!metrics->len)
            g_ptr_array_add(choice->notes, g_strdup_printf("Not measured: the set %s. Cause: %s.", *word,
                                                           args_kind(args) == ARGS_OF_REPORT
                                                               ? "it was not collected"
                                                               : "this CPU's config has none"));
        POINTERS_FOR_EACH(const Metric, metric, metrics)
            add(choice, metric);
    }
    return true;
}

// A vendor's table has hundreds of metrics, of which a set or a name may pick some.
static void add_those_of_files(Choice *choice, const Catalogue *catalogue)
{
    POINTERS_FOR_EACH(const Metric, metric, choice->metrics)
        if (metric_is_users(metric) && !g_str_equal(metric->origin, METRICS_OPTION))
            return;
    g_autoptr(GPtrArray) all = catalogue_metrics(catalogue, NULL);
    bool has_defaults = false;
    POINTERS_FOR_EACH(const Metric, metric, all)
        has_defaults |= metric_is_users(metric) && document_flag(metric->keys, "default");
    POINTERS_FOR_EACH(const Metric, metric, all)
        if (metric_is_users(metric) && (!has_defaults || document_flag(metric->keys, "default")))
            add(choice, metric);
}

static bool check_units(const Choice *choice, GError **error)
{
    POINTERS_FOR_EACH(const Metric, metric, choice->metrics)
        if (!g_str_equal(unit_name(unit_named(metric->unit)), metric->unit))
            return fail_usage(error,
                              "%s:%u: in %s/%s: there is no unit '%s'. Use factor, ratio, count, seconds, "
                              "bytes, hertz, per_second, bytes_per_second, watts, joules or celsius",
                              metric->origin, metric->line, metric->set, metric->name, metric->unit);
    return true;
}

bool choice_make(Choice *choice, Catalogue *catalogue, const Args *args, GError **error)
{
    *choice = (Choice){ g_ptr_array_new(), g_ptr_array_new_with_free_func(g_free) };
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    if ((args_given(args, "metrics") &&
         !user_config_add_metrics(catalogue, args_text(args, "metrics"), named, error)) ||
        !add_sets(choice, catalogue, args, error))
        return false;
    POINTERS_FOR_EACH(const Metric, metric, named)
        add(choice, metric);
    if (counting_has_files(catalogue, args))
        add_those_of_files(choice, catalogue);
    choice->is_implied = !choice->metrics->len && !choice->notes->len;
    return check_units(choice, error);
}

void choice_clear(Choice *choice)
{
    g_clear_pointer(&choice->metrics, g_ptr_array_unref);
    g_clear_pointer(&choice->notes, g_ptr_array_unref);
}

void choice_add_defaults(Choice *choice, const Catalogue *catalogue)
{
    g_autoptr(GPtrArray) all = catalogue_metrics(catalogue, NULL);
    POINTERS_FOR_EACH(const Metric, metric, all)
        if (document_flag(metric->keys, "default") &&
            !document_flag(catalogue_pmu(catalogue, metric->set), "lacking"))
            add(choice, metric);
}

void choice_sort(Choice *choice)
{
    g_autoptr(GPtrArray) left = g_steal_pointer(&choice->metrics);
    choice->metrics = g_ptr_array_new();
    for (const char *set = NULL; left->len;) {
        guint first = 0;
        while (first < left->len && ((const Metric *)left->pdata[first])->set != set)
            first++;
        const Metric *leader = left->pdata[first < left->len ? first : 0];
        set = leader->set;
        for (guint i = 0; i < left->len;) {
            const Metric *metric = left->pdata[i];
            if (metric->set == set && g_strcmp0(document_string(metric->keys, "topic"),
                                                document_string(leader->keys, "topic")) == 0)
                g_ptr_array_add(choice->metrics, g_ptr_array_remove_index(left, i));
            else
                i++;
        }
    }
}
