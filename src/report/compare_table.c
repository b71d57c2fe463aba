#include "report/compare_table.h"

#include "report/compare_values.h"

#include <string.h>

// Where a column of the result comes from.
typedef struct {
    enum { FROM_BEFORE = BEFORE, FROM_AFTER = AFTER, FROM_EITHER, FROM_CHANGE, FROM_FACTOR, FROM_NOISE } from;
    int columns[SIDES]; // in each side's table, or -1
} Source;

typedef struct {
    Side sides[SIDES];
    const Column *lead;
    Source lead_source;
    double grains[SIDES];
    GArray *columns; // of Column
    GArray *sources; // of Source
} Comparison;

Column compare_column(Column column, int side, Report *report)
{
    const char *word = side == BEFORE ? "before" : "after";
    column.id = report_printf(report, "%s_%s", column.id, word);
    column.title = report_printf(report, "%s %s", column.title, word);
    return column;
}

double compare_size_of_change(Unit unit, double before, double after)
{
    double size = fabs(after - before);
    // A change from or to nothing has no factor, and may be of a single event.
    if (unit == UNIT_OF_ROW && size > 0)
        size = before * after > 0 ? fabs(log2(after / before)) : 1;
    return fmax(size, -1);
}

static bool has_callers(const Report *report)
{
    const Table *functions = report_find_table(report, "functions");
    return !functions || !table_row_count(functions) || table_has_values(functions, "total_share");
}

// An instant, an address or a line of a listing in one run is none of another.
static bool can_join(const Table *before, const Table *after)
{
    if (after->view == VIEW_FLAME)
        return has_callers(before->report) == has_callers(after->report);
    return after->view == VIEW_TABLE || after->view == VIEW_TREE || after->view == VIEW_MATRIX ||
           after->view == VIEW_ROOFLINE;
}

static bool both_have(const Table *before, const Table *after, const char *id)
{
    bool in_before = table_has_values(before, id), in_after = table_has_values(after, id);
    return (in_before || in_after) && (in_before || !table_row_count(before)) &&
           (in_after || !table_row_count(after));
}

// The first measured column, or the first that either run has values for.
static const Column *main_column(const Table *before, const Table *after)
{
    const Column *first = NULL;
    for (const Column *column = after->columns; column->id; column++) {
        if (!column->method || unit_is_text(column->unit))
            continue;
        if (table_has_values(before, column->id) || table_has_values(after, column->id))
            return column;
        first = first ? first : column;
    }
    return first;
}

// The main value. For equal work, an amount says more than its `X_share`; otherwise it says less.
static const Column *choose_lead(const Table *before, const Table *after, bool equal_work)
{
    const Column *main = main_column(before, after);
    if (main && equal_work && g_str_equal(main->id, "share") && both_have(before, after, "time_s") &&
        table_find_column(after, "time_s") >= 0)
        return &after->columns[table_find_column(after, "time_s")];
    const char *suffix = equal_work ? "_share" : "_s";
    if (!main || !g_str_has_suffix(main->id, suffix))
        return main;
    g_autofree char *stem = g_strndup(main->id, strlen(main->id) - strlen(suffix));
    g_autofree char *other = g_strconcat(stem, equal_work ? "_s" : "_share", NULL),
                    *count = g_strconcat(stem, "_count", NULL);
    const char *ids[] = { other, count, "count" };
    for (size_t i = 0; i < (equal_work ? G_N_ELEMENTS(ids) : 1); i++)
        if (both_have(before, after, ids[i]) && table_find_column(after, ids[i]) >= 0)
            return &after->columns[table_find_column(after, ids[i])];
    return main;
}

static Source source_of(const Comparison *comparison, const char *id)
{
    return (Source){ FROM_EITHER,
                     { table_find_column(comparison->sides[BEFORE].table, id),
                       table_find_column(comparison->sides[AFTER].table, id) } };
}

static void add_column(Comparison *comparison, Column column, Source source)
{
    g_array_append_val(comparison->columns, column);
    g_array_append_val(comparison->sources, source);
}

static void add_both_sides(Comparison *comparison, Column column, Report *report)
{
    Source source = source_of(comparison, column.id);
    for (source.from = FROM_BEFORE; source.from <= FROM_AFTER; source.from++)
        add_column(comparison, compare_column(column, (int)source.from, report), source);
}

static void choose_columns(Comparison *comparison, Report *report)
{
    Column lead = *comparison->lead;
    lead.detail = lead.if_room = false;
    add_both_sides(comparison, lead, report);
    add_column(
        comparison,
        (Column){ lead.unit == UNIT_SECONDS ? "change_s" : "change", "Change", lead.unit, lead.method,
                  .meaning = report_printf(report, "%s after, less %s before.", lead.title, lead.title) },
        (Source){ FROM_CHANGE });
    if (lead.unit == UNIT_OF_ROW)
        add_column(comparison,
                   (Column){ "factor", "Factor", UNIT_FACTOR, lead.method, .meaning = "After, over before." },
                   (Source){ FROM_FACTOR });
    else if (lead.method == METHOD_SAMPLED)
        add_column(
            comparison,
            (Column){
                "within_noise", "In noise", UNIT_FLAG,
                .meaning =
                    "Whether sampling alone could give this change: it is within three standard errors." },
            (Source){ FROM_NOISE });

    const Table *table = comparison->sides[AFTER].table;
    for (const Column *column = table->columns; column->id; column++) {
        // It draws the course of one run.
        if (g_str_equal(column->id, "activity"))
            continue;
        bool is_figure = !column->key && column->unit > UNIT_ID;
        // The viewer would draw times rather than the shares that lead, and runs of unlike length as a
        // change.
        bool misleads = table->view == VIEW_FLAME && lead.unit == UNIT_RATIO && column->unit == UNIT_SECONDS;
        Column copy = *column;
        copy.detail |= is_figure;
        // Beside three figures, a narrow terminal has room for a line's text or else for one function.
        copy.if_room |=
            column->unit == UNIT_FUNCTION && (!column->key || table_find_column(table, "text") >= 0);
        if (!is_figure)
            add_column(comparison, copy, source_of(comparison, column->id));
        else if (column != comparison->lead && !misleads)
            add_both_sides(comparison, copy, report);
    }
}

