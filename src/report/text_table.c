#include "report/text_table.h"

#include "base/text.h"
#include "report/format.h"

#include <string.h>

enum {
    GAP = 2,
    TEXT_WIDTH_MIN = 10,
    ROOMY_TEXT_WIDTH = 36, // text is cut to this to let in a column that is shown only if there is room
    MANY_MEASURES = 7,
    SHORT_LISTING_ROWS = 80,
    LISTING_CONTEXT_ROWS = 4,
};

#define HOT_SHARE 0.2
#define WARM_SHARE 0.05
// In the list of rows to show, this stands for those of a listing that are left out.
#define SKIPPED_ROWS G_MAXUINT

typedef struct {
    const Column *column;
    guint index;
    char *title;
    GPtrArray *texts; // one for each row that is shown
    int width;
} Shown;

typedef struct {
    const Table *table;
    const TextStyle *style;
    GArray *rows;        // of guint
    GArray *columns;     // of Shown
    int main_column;     // in the table, or -1
    guint no_room_from;  // the optional columns from this one on are left out
    Method method;       // of all its measured columns, if they agree
    bool stacks_methods; // on a line under the titles, for want of room beside them
} Grid;

void text_print_in(Ink ink, const char *text, const TextStyle *style, FILE *out)
{
    static const char *const codes[] = {
        [INK_BOLD] = "1", [INK_DIM] = "2", [INK_RED] = "1;31", [INK_YELLOW] = "33"
    };
    if (style->colour)
        fprintf(out, "\033[%sm%s\033[0m", codes[ink], text);
    else
        fputs(text, out);
}

static bool has_heat(const Table *table, guint row)
{
    for (guint i = 0; i < table->column_count; i++)
        if (table->columns[i].method && table_row(table, row)[i].number > 0)
            return true;
    return false;
}

static bool is_near_heat(const Table *table, guint row)
{
    guint end = MIN(row + LISTING_CONTEXT_ROWS + 1, table_row_count(table));
    for (guint other = row - MIN(row, LISTING_CONTEXT_ROWS); other < end; other++)
        if (has_heat(table, other))
            return true;
    return false;
}

static double depth_of(const Table *table, guint row)
{
    return table_cell(table, row, "depth").number;
}

static guint label_column(const Table *table)
{
    guint index = 0;
    while (index + 1 < table->column_count && !table->columns[index].key)
        index++;
    return index;
}

static bool is_measured(const Table *table, guint row)
{
    for (guint i = 0; i < table->column_count; i++)
        if (table->columns[i].method && !cell_is_missing(table_row(table, row)[i]))
            return true;
    return false;
}

// Whether nothing under its parent has a value. Beside one that has, a missing node is worth its line.
static bool is_in_bare_branch(const Table *table, guint row)
{
    double depth = depth_of(table, row);
    while (row && depth_of(table, row - 1) >= depth)
        row--;
    for (; row < table_row_count(table) && depth_of(table, row) >= depth; row++)
        if (is_measured(table, row))
            return false;
    return true;
}

// Whether the branch at `depth` that `row` is in has a sibling after it.
static bool branch_goes_on(const Table *table, guint row, guint depth)
{
    for (row++; row < table_row_count(table); row++)
        if (depth_of(table, row) <= depth)
            return depth_of(table, row) == depth;
    return false;
}

static char *draw_branch(const Table *table, guint row, const char *label)
{
    GString *text = g_string_new(NULL);
    for (guint depth = 1; depth <= depth_of(table, row); depth++) {
        bool goes_on = branch_goes_on(table, row, depth);
        if (depth < depth_of(table, row))
            g_string_append(text, goes_on ? "│ " : "  ");
        else
            g_string_append(text, goes_on ? "├ " : "└ ");
    }
    g_string_append_printf(text, "%s%s", label, table_cell(table, row, "approximate").number > 0 ? "*" : "");
    return g_string_free(text, false);
}

static GArray *choose_rows(const Table *table, const TextStyle *style)
{
    GArray *rows = g_array_new(false, false, sizeof(guint));
    guint count = table_row_count(table), skipped = SKIPPED_ROWS;
    if (table->text_rows != G_MAXUINT)
        count = MIN(count, style->top && table->text_rows ? style->top : table->text_rows);
    bool is_long_listing = table->view == VIEW_LISTING && count > SHORT_LISTING_ROWS;
    for (guint row = 0; row < count; row++) {
        if ((table->view == VIEW_TREE && is_in_bare_branch(table, row)) ||
            (table->least_text_share && table_cell(table, row, "share").number < table->least_text_share))
            continue;
        if (!is_long_listing || is_near_heat(table, row))
            g_array_append_val(rows, row);
        else if (rows->len && g_array_index(rows, guint, rows->len - 1) != SKIPPED_ROWS)
            g_array_append_val(rows, skipped);
    }
    return rows;
}

