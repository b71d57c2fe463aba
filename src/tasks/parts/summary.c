#include "tasks/parts/summary.h"

#include "report/format.h"
#include "tasks/context.h"
#include "tasks/parts/context.h"
#include "tasks/parts/odd.h"

enum { FIGURES_IN_TEXT = 2, FIGURES_IF_ROOM = 5, TEXT_ROWS = 40, FINDINGS_MAX = 20, METRICS_MAX = 24 };

// One thing that the parts' reports say.
typedef struct {
    Column column;
    bool is_context; // of the machine, and no measurement
    Cell *cells;     // by part
} Figure;

// A finding that some parts have, as the first of them words it.
typedef struct {
    Finding finding;
    GArray *parts; // of int
} Shared;

typedef struct {
    const Task *task;
    const Query *query;
    Report *report;
    guint count;
    GArray *figures;       // of Figure
    GArray *shared;        // of Shared
    const char **refusals; // by part: why it has no report
    GError *first_refusal;
    guint reported;
    guint *oddities; // by part: the figures in which it stands out
} Summary;

bool parts_want_summary(const Task *task, const Recording *recording)
{
    return recording_has_parts(recording) &&
           (!task->reports_jobs || recording_parts_kind(recording) == PARTS_OF_NODES);
}

static const char *kind_of(const Summary *summary)
{
    return parts_kind_name(recording_parts_kind(summary->query->recording));
}

static bool is_of_nodes(const Summary *summary)
{
    return recording_parts_kind(summary->query->recording) == PARTS_OF_NODES;
}

static void set_figure(Summary *summary, const Part *part, Column column, bool is_context, Cell value)
{
    Report *report = summary->report;
    if (cell_is_missing(value))
        return;
    const char *id = report_intern(report, column.id);
    Figure *found = NULL;
    ARRAY_FOR_EACH(Figure, figure, summary->figures)
        found = figure->column.id == id ? figure : found;
    if (!found) {
        Figure figure = { { id, report_intern(report, column.title), column.unit, column.method,
                            .meaning = column.meaning ? report_intern(report, column.meaning) : NULL },
                          is_context,
                          g_new(Cell, summary->count) };
        for (guint i = 0; i < summary->count; i++)
            figure.cells[i] = cell_missing();
        g_array_append_val(summary->figures, figure);
        found = &g_array_index(summary->figures, Figure, summary->figures->len - 1);
    }
    // A figure that was got in two ways claims the weaker.
    found->column.method = MAX(found->column.method, column.method);
    found->cells[part->index] = value.text ? cell_text(report_intern(report, value.text)) : value;
}

static void take_facts(Summary *summary, const Part *part, const Report *own)
{
    static const char *const of_machine[] = { "cpu_model", "kernel", "architecture", "cpus", NULL };
    ARRAY_FOR_EACH(const Fact, fact, own->facts) {
        Column column = fact->column;
        bool is_measured =
            fact->group == FACT_HEADLINE && column.method && !column.detail && column.unit > UNIT_ID;
        if (is_measured || g_strv_contains(of_machine, column.id))
            set_figure(summary, part, column, !is_measured, fact->value);
    }
}

// The function that leads the first table of functions.
static void take_top_function(Summary *summary, const Part *part, const Report *own)
{
    const Table *functions = report_find_table(own, "functions");
    if (functions && table_row_count(functions))
        set_figure(summary, part, (Column){ "top_function", "Top function", UNIT_FUNCTION }, false,
                   table_cell(functions, 0, "function"));
}

// `counters` has its figures in a table.
static void take_metrics(Summary *summary, const Part *part, const Report *own)
{
    const Table *totals = report_find_table(own, "totals");
    int value = totals && table_find_column(totals, "metric") >= 0 ? table_find_column(totals, "value") : -1;
    for (guint row = 0; value >= 0 && row < MIN(table_row_count(totals), METRICS_MAX); row++) {
        const char *name = table_cell(totals, row, "metric").text;
        g_autofree char *id = g_strconcat("metric:", name, NULL);
        Column column = { id, name, table_unit(totals, row, value), totals->columns[value].method };
        if (name)
            set_figure(summary, part, column, false, table_row(totals, row)[value]);
    }
}

