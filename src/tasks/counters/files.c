// A time series goes straight to its file, so that memory does not grow with the length of a recording.
#include "tasks/counters/view.h"

#include "report/format.h"
#include "report/render.h"

// One metric in one place, and what its time series has come to.
typedef struct {
    const Gauge *gauge; // NULL if the metric is not measured there
    double least, most, sum, weight;
} Slot;

typedef struct {
    const CountersView *view;
    GPtrArray *metrics; // of const Metric *
    GPtrArray *scopes;  // of const char *
    Slot *slots;        // by scope, and then by metric
    int decimals;
    FILE *out;
} Sheet;

static void sheet_clear(Sheet *sheet)
{
    g_ptr_array_unref(sheet->metrics);
    g_ptr_array_unref(sheet->scopes);
    g_free(sheet->slots);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sheet, sheet_clear)

static Slot *slot_at(const Sheet *sheet, guint scope, guint metric)
{
    return &sheet->slots[(size_t)scope * sheet->metrics->len + metric];
}

static Sheet sheet_of(const CountersView *view, const char *set)
{
    Sheet sheet = { view, g_ptr_array_new(), g_ptr_array_new(),
                    .decimals = (int)args_integer(view->query->args, "set-precision") };
    g_autoptr(GHashTable) columns = g_hash_table_new(g_str_hash, g_str_equal);
    POINTERS_FOR_EACH(Metric, metric, view->choice.metrics) {
        if (metric->set != set)
            continue;

        g_ptr_array_add(sheet.metrics, metric);

        ARRAY_FOR_EACH(const Gauge, gauge, panel_gauges(view->panel, metric, view->by)) {
            if (gauge->is_counted && !g_hash_table_contains(columns, gauge->scope)) {
                g_hash_table_insert(columns, (void *)gauge->scope, GUINT_TO_POINTER(sheet.scopes->len));
                g_ptr_array_add(sheet.scopes, (void *)gauge->scope);
            }
        }
    }
    sheet.slots = g_new0(Slot, (size_t)sheet.scopes->len * sheet.metrics->len);
    for (guint metric = 0; metric < sheet.metrics->len; metric++)
        ARRAY_FOR_EACH(const Gauge, gauge, panel_gauges(view->panel, sheet.metrics->pdata[metric], view->by))
            if (gauge->is_counted)
                *slot_at(&sheet, GPOINTER_TO_UINT(g_hash_table_lookup(columns, gauge->scope)), metric) =
                    (Slot){ gauge, NAN, NAN };
    return sheet;
}

static void write_number(const Sheet *sheet, double number)
{
    putc_unlocked(',', sheet->out);
    if (isfinite(number))
        format_fixed_number(number, sheet->decimals, sheet->out);
}

static void write_text(const Sheet *sheet, const char *text)
{
    putc_unlocked(',', sheet->out);
    csv_write_text(text ? text : "", sheet->out);
}

static void write_totals(const Sheet *sheet)
{
    const CountersView *view = sheet->view;
    fputs("metric", sheet->out);
    POINTERS_FOR_EACH(const char, scope, sheet->scopes)
        write_text(sheet, scope);
    fputs(",unit,coverage,note\n", sheet->out);
    for (guint row = 0; row < sheet->metrics->len; row++) {
        const Metric *metric = sheet->metrics->pdata[row];
        Figure total = panel_read_total(view->panel, metric, view->readings);
        const char *note = figure_note(total);
        csv_write_text(metric->name, sheet->out);
        for (guint scope = 0; scope < sheet->scopes->len; scope++) {
            const Gauge *gauge = slot_at(sheet, scope, row)->gauge;
            Figure figure = gauge ? gauge_read(gauge, view->readings) : (Figure){ NAN, NAN };
            write_number(sheet, figure.value);
            total.coverage = fmin(total.coverage, figure.coverage);
            note = note ? note : figure_note(figure);
        }
        write_text(sheet, metric->unit);
        write_number(sheet, total.coverage);
        write_text(sheet, note);
        putc_unlocked('\n', sheet->out);
    }
}

static void write_interval(const Readings *readings, void *context)
{
    const Sheet *sheet = context;
    for (guint scope = 0; scope < sheet->scopes->len; scope++) {
        format_fixed_number(seconds_of(readings->from_ns), 3, sheet->out);
        write_text(sheet, sheet->scopes->pdata[scope]);
        double coverage = NAN;
        const char *impossible = NULL;
        for (guint metric = 0; metric < sheet->metrics->len; metric++) {
            Slot *slot = slot_at(sheet, scope, metric);
            Figure figure = slot->gauge ? gauge_read(slot->gauge, readings) : (Figure){ NAN, NAN };
            write_number(sheet, figure.value);
            coverage = fmin(coverage, figure.coverage);
            impossible = figure.is_impossible ? slot->gauge->metric->name : impossible;
            if (isnan(figure.value) || figure.is_impossible)
                continue;
            double weight = (double)MAX(readings->span_ns, 1);
            *slot = (Slot){ slot->gauge, fmin(slot->least, figure.value), fmax(slot->most, figure.value),
                            slot->sum + weight * figure.value, slot->weight + weight };
        }
        write_number(sheet, coverage);
        write_text(sheet, impossible);
        putc_unlocked('\n', sheet->out);
    }
}

static bool write_series(Sheet *sheet, GError **error)
{
    fputs("time_s,scope", sheet->out);
    POINTERS_FOR_EACH(const Metric, metric, sheet->metrics)
        write_text(sheet, metric->name);
    fputs(",coverage,impossible\n", sheet->out);
    const Query *query = sheet->view->query;
    uint64_t step_ns = MAX(query_interval_ns(query), query->recording->session->poll_ns);
    if (!readings_by_window(query->recording, query->from_ns, query->to_ns, step_ns, write_interval, sheet,
                            error))
        return false;

    static const char *const summaries[] = { "MIN", "MAX", "AVG" };
    for (size_t summary = 0; summary < G_N_ELEMENTS(summaries); summary++) {
        for (guint scope = 0; scope < sheet->scopes->len; scope++) {
            fputs(summaries[summary], sheet->out);
            write_text(sheet, sheet->scopes->pdata[scope]);
            for (guint metric = 0; metric < sheet->metrics->len; metric++) {
                const Slot *slot = slot_at(sheet, scope, metric);
                write_number(sheet, slot->weight > 0 ? (double[]){ slot->least, slot->most,
                                                                   slot->sum / slot->weight }[summary]
                                                     : NAN);
            }
            fputs(",,\n", sheet->out);
        }
    }
    return true;
}

static bool write_set(const CountersView *view, const char *set, const FileMaker *maker, GError **error)
{
    g_auto(Sheet) sheet = sheet_of(view, set);
    g_autofree char *name = g_strcanon(g_strdup(set), G_CSET_a_2_z G_CSET_DIGITS "-_", '_');
    g_autofree char *totals = g_strdup_printf("_%s.csv", name),
                    *series = g_strdup_printf("_%s_timeseries.csv", name);
    if (!(sheet.out = maker->open(maker, totals, error)))
        return false;
    write_totals(&sheet);
    return !args_given(view->query->args, "time-series") ||
           ((sheet.out = maker->open(maker, series, error)) && write_series(&sheet, error));
}

bool counters_write_files(const Query *query, const FileMaker *maker, GError **error)
{
    g_autoptr(CountersView) view = counters_view_new(query, error);
    if (!view)
        return false;
    const char *set = NULL;
    POINTERS_FOR_EACH(const Metric, metric, view->choice.metrics)
        if (metric->set != set && !write_set(view, set = metric->set, maker, error))
            return false;
    return true;
}
