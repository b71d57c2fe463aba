// What a report of counts says of how they were got, and of those that it lacks.
#include "tasks/counting/counting.h"

#include "metrics/vendor/vendor.h"

void counting_add_facts(const Panel *panel, Report *report)
{
    static const struct {
        const char *key, *words;
    } checks[] = {
        { "hardware", "on hardware" },
        { "counts", "against counts recorded on hardware" },
        { "tables", "against the vendor's tables only" },
    };
    const Catalogue *catalogue = panel_catalogue(panel);
    const char *checked = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++)
        if (g_strcmp0(catalogue_text(catalogue, "checked"), checks[i].key) == 0)
            checked = checks[i].words;
    if (panel_is_of_user_mode(panel))
        report_add_note(report, "perf counted user mode only, and so no switches or migrations.");
    bool is_idle = !panel_has_hardware_counts(panel);
    report_add_fact(report, FACT_TRUST,
                    (Column){ "metrics_of", "Metrics of", UNIT_TEXT, .detail = is_idle,
                              .meaning = "The config that defines the hardware's metrics." },
                    cell_text(catalogue_text(catalogue, "title")));
    report_add_fact(report, FACT_TRUST,
                    (Column){ "checked", "Checked", UNIT_TEXT, .detail = is_idle || !checked,
                              .meaning = "How that config's events and formulas were checked." },
                    cell_text(checked));
    if (catalogue_text(catalogue, VENDOR_DROPPED_KEY))
        report_add_note(report, "%s", catalogue_text(catalogue, VENDOR_DROPPED_KEY));
}

typedef struct {
    const SeriesRecord *series;
    double count, enabled_ns, running_ns;
} Total;

void counting_add_counts_table(const Readings *readings, Report *report)
{
    static const Column columns[] = {
        { "event", "Event", UNIT_TEXT, .key = true },
        { "group", "Group", UNIT_ID, .key = true,
          .meaning = "Events of one group were counted at the same times." },
        { "count", "Count", UNIT_COUNT, METHOD_COUNTED,
          .meaning = "Over all CPUs, and scaled up for the time that it was not counted." },
        { "coverage", "Coverage", UNIT_RATIO, METHOD_COUNTED,
          .meaning = "The share of the time that it was counted." },
        { "pmu", "PMU", UNIT_TEXT, .if_room = true },
        { 0 },
    };
    const Recording *recording = readings->recording;
    g_autoptr(GArray) totals = g_array_new(false, false, sizeof(Total));
    g_auto(IntMap) rows = { 0 };
    for (Id id = 1; id < recording_id_limit(recording, RECORD_SERIES); id++) {
        const SeriesRecord *series = recording_series(recording, id);
        if (!series_is_counter(recording, series))
            continue;
        Total *total = int_map_element(&rows, int_map_pair(series->name, series->group), totals,
                                       &(Total){ series, NAN });
        double value = readings_value(readings, id);
        total->count = isnan(total->count) ? value : total->count + (isnan(value) ? 0 : value);
        total->enabled_ns += (double)readings->sums[id].enabled_ns;
        total->running_ns += (double)readings->sums[id].running_ns;
    }

    Table *table = report_add_table(report, "counts", "Events", VIEW_TABLE, columns);
    ARRAY_FOR_EACH(const Total, total, totals)
        TABLE_ADD_ROW(table, cell_text(recording_text(recording, total->series->name)),
                      cell_count(total->series->group), cell_number(total->count),
                      cell_number(total->running_ns / total->enabled_ns),
                      cell_text(recording->session->is_imported
                                    ? NULL
                                    : recording_text(recording, total->series->instance)));
}

static const char *list_names(const json_t *names, Report *report)
{
    enum { NAMED_MAX = 6 };
    size_t count = json_array_size(names), named = count > NAMED_MAX ? NAMED_MAX - 1 : count;
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < named; i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", json_string_value(json_array_get(names, i)));
    if (named < count)
        g_string_append_printf(list, " and %zu more", count - named);
    return report_intern(report, list->str);
}

void counting_note_zeros(Panel *panel, const GPtrArray *metrics, const Readings *readings, Report *report)
{
    if (!json_is_true(json_object_get(readings->recording->session->machine, "virtual")))
        return;
    g_autoptr(json_t) names = json_array();
    POINTERS_FOR_EACH(const Metric, metric, metrics)
        if (panel_read_total(panel, metric, readings).rests_on_zero)
            json_array_append_new(names, json_string(metric->name));
    if (json_array_size(names))
        report_add_note(report,
                        "An event stayed at 0 for: %s. It may not have happened, or the hypervisor may block "
                        "it: try 'sonde doctor --verify'.",
                        list_names(names, report));
}

void counting_note_missing(Panel *panel, const GPtrArray *metrics, const Readings *readings, Report *report)
{
    g_autoptr(json_t) by_reason = json_object();
    POINTERS_FOR_EACH(const Metric, metric, metrics) {
        const char *reason = panel_read_total(panel, metric, readings).missing;
        if (!reason)
            continue;
        reason = report_intern(report, reason);
        if (!json_object_get(by_reason, reason))
            json_object_set_new(by_reason, reason, json_array());
        json_array_append_new(json_object_get(by_reason, reason), json_string(metric->name));
    }
    DOCUMENT_FOR_EACH(reason, names, by_reason)
        report_add_note(report, "Not measured: %s. Cause: %s%s", list_names(names, report), reason,
                        strstr(reason, ": sudo") || strstr(reason, ". ") ? "" : ".");
}