static void take_findings(Summary *summary, const Part *part, const Report *own)
{
    Report *report = summary->report;
    ARRAY_FOR_EACH(const Finding, finding, own->findings) {
        Shared *found = NULL;
        ARRAY_FOR_EACH(Shared, shared, summary->shared)
            if (g_str_equal(shared->finding.id, finding->id) &&
                g_strcmp0(shared->finding.where, finding->where) == 0)
                found = shared;
        if (!found && summary->shared->len == FINDINGS_MAX)
            continue;
        if (!found) {
            Shared shared = { { report_intern(report, finding->id), finding->severity,
                                finding->where ? report_intern(report, finding->where) : NULL,
                                report_intern(report, finding->evidence),
                                report_intern(report, finding->advice) },
                              g_array_new(false, false, sizeof(int)) };
            g_array_append_val(summary->shared, shared);
            found = &g_array_index(summary->shared, Shared, summary->shared->len - 1);
        }
        if (!found->parts->len || g_array_index(found->parts, guint, found->parts->len - 1) != part->index)
            g_array_append_val(found->parts, part->index);
    }
}

// A part that cannot be reported, as it lacks a --function say, costs only its own row.
static bool take_part(const Part *part, Recording *opened, void *pointer, G_GNUC_UNUSED GError **error)
{
    Summary *summary = pointer;
    g_autoptr(GError) refusal = NULL;
    opened->session->interval_ns = 0;
    g_autoptr(Report) own = task_report(summary->task, opened, summary->query->args, false, &refusal);
    if (!own) {
        summary->refusals[part->index] = report_intern(summary->report, refusal->message);
        if (!summary->first_refusal)
            summary->first_refusal = g_steal_pointer(&refusal);
        return true;
    }
    summary->reported++;
    take_top_function(summary, part, own);
    take_facts(summary, part, own);
    take_metrics(summary, part, own);
    take_findings(summary, part, own);
    return true;
}

static const char *state_of(const Summary *summary, const Part *part)
{
    bool is_in_progress = summary->query->recording->is_in_progress && !part->problem;
    switch (part->state) {
    case PART_MISSING:
        return is_in_progress ? "starting" : part->problem ? "failed" : "missing";
    case PART_CUT_SHORT:
        return is_in_progress ? "recording" : "cut short";
    default:
        return "done";
    }
}

static Cell name_of(const Summary *summary, const Part *part)
{
    return is_of_nodes(summary) ? cell_text(part->name) : cell_count(part->index);
}

static void add_parts_table(const Summary *summary)
{
    const Recording *recording = summary->query->recording;
    bool nodes = is_of_nodes(summary), any_failed = false;
    for (guint i = 0; i < summary->count; i++)
        any_failed |= recording_part(recording, i)->exit_status > 0;
    const Column first[] = {
        { kind_of(summary), nodes ? "Node" : "Rank", nodes ? UNIT_TEXT : UNIT_ID, .key = true },
        { "host", "Host", UNIT_TEXT, .detail = nodes, .if_room = true },
        { "state", "State", UNIT_TEXT },
        { "cause", "Cause", UNIT_TEXT, .detail = true,
          .meaning = "Why it failed, or why its collection ended." },
        { "exit_status", "Exit", UNIT_ID, .detail = !any_failed },
        { "start_s", "Started", UNIT_SECONDS, .detail = true,
          .meaning = "How long after the first it started." },
        { "oddities", "Odd in", UNIT_COUNT, .detail = true,
          .meaning = "The figures in which it stands out." },
    };
    g_autoptr(GArray) columns = g_array_new(true, true, sizeof(Column));
    g_array_append_vals(columns, first, G_N_ELEMENTS(first));
    guint shown = 0;
    ARRAY_FOR_EACH(const Figure, figure, summary->figures) {
        Column column = figure->column;
        shown += !figure->is_context;
        column.detail = figure->is_context || shown > FIGURES_IF_ROOM;
        column.if_room = shown > FIGURES_IN_TEXT;
        g_array_append_val(columns, column);
    }
    Table *table = report_add_table(summary->report, nodes ? "nodes" : "ranks", nodes ? "Nodes" : "Ranks",
                                    VIEW_TABLE, (const Column *)columns->data);
    table->text_rows = TEXT_ROWS;
    g_autofree Cell *row = g_new(Cell, columns->len);
    for (guint i = 0; i < summary->count; i++) {
        const Part *part = recording_part(recording, i);
        bool is_there = part->state != PART_MISSING;
        const Cell cells[] = {
            name_of(summary, part),
            cell_text(part->host),
            cell_text(state_of(summary, part)),
            cell_text(part->problem ?: summary->refusals[i] ?: part->end_cause),
            part->exit_status < 0 ? cell_missing() : cell_number(part->exit_status),
            is_there ? cell_duration(part->offset_ns) : cell_missing(),
            is_there ? cell_count(summary->oddities[i]) : cell_missing(),
        };
        memcpy(row, cells, sizeof cells);
        for (guint f = 0; f < summary->figures->len; f++)
            row[G_N_ELEMENTS(cells) + f] = g_array_index(summary->figures, Figure, f).cells[i];
        table_add_row(table, row, columns->len);
    }
}