typedef struct {
    const JoinedRow *joined;
    bool would_see; // the side that lacks it, if one does
    double amounts[SIDES];
    double size;
    guint first_child, next_sibling; // indexes, plus 1
} Row;

static Row weigh(const Comparison *comparison, const JoinedRow *joined)
{
    int has = joined->rows[AFTER] != NO_ROW ? AFTER : BEFORE;
    Row row = { joined, joined->rows[!has] != NO_ROW ||
                            side_would_see(&comparison->sides[!has], comparison->sides[has].table,
                                           joined->rows[has]) };
    for (int side = 0; side < SIDES; side++)
        row.amounts[side] = side_cell(&comparison->sides[side], joined->rows[side],
                                      comparison->lead_source.columns[side], row.would_see)
                                .number;
    row.size = compare_size_of_change(comparison->lead->unit, row.amounts[BEFORE], row.amounts[AFTER]);
    return row;
}

static Cell cell_of(const Comparison *comparison, const Row *row, const Source *source)
{
    if (source->from == FROM_CHANGE)
        return cell_number(row->amounts[AFTER] - row->amounts[BEFORE]);
    if (source->from == FROM_FACTOR)
        return cell_number(row->amounts[AFTER] / row->amounts[BEFORE]);
    if (source->from == FROM_NOISE)
        return is_within_noise(comparison->lead->unit, row->amounts, comparison->grains);
    int side = source->from != FROM_EITHER          ? (int)source->from
               : row->joined->rows[AFTER] != NO_ROW ? AFTER
                                                    : BEFORE;
    return side_cell(&comparison->sides[side], row->joined->rows[side], source->columns[side],
                     row->would_see);
}

static int smaller_change_first(const void *a, const void *b)
{
    return COMPARE((*(Row *const *)a)->size, (*(Row *const *)b)->size);
}

// Links siblings from the largest change down, and returns the first root.
static guint link_rows(Row *rows, guint count)
{
    g_autoptr(GPtrArray) order = g_ptr_array_sized_new(count);
    for (guint i = count; i-- > 0;)
        g_ptr_array_add(order, &rows[i]);
    g_ptr_array_sort(order, smaller_change_first);
    guint first_root = 0;
    POINTERS_FOR_EACH(Row, row, order) {
        guint *first = row->joined->parent ? &rows[row->joined->parent - 1].first_child : &first_root;
        row->next_sibling = *first;
        *first = (guint)(row - rows) + 1;
    }
    return first_root;
}

static guint next_depth_first(const Row *rows, const Row *row)
{
    if (row->first_child)
        return row->first_child;
    while (!row->next_sibling && row->joined->parent)
        row = &rows[row->joined->parent - 1];
    return row->next_sibling;
}

static void add_rows(const Comparison *comparison, Table *table)
{
    g_autoptr(GArray) joined =
        compare_join_rows(comparison->sides[BEFORE].table, comparison->sides[AFTER].table);
    g_autoptr(GArray) weighed = g_array_sized_new(false, false, sizeof(Row), joined->len);
    ARRAY_FOR_EACH(const JoinedRow, pair, joined) {
        Row row = weigh(comparison, pair);
        g_array_append_val(weighed, row);
    }
    Row *rows = (Row *)weighed->data;

    g_autofree Cell *cells = g_new(Cell, table->column_count);
    for (guint at = link_rows(rows, joined->len); at; at = next_depth_first(rows, &rows[at - 1])) {
        for (guint i = 0; i < table->column_count; i++)
            cells[i] = cell_of(comparison, &rows[at - 1], &g_array_index(comparison->sources, Source, i));
        table_add_row(table, cells, table->column_count);
    }
}

void compare_tables(const Table *before, const Table *after, bool equal_work, Report *report)
{
    const Column *lead = can_join(before, after) ? choose_lead(before, after, equal_work) : NULL;
    if (!lead)
        return;
    g_auto(Side) earlier = side_new(before, lead), later = side_new(after, lead);
    g_autoptr(GArray) columns = g_array_new(true, true, sizeof(Column)),
                      sources = g_array_new(false, false, sizeof(Source));
    Comparison comparison = { { earlier, later },
                              lead,
                              .grains = { side_grain(&earlier, lead->id), side_grain(&later, lead->id) },
                              .columns = columns,
                              .sources = sources };
    comparison.lead_source = source_of(&comparison, lead->id);
    choose_columns(&comparison, report);

    Table *table = report_add_table(report, after->id, after->title, after->view, (Column *)columns->data);
    table->meaning = report_intern(report, after->meaning);
    table->text_rows = table_find_column(after, "path") >= 0 ? 0 : MAX(before->text_rows, after->text_rows);
    add_rows(&comparison, table);
}
