#include "tasks/memory/study.h"

#include "base/parse.h"

// A series of many rows gets fewer windows.
enum { WINDOWS_MIN = 20, WINDOWS_MAX = 600, SERIES_ROWS = 60000 };

const Metric *study_metric(const Study *study, const char *prefix, const char *suffix)
{
    g_autofree char *name = g_strconcat(prefix, "_", suffix, NULL);
    const Metric *metric = catalogue_metric(panel_catalogue(study->panel), MEMORY_SET, name);
    return metric && g_str_equal(metric->set, MEMORY_SET) ? metric : NULL;
}

static double trusted(Figure figure)
{
    return figure.is_impossible ? NAN : figure.value;
}

double study_total(const Study *study, const Metric *metric)
{
    return metric ? trusted(panel_read_total(study->panel, metric, study->readings)) : NAN;
}

void study_add_fact(const Study *study, Column column, double value)
{
    if (!isnan(value))
        report_add_fact(study->report, FACT_HEADLINE, column, cell_number(value));
}

static void spot_clear(void *pointer)
{
    Spot *spot = pointer;
    for (int slot = 0; slot < SPOT_SLOTS; slot++)
        g_clear_pointer(&spot->slots[slot], g_ptr_array_unref);
}

Spots *spots_new(void)
{
    Spots *spots = g_array_new(false, false, sizeof(Spot));
    g_array_set_clear_func(spots, spot_clear);
    return spots;
}

// The one node or package of the CPUs in `package`, or with -1 of all CPUs. -1 if they lie in several.
static int sole_part(const Topology *topology, int package, Grouping part)
{
    int found = -1;
    ARRAY_FOR_EACH(const CpuPlace, place, topology) {
        if (package >= 0 && place->package != package)
            continue;
        if (found >= 0 && place_number(*place, part) != found)
            return -1;
        found = place_number(*place, part);
    }
    return found;
}

static bool splits_by(const Study *study, const Metric *metric, Grouping by)
{
    return g_str_has_prefix(g_array_index(panel_gauges(study->panel, metric, by), Gauge, 0).scope,
                            grouping_name(by));
}

// A PMU is opened on one CPU, whose node is the PMU's only if the PMU counts for no more than that node.
static Spot spot_of(const Study *study, const Gauge *gauge)
{
    const Topology *topology = panel_topology(study->panel);
    Spot spot = { report_intern(study->report, gauge->scope) };
    spot.package = splits_by(study, gauge->metric, BY_PACKAGE) ? gauge->place.package
                                                               : sole_part(topology, -1, BY_PACKAGE);
    spot.node = splits_by(study, gauge->metric, BY_NODE) ? gauge->place.node
                                                         : sole_part(topology, spot.package, BY_NODE);
    return spot;
}

// The metric's key `channel` names it, or else `controller` picks it out of the PMU's name.
static const char *controller_of(const Study *study, const Gauge *gauge)
{
    const char *channel = document_string(gauge->metric->keys, "channel");
    const char *pattern = document_string(gauge->metric->keys, "controller");
    if (channel || g_strcmp0(gauge->pmu, gauge->scope) != 0)
        return channel ? report_intern(study->report, channel) : NULL;
    g_autoptr(GRegex) regex = pattern ? g_regex_new(pattern, 0, 0, NULL) : NULL;
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *name =
        regex && g_regex_match(regex, gauge->pmu, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
    return report_intern(study->report, name ? name : gauge->pmu);
}

static Spot *find_or_add(Spots *spots, Spot wanted)
{
    ARRAY_FOR_EACH(Spot, spot, spots)
        if (spot->controller == wanted.controller && spot->package == wanted.package &&
            (wanted.controller || spot->scope == wanted.scope))
            return spot;
    g_array_append_val(spots, wanted);
    return &g_array_index(spots, Spot, spots->len - 1);
}

void spots_add(Spots *spots, const Study *study, const Metric *metric, Grouping by, int slot)
{
    const GArray *gauges = metric ? panel_gauges(study->panel, metric, by) : NULL;
    if (!gauges ||
        (gauges->len == 1 && isnan(gauge_read(&g_array_index(gauges, Gauge, 0), study->readings).value)))
        return;
    ARRAY_FOR_EACH(const Gauge, gauge, gauges) {
        if (g_str_has_prefix(gauge->scope, grouping_name(BY_CPU)) &&
            !query_takes(study->query, "cpu", gauge->place.cpu))
            continue;
        Spot wanted = spot_of(study, gauge);
        wanted.controller = by == BY_CPU ? controller_of(study, gauge) : NULL;
        Spot *spot = find_or_add(spots, wanted);
        if (!spot->slots[slot])
            spot->slots[slot] = g_ptr_array_new();
        g_ptr_array_add(spot->slots[slot], (void *)gauge);
    }
}

double spot_read(const Spot *spot, int slot, const Readings *readings, double *coverage)
{
    if (!spot->slots[slot])
        return NAN;
    double sum = 0;
    POINTERS_FOR_EACH(const Gauge, gauge, spot->slots[slot]) {
        Figure figure = gauge_read(gauge, readings);
        sum += trusted(figure);
        *coverage = fmin(*coverage, figure.coverage);
    }
    return sum;
}

void study_add_row(Table *table, const Readings *readings, const Cell *cells, guint count)
{
    guint first = table->view == VIEW_SERIES;
    Cell *row = g_newa(Cell, count + 1);
    row[0] = cell_duration(readings->from_ns);
    memcpy(row + first, cells, count * sizeof *cells);
    table_add_row(table, row, count + first);
}

typedef struct {
    Table *table;
    RowFiller *fill;
    const void *data;
} Series;

static void fill_window(const Readings *readings, void *context)
{
    const Series *series = context;
    series->fill(series->table, readings, series->data);
}

bool study_add_series(const Study *study, const Table *table, RowFiller *fill, const void *data,
                      GError **error)
{
    const Query *query = study->query;
    guint windows = CLAMP(SERIES_ROWS / MAX(table_row_count(table), 1), WINDOWS_MIN, WINDOWS_MAX);
    uint64_t step_ns = readings_step_ns(query->recording, query->from_ns, query->to_ns, windows);
    bool is_wanted = query->extent == EXTENT_FULL || (query->extent == EXTENT_USUAL && table->text_rows &&
                                                      args_is(query->args, "format", "json"));
    if (!is_wanted || query->from_ns + step_ns >= MIN(query->to_ns, query->recording->elapsed_ns))
        return true;

    g_autofree Column *columns = g_new0(Column, table->column_count + 2);
    columns[0] = (Column){ "time_s", "Time", UNIT_SECONDS, .key = true };
    memcpy(columns + 1, table->columns, table->column_count * sizeof *columns);
    Report *report = study->report;
    Series series = { report_add_table(report, report_printf(report, "%s_over_time", table->id),
                                       report_printf(report, "%s over time", table->title), VIEW_SERIES,
                                       columns),
                      fill, data };
    series.table->text_rows = 0;
    return readings_by_window(query->recording, query->from_ns, query->to_ns, step_ns, fill_window, &series,
                              error);
}