// What each odd part is odd in, as text.
typedef struct {
    GString **evidence; // by part
    Spread *spreads;    // by figure
} Oddness;

static void find_odd_ones(const Summary *summary, const Oddness *oddness)
{
    enum { EVIDENCE_MAX = 4 };
    g_autofree bool *is_odd = g_new(bool, summary->count);
    for (guint f = 0; f < summary->figures->len; f++) {
        const Figure *figure = &g_array_index(summary->figures, Figure, f);
        Unit unit = figure->column.unit;
        oddness->spreads[f] = spread_of(figure->cells, summary->count, unit, is_odd);
        for (guint i = 0; i < summary->count; i++) {
            // One that was cut short differs for that reason.
            if (!is_odd[i] || recording_part(summary->query->recording, i)->state != PART_WHOLE ||
                ++summary->oddities[i] > EVIDENCE_MAX)
                continue;
            g_autofree char *own = format_cell(unit, figure->cells[i]),
                            *usual = format_cell(unit, oddness->spreads[f].usual);
            if (!oddness->evidence[i])
                oddness->evidence[i] = g_string_new(NULL);
            g_string_append_printf(oddness->evidence[i], "%s%s: %s, where %s is usual.",
                                   oddness->evidence[i]->len ? " " : "", figure->column.title, own, usual);
        }
    }
}

static void add_spread_table(const Summary *summary, const Spread *spreads)
{
    static const Column columns[] = {
        { "figure", "Figure", UNIT_TEXT, .key = true },
        { "unit", "Unit", UNIT_TEXT, .detail = true },
        { "least", "Least", UNIT_OF_ROW },
        { "median", "Median", UNIT_OF_ROW },
        { "most", "Most", UNIT_OF_ROW },
        { "odd", "Odd one", UNIT_TEXT,
          .meaning = "The one that is farthest from the others, if it stands out." },
        { "method", "Method", UNIT_TEXT, .if_room = true },
        { 0 },
    };
    Table *table = report_add_table(summary->report, "spread", "How they differ", VIEW_TABLE, columns);
    table->text_rows = summary->reported > 1 ? TEXT_ROWS : 0;
    for (guint f = 0; f < summary->figures->len; f++) {
        const Column *column = &g_array_index(summary->figures, Figure, f).column;
        const Spread *spread = &spreads[f];
        const Part *oddest = recording_part(summary->query->recording, spread->oddest);
        if (!unit_is_text(column->unit))
            TABLE_ADD_ROW(table, cell_text(column->title), cell_text(unit_name(column->unit)), spread->least,
                          spread->usual, spread->most, cell_text(spread->odd_count ? oddest->name : NULL),
                          cell_text(method_name(column->method)));
    }
}

