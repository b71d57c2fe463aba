#include "tasks/counters/view.h"

#include "report/format.h"
#include "tasks/counting/counting.h"

enum { SERIES_POINTS_MAX = 1000, SERIES_COLUMNS_MAX = 200, SERIES_COLUMNS_SURE = 3, TEXT_ROWS_UNASKED = 24 };

// Below this, counts are an estimate that is worth a word.
#define FULL_COVERAGE 0.995

static const Column metric_column = { "metric", "Metric", UNIT_TEXT, .key = true };
static const Column set_column = { "set", "Set", UNIT_TEXT, .key = true, .detail = true };
static const Column unit_column = { "unit", "Unit", UNIT_TEXT, .key = true, .detail = true };
static const Column value_column = { "value", "Value", UNIT_OF_ROW, METHOD_COUNTED,
                                     .meaning = "The formula, applied to the sums of its counts." };
static const Column coverage_column = {
    "coverage", "Coverage", UNIT_RATIO, METHOD_COUNTED,
    .meaning = "The least share of the time that any of its counters ran. The rest is scaled up from that."
};

static Cell value_cell(const CountersView *view, Figure figure)
{
    return cell_number(view->rounding != 0 ? rint(figure.value * view->rounding) / view->rounding
                                           : figure.value);
}

static void add_trust(double coverage, const GString *impossible, Report *report)
{
    Column column = coverage_column;
    column.detail = !(coverage < FULL_COVERAGE);
    report_add_fact(report, FACT_TRUST, column, cell_number(coverage));
    g_autofree char *share = format_cell(UNIT_RATIO, cell_number(coverage));
    if (coverage < FULL_COVERAGE)
        report_add_note(report,
                        "Groups of counters took turns, some for only %s of the time, and their counts were "
                        "scaled up. That misleads if the work changes faster than the turns. For exact "
                        "counts, ask for fewer metrics.",
                        share);
    if (impossible->len)
        report_add_note(report,
                        "Impossible, and not to be relied on: %s. Their events were counted at different "
                        "times, or do not count what this CPU's config says: see 'sonde doctor --verify'.",
                        impossible->str);
}

// What was not measured has a note in place of a row here.
static void add_totals(const CountersView *view, Report *report)
{
    Column columns[] = {
        metric_column,
        set_column,
        unit_column,
        value_column,
        coverage_column,
        { "note", "Note", UNIT_TEXT },
        { "title", "What it is", UNIT_TEXT, .if_room = true },
        { "topic", "Topic", UNIT_TEXT, .detail = true },
        { "meaning", "Meaning", UNIT_TEXT, .detail = true },
        { "formula", "Formula", UNIT_TEXT, .detail = true },
        { 0 },
    };
    Table *table = report_add_table(report, "totals", "Metrics", VIEW_TABLE, columns);
    double coverage = NAN;
    g_autoptr(GString) impossible = g_string_new(NULL);
    POINTERS_FOR_EACH(const Metric, metric, view->choice.metrics) {
        Figure figure = panel_read_total(view->panel, metric, view->readings);
        if (figure.missing)
            continue;
        coverage = fmin(coverage, figure.coverage);
        if (figure.is_impossible)
            g_string_append_printf(impossible, "%s%s", impossible->len ? ", " : "", metric->name);
        TABLE_ADD_ROW(table, cell_text(metric->name), cell_text(metric->set), cell_text(metric->unit),
                      value_cell(view, figure), cell_number(figure.coverage),
                      cell_text(figure.is_impossible ? "impossible" : NULL),
                      cell_text(document_string(metric->keys, "title")),
                      cell_text(document_string(metric->keys, "topic")),
                      cell_text(document_string(metric->keys, "meaning")), cell_text(metric->formula));
    }
    table->text_rows = table_row_count(table);
    table->columns[table_find_column(table, "coverage")].detail = !(coverage < FULL_COVERAGE);
    add_trust(coverage, impossible, report);
}