static bool joins_line(const Table *table, guint index)
{
    return g_str_equal(table->columns[index].id, "file") && table_find_column(table, "line") >= 0;
}

static char *cell_as_text(const Grid *grid, guint row, guint index)
{
    const Table *table = grid->table;
    const Column *column = &table->columns[index];
    const Cell *cells = table_row(table, row);
    bool is_cold_line = table->view == VIEW_LISTING && column->method && cells[index].number == 0;
    bool is_lowered_flag = cells[index].number == 0 && g_str_equal(column->id, "within_noise");
    if (is_cold_line || is_lowered_flag || (cell_is_missing(cells[index]) && unit_is_text(column->unit)))
        return g_strdup("");

    bool is_change = g_str_equal(column->id, "change") || g_str_equal(column->id, "change_s");
    g_autofree char *text =
        (is_change ? format_change : format_cell)(table_unit(table, row, index), cells[index]);
    // A path is shown whole only where it is what the row is about.
    bool is_label = table_find_column(table, "function") < 0;
    char *printable = text_printable(
        column->unit == UNIT_PATH && !is_label && !grid->style->long_names ? text_basename(text) : text);
    if (column->unit == UNIT_CODE && table->view != VIEW_LISTING)
        g_strchug(printable);
    double line = joins_line(table, index) ? cells[table_find_column(table, "line")].number : NAN;
    if (isnan(line))
        return printable;
    g_autofree char *file = printable;
    return g_strdup_printf("%s:%.0f", file, line);
}

static void shown_clear(void *pointer)
{
    Shown *shown = pointer;
    g_free(shown->title);
    g_ptr_array_unref(shown->texts);
}

static bool is_worth_showing(const Grid *grid, guint index)
{
    const Table *table = grid->table;
    const Column *column = &table->columns[index];
    if (column->if_room && index >= grid->no_room_from)
        return false;
    if (column->detail || (g_str_equal(column->id, "line") && table_find_column(table, "file") >= 0))
        return false;
    ARRAY_FOR_EACH(const guint, row, grid->rows)
        if (*row != SKIPPED_ROWS && !cell_is_missing(table_row(table, *row)[index]))
            return true;
    return false;
}

static const char *stacked_method(const Grid *grid, const Column *column)
{
    return grid->stacks_methods && !grid->method && column->method ? method_name(column->method) : "";
}

static void add_column(Grid *grid, guint index)
{
    const Column *column = &grid->table->columns[index];
    const Table *table = grid->table;
    const char *name =
        table->columns[joins_line(table, index) ? (guint)table_find_column(table, "line") : index].title;
    g_autofree char *title = column->method && !grid->method && !grid->stacks_methods
                                 ? g_strdup_printf("%s (%s)", name, method_name(column->method))
                                 : g_strdup(name);
    Shown shown = { column, index, text_printable(title), g_ptr_array_new_with_free_func(g_free) };
    shown.width = MAX(text_width(shown.title), (int)strlen(stacked_method(grid, column)));
    ARRAY_FOR_EACH(const guint, row, grid->rows) {
        char *text = *row == SKIPPED_ROWS ? g_strdup("") : cell_as_text(grid, *row, index);
        if (table->view == VIEW_TREE && index == label_column(table)) {
            g_autofree char *label = text;
            text = draw_branch(table, *row, label);
        }
        shown.width = MAX(shown.width, text_width(text));
        g_ptr_array_add(shown.texts, text);
    }
    g_array_append_val(grid->columns, shown);
}

static void choose_columns(Grid *grid)
{
    const Table *table = grid->table;
    g_array_set_size(grid->columns, 0);
    for (guint i = table->column_count, methods = 0; i-- > 0;) {
        Method method = table->columns[i].method;
        if (!method || !is_worth_showing(grid, i))
            continue;
        grid->main_column = (int)i;
        methods |= 1U << method;
        grid->method = methods == 1U << method ? method : METHOD_NONE;
    }
    for (guint i = 0; i < table->column_count; i++)
        if (is_worth_showing(grid, i))
            add_column(grid, i);
}

static int width_when_cut(const Shown *shown, int text_limit)
{
    // A function that is only mentioned yields to the one that the row is about.
    bool is_mention = shown->column->unit == UNIT_FUNCTION && !shown->column->key;
    int limit = is_mention ? MAX(text_limit / 2, TEXT_WIDTH_MIN) : text_limit;
    return unit_is_text(shown->column->unit) ? MIN(shown->width, limit) : shown->width;
}

static int total_width(const Grid *grid, int text_limit)
{
    int total = 0;
    ARRAY_FOR_EACH(const Shown, shown, grid->columns)
        total += GAP + width_when_cut(shown, text_limit);
    return total;
}