static void add_odd_findings(const Summary *summary, GString **evidence)
{
    enum { ODD_ONES_MAX = 3 };
    Report *report = summary->report;
    const char *kind = kind_of(summary);
    for (int found = 0; found < ODD_ONES_MAX; found++) {
        guint oddest = summary->count;
        for (guint i = 0; i < summary->count; i++)
            if (evidence[i] && (oddest == summary->count || summary->oddities[i] > summary->oddities[oddest]))
                oddest = i;
        if (oddest == summary->count)
            return;
        const char *name = recording_part(summary->query->recording, oddest)->name;
        g_autofree char *text = g_string_free(g_steal_pointer(&evidence[oddest]), false);
        report_add_finding(
            report,
            (Finding){
                "odd-one-out", SEVERITY_MEDIUM, report_printf(report, "%s %s", kind, name), text,
                report_printf(
                    report,
                    "If the %ss should be alike, see what this one does: add --part %s to 'sonde report'.",
                    kind, name),
                is_of_nodes(summary) ? "nodes" : "ranks", oddest });
    }
}

static void add_shared_findings(const Summary *summary, Severity severity)
{
    const Recording *recording = summary->query->recording;
    ARRAY_FOR_EACH(const Shared, shared, summary->shared) {
        Finding finding = shared->finding;
        g_autofree char *names = parts_describe(recording, shared->parts);
        finding.evidence =
            shared->parts->len == 1
                ? report_printf(summary->report, "On %s: %s", names, finding.evidence)
                : report_printf(summary->report, "On %s. On %s %s: %s", names, kind_of(summary),
                                recording_part(recording, g_array_index(shared->parts, int, 0))->name,
                                finding.evidence);
        if (finding.severity == severity)
            report_add_finding(summary->report, finding);
    }
}

static void compare_parts(Summary *summary)
{
    g_autofree GString **evidence = g_new0(GString *, summary->count);
    g_autofree Spread *spreads = g_new(Spread, summary->figures->len);
    find_odd_ones(summary, &(Oddness){ evidence, spreads });
    add_parts_table(summary);
    add_spread_table(summary, spreads);
    add_shared_findings(summary, SEVERITY_HIGH);
    add_odd_findings(summary, evidence);
    add_shared_findings(summary, SEVERITY_MEDIUM);
    add_shared_findings(summary, SEVERITY_LOW);
    for (guint i = 0; i < summary->count; i++)
        if (evidence[i])
            g_string_free(evidence[i], true);
    if (summary->first_refusal)
        report_add_note(summary->report, "Not every %s could be reported: %s.", kind_of(summary),
                        summary->first_refusal->message);
}

static void figure_clear(void *figure)
{
    g_free(((Figure *)figure)->cells);
}

static void shared_clear(void *shared)
{
    g_array_unref(((Shared *)shared)->parts);
}

Report *parts_summary(const Task *task, const Query *query, GError **error)
{
    Recording *recording = query->recording;
    guint count = recording_part_count(recording);
    g_autofree char *title = g_strdup_printf("%s report of %u %s%s: %s", task->title, count,
                                             parts_kind_name(recording_parts_kind(recording)),
                                             count == 1 ? "" : "s", recording->session->target);
    g_autoptr(Report) report = report_new(task->name, title);
    g_autoptr(GArray) figures = g_array_new(false, false, sizeof(Figure));
    g_autoptr(GArray) shared = g_array_new(false, false, sizeof(Shared));
    g_array_set_clear_func(figures, figure_clear);
    g_array_set_clear_func(shared, shared_clear);
    g_autofree const char **refusals = g_new0(const char *, count);
    g_autofree guint *oddities = g_new0(guint, count);
    Summary summary = { task, query, report, count, figures, shared, refusals, .oddities = oddities };

    context_add_facts(query, report);
    recording_each_part(recording, take_part, &summary, NULL);
    g_autoptr(GError) refusal = summary.first_refusal;
    if (refusal && !summary.reported && !recording->cut_short) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return NULL;
    }
    compare_parts(&summary);
    context_add_notes(query, report);
    return g_steal_pointer(&report);
}