static void add_metrics(const CountersView *view, Report *report)
{
    const Column columns[] = {
        metric_column,
        { "scope", "Scope", UNIT_TEXT, .key = true },
        set_column,
        unit_column,
        value_column,
        coverage_column,
        { "impossible", "Impossible", UNIT_FLAG, .detail = true,
          .meaning = "The value is outside what the metric can be." },
        { "note", "Note", UNIT_TEXT, .meaning = "Why the value is missing, or not to be relied on." },
        { "title", "What it is", UNIT_TEXT, .detail = true },
        { 0 },
    };
    Table *table = report_add_table(report, "metrics", "Metrics by place", VIEW_TABLE, columns);
    POINTERS_FOR_EACH(const Metric, metric, view->choice.metrics) {
        ARRAY_FOR_EACH(const Gauge, gauge, panel_gauges(view->panel, metric, view->by)) {
            Figure figure = gauge_read(gauge, view->readings);
            TABLE_ADD_ROW(table, cell_text(metric->name), cell_text(gauge->scope), cell_text(metric->set),
                          cell_text(metric->unit), value_cell(view, figure), cell_number(figure.coverage),
                          figure.missing ? cell_missing() : cell_number(figure.is_impossible),
                          cell_text(figure_note(figure)), cell_text(metric->title));
        }
    }
    const Args *args = view->query->args;
    bool is_asked = args_given(args, "verbose") || args_given(args, "top") || view->by != BY_CPU ||
                    args_given(args, "group-by") || args_given(args, "cpu");
    table->text_rows =
        is_asked && table_row_count(table) > view->choice.metrics->len ? table_row_count(table) : 0;
}

typedef struct {
    const CountersView *view;
    GPtrArray *gauges;
    Table *table;
} Series;

static void add_point(const Readings *readings, void *context)
{
    const Series *series = context;
    Cell cells[SERIES_COLUMNS_MAX + 1] = { cell_duration(readings->from_ns) };
    for (guint i = 0; i < series->gauges->len; i++)
        cells[i + 1] = value_cell(series->view, gauge_read(series->gauges->pdata[i], readings));
    table_add_row(series->table, cells, series->gauges->len + 1);
}

// Its size is bounded. Every interval of every place is for --time-series.
static bool add_series(const CountersView *view, Report *report, GError **error)
{
    const Query *query = view->query;
    uint64_t interval_ns = query_interval_ns(query);
    uint64_t step_ns = readings_step_ns(query->recording, query->from_ns, query->to_ns, SERIES_POINTS_MAX);
    step_ns = interval_ns ? (step_ns + interval_ns - 1) / interval_ns * interval_ns : step_ns;
    if (!query->recording->session->poll_ns || view->readings->to_ns - query->from_ns <= step_ns ||
        (!interval_ns && query->extent != EXTENT_FULL))
        return true;

    g_autoptr(GPtrArray) gauges = g_ptr_array_new();
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    Column columns[SERIES_COLUMNS_MAX + 2] = { { "time_s", "From", UNIT_SECONDS, .key = true } };
    g_hash_table_add(ids, "time_s");
    POINTERS_FOR_EACH(const Metric, metric, view->choice.metrics) {
        if (gauges->len == SERIES_COLUMNS_MAX ||
            panel_read_total(view->panel, metric, view->readings).missing)
            continue;
        const char *id = g_hash_table_add(ids, (void *)metric->name)
                             ? metric->name
                             : report_printf(report, "%s/%s", metric->set, metric->name);
        g_ptr_array_add(gauges, panel_gauges(view->panel, metric, BY_SYSTEM)->data);
        columns[gauges->len] = (Column){ id,
                                         id,
                                         unit_named(metric->unit),
                                         METHOD_COUNTED,
                                         .if_room = gauges->len > SERIES_COLUMNS_SURE,
                                         .meaning = document_string(metric->keys, "title") };
    }
    g_autofree char *step = format_cell(UNIT_SECONDS, cell_duration(step_ns));
    Series series = { view, gauges, report_add_table(report, "series", "Over time", VIEW_SERIES, columns) };
    series.table->meaning = report_printf(report, "Each row covers %s, and the last what is left.", step);
    series.table->text_rows = interval_ns ? TEXT_ROWS_UNASKED : 0;
    return readings_by_window(query->recording, query->from_ns, query->to_ns, step_ns, add_point, &series,
                              error);
}

bool counters_add_tables(const CountersView *view, Report *report, GError **error)
{
    add_totals(view, report);
    add_metrics(view, report);
    if (view->query->extent == EXTENT_BRIEF)
        return true;
    if (!add_series(view, report, error))
        return false;
    counting_add_counts_table(view->readings, report);
    if (!args_given(view->query->args, "verbose") && !view->query->recording->session->is_imported)
        report_find_table(report, "counts")->text_rows = 0;
    return true;
}
