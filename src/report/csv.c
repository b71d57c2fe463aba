// One rectangle, so that any CSV reader takes it: a row names its table, and is empty under other tables'
// columns. Facts, findings and notes are rows too.
#include "base/text.h"
#include "report/format.h"
#include "report/render.h"

#include <string.h>

typedef struct {
    FILE *out; // NULL while the columns are being gathered
    GPtrArray *ids;
    GArray *cells; // of Cell: the row in hand
} Sheet;

void csv_write_text(const char *text, FILE *out)
{
    g_autofree char *printable = text_printable(text);
    // A spreadsheet would run it as a formula.
    char first = printable[strspn(printable, " ")];
    bool is_formula = first && strchr("=+-@", first);
    bool is_quoted = strpbrk(printable, ",;\"") || *printable == ' ';
    fputs(is_quoted ? "\"" : "", out);
    fputs(is_formula ? "'" : "", out);
    for (const char *at = printable; *at; at++) {
        if (*at == '"')
            putc_unlocked('"', out);
        putc_unlocked(*at, out);
    }
    fputs(is_quoted ? "\"" : "", out);
}

static void set(Sheet *sheet, const char *id, Cell cell)
{
    guint index = sheet->ids->len;
    if (!g_ptr_array_find_with_equal_func(sheet->ids, id, g_str_equal, &index)) {
        g_ptr_array_add(sheet->ids, (char *)id);
        g_array_set_size(sheet->cells, sheet->ids->len);
    }
    g_array_index(sheet->cells, Cell, index) = cell;
}

static void end_row(Sheet *sheet)
{
    for (guint i = 0; i < sheet->cells->len; i++) {
        Cell *cell = &g_array_index(sheet->cells, Cell, i);
        if (sheet->out) {
            if (cell->text)
                csv_write_text(cell->text, sheet->out);
            else if (!cell_is_missing(*cell))
                format_plain_number(cell->number, sheet->out);
            fputc(i + 1 < sheet->cells->len ? ',' : '\n', sheet->out);
        }
        *cell = cell_missing();
    }
}

static void start_row(Sheet *sheet, const char *table, guint interval)
{
    set(sheet, "table", cell_text(table));
    if (interval)
        set(sheet, "interval", cell_count(interval));
}

static char *methods_of(const Table *table)
{
    GString *names = g_string_new(NULL);
    for (guint i = 0; i < table->column_count; i++) {
        const char *name = method_name(table->columns[i].method);
        if (name && !strstr(names->str, name))
            g_string_append_printf(names, "%s%s", names->len ? " and " : "", name);
    }
    return g_string_free(names, !names->len);
}

static void add_table(Sheet *sheet, const Table *table, guint interval)
{
    g_autofree char *methods = methods_of(table);
    guint count = table_row_count(table);
    for (guint row = 0; row < (sheet->out ? count : 1); row++) {
        start_row(sheet, table->id, interval);
        for (guint i = 0; i < table->column_count; i++)
            set(sheet, table->columns[i].id, count ? table_row(table, row)[i] : cell_missing());
        set(sheet, "method", cell_text(methods));
        end_row(sheet);
    }
}

static void add_report(Sheet *sheet, const Report *report, guint interval)
{
    POINTERS_FOR_EACH(const Table, table, report->tables)
        add_table(sheet, table, interval);
    ARRAY_FOR_EACH(const Fact, fact, report->facts) {
        start_row(sheet, "facts", interval);
        set(sheet, "id", cell_text(fact->column.id));
        set(sheet, "value", fact->value);
        set(sheet, "method", cell_text(method_name(fact->column.method)));
        end_row(sheet);
    }
    ARRAY_FOR_EACH(const Finding, finding, report->findings) {
        start_row(sheet, "findings", interval);
        set(sheet, "id", cell_text(finding->id));
        set(sheet, "severity", cell_text(severity_name(finding->severity)));
        set(sheet, "where", cell_text(finding->where));
        set(sheet, "evidence", cell_text(finding->evidence));
        set(sheet, "advice", cell_text(finding->advice));
        if (finding->gain_s)
            set(sheet, "gain_s", cell_number(finding->gain_s));
        end_row(sheet);
    }
    POINTERS_FOR_EACH(const char, note, report->notes) {
        start_row(sheet, "notes", interval);
        set(sheet, "value", cell_text(note));
        end_row(sheet);
    }
    for (guint i = 0; i < report->intervals->len; i++)
        add_report(sheet, report->intervals->pdata[i], i + 1);
}

void render_csv(const Report *report, FILE *out)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(Cell));
    Sheet sheet = { NULL, ids, cells };
    add_report(&sheet, report, 0);

    sheet.out = out;
    POINTERS_FOR_EACH(const char, id, ids)
        set(&sheet, id, cell_text(id));
    end_row(&sheet);
    add_report(&sheet, report, 0);
}