// The widest columns of text give way first.
static void fit_columns(Grid *grid)
{
    int room = grid->style->width;
    guint measured = 0;
    ARRAY_FOR_EACH(const Shown, shown, grid->columns)
        measured += shown->column->method != METHOD_NONE;
    grid->stacks_methods = measured >= MANY_MEASURES && total_width(grid, ROOMY_TEXT_WIDTH) > room;
    if (grid->stacks_methods)
        choose_columns(grid);
    // Without a column, the others may agree on their method, which makes their titles shorter.
    while (grid->no_room_from && total_width(grid, ROOMY_TEXT_WIDTH) > room)
        if (grid->table->columns[--grid->no_room_from].if_room)
            choose_columns(grid);
    if (grid->style->long_names)
        return;
    int text_limit = 2 * room;
    while (text_limit > TEXT_WIDTH_MIN && total_width(grid, text_limit) > room)
        text_limit--;
    ARRAY_FOR_EACH(Shown, shown, grid->columns)
        shown->width = width_when_cut(shown, text_limit);
}

// Spaces wait for the next text, so that no line ends in them.
static void print_cell(const Grid *grid, const Shown *shown, const char *text, const Ink *ink, int *spaces,
                       FILE *out)
{
    g_autofree char *fitted = format_to_fit(shown->column->unit, text, shown->width);
    int padding = MAX(shown->width - text_width(fitted), 0);
    bool is_text = unit_is_text(shown->column->unit);
    *spaces += GAP + (is_text ? 0 : padding);
    if (*fitted) {
        fprintf(out, "%*s", *spaces, "");
        *spaces = 0;
        if (ink)
            text_print_in(*ink, fitted, grid->style, out);
        else
            fputs(fitted, out);
    }
    *spaces += is_text ? padding : 0;
}

static void print_row(const Grid *grid, guint position, FILE *out)
{
    guint row = g_array_index(grid->rows, guint, position);
    if (row == SKIPPED_ROWS) {
        text_print_in(INK_DIM, "  …", grid->style, out);
        return;
    }
    int spaces = 0;
    ARRAY_FOR_EACH(const Shown, shown, grid->columns) {
        bool is_heat = (int)shown->index == grid->main_column && shown->column->unit == UNIT_RATIO;
        double heat = is_heat ? table_row(grid->table, row)[shown->index].number : 0;
        Ink ink = heat >= HOT_SHARE ? INK_RED : INK_YELLOW;
        print_cell(grid, shown, shown->texts->pdata[position], heat >= WARM_SHARE ? &ink : NULL, &spaces,
                   out);
    }
}

static void print_title(const Grid *grid, FILE *out)
{
    g_autoptr(GString) remarks = g_string_new(method_name(grid->method));
    guint count = table_row_count(grid->table);
    if (grid->table->view != VIEW_LISTING && !grid->table->least_text_share && grid->rows->len < count)
        g_string_append_printf(remarks, "%s%s%u of %u", remarks->len ? ", " : "",
                               grid->table->view == VIEW_TREE ? "" : "first ", grid->rows->len, count);
    if (remarks->len)
        g_string_append_c(g_string_prepend(remarks, " ("), ')');

    g_autofree char *title = text_printable(grid->table->title);
    int room =
        grid->style->long_names ? G_MAXINT : MAX(grid->style->width - (int)remarks->len, TEXT_WIDTH_MIN);
    g_autofree char *fitted = format_to_fit(UNIT_TEXT, title, room);
    fputc('\n', out);
    text_print_in(INK_BOLD, fitted, grid->style, out);
    text_print_in(INK_DIM, remarks->str, grid->style, out);
    fputc('\n', out);
}

void text_print_table(const Table *table, const TextStyle *style, FILE *out)
{
    g_autoptr(GArray) rows = choose_rows(table, style), columns = g_array_new(false, false, sizeof(Shown));
    if (!rows->len)
        return;
    g_array_set_clear_func(columns, shown_clear);
    Grid grid = { table, style, rows, columns, .main_column = -1, .no_room_from = table->column_count };
    choose_columns(&grid);
    fit_columns(&grid);

    print_title(&grid, out);
    int spaces = 0;
    ARRAY_FOR_EACH(const Shown, shown, columns)
        print_cell(&grid, shown, shown->title, &(Ink){ INK_DIM }, &spaces, out);
    fputc('\n', out);
    if (grid.stacks_methods && !grid.method) {
        spaces = 0;
        ARRAY_FOR_EACH(const Shown, shown, columns)
            print_cell(&grid, shown, stacked_method(&grid, shown->column), &(Ink){ INK_DIM }, &spaces, out);
        fputc('\n', out);
    }
    for (guint position = 0; position < rows->len; position++) {
        print_row(&grid, position, out);
        fputc('\n', out);
    }
}
