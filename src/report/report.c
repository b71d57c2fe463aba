#include "report/report.h"

static void table_free(void *pointer)
{
    Table *table = pointer;
    g_free(table->columns);
    g_array_unref(table->cells);
    g_free(table);
}

Report *report_new(const char *task, const char *title)
{
    Report *report = g_new0(Report, 1);
    report->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    report->task = report_intern(report, task);
    report->title = report_intern(report, title);
    report->facts = g_array_new(false, false, sizeof(Fact));
    report->findings = g_array_new(false, false, sizeof(Finding));
    report->notes = g_ptr_array_new();
    report->tables = g_ptr_array_new_with_free_func(table_free);
    report->intervals = g_ptr_array_new_with_free_func((GDestroyNotify)report_free);
    return report;
}

void report_free(Report *report)
{
    g_ptr_array_unref(report->intervals);
    g_ptr_array_unref(report->tables);
    g_ptr_array_unref(report->notes);
    g_array_unref(report->findings);
    g_array_unref(report->facts);
    g_hash_table_unref(report->texts);
    g_free(report);
}

const char *report_intern(Report *report, const char *text)
{
    if (!text)
        return NULL;
    const char *known = g_hash_table_lookup(report->texts, text);
    if (known)
        return known;

    char *valid = g_utf8_make_valid(text, -1);
    known = g_hash_table_lookup(report->texts, valid);
    if (known) {
        g_free(valid);
        return known;
    }
    g_hash_table_add(report->texts, valid);
    return valid;
}

const char *report_printf(Report *report, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    return report_intern(report, text);
}

static Column intern_column(Report *report, Column column)
{
    column.id = report_intern(report, column.id);
    column.title = report_intern(report, column.title);
    column.meaning = report_intern(report, column.meaning);
    return column;
}

void report_add_fact(Report *report, FactGroup group, Column column, Cell value)
{
    value.text = report_intern(report, value.text);
    Fact fact = { .column = intern_column(report, column), .group = group, .value = value };
    g_array_append_val(report->facts, fact);
}

void report_add_facts(Report *report, const Fact *facts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        report_add_fact(report, facts[i].group, facts[i].column, facts[i].value);
}

void report_add_finding(Report *report, Finding finding)
{
    finding.id = report_intern(report, finding.id);
    finding.where = report_intern(report, finding.where);
    finding.evidence = report_intern(report, finding.evidence);
    finding.advice = report_intern(report, finding.advice);
    finding.table = report_intern(report, finding.table);

    guint place = report->findings->len;
    while (place && g_array_index(report->findings, Finding, place - 1).severity > finding.severity)
        place--;
    g_array_insert_val(report->findings, place, finding);
}

void report_add_note(Report *report, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);

    const char *note = report_intern(report, text);
    if (!g_ptr_array_find(report->notes, note, NULL))
        g_ptr_array_add(report->notes, (char *)note);
}

Table *report_add_table(Report *report, const char *id, const char *title, View view, const Column *columns)
{
    Table *table = g_new0(Table, 1);
    table->report = report;
    table->id = report_intern(report, id);
    table->title = report_intern(report, title);
    table->view = view;
    table->text_rows = G_MAXUINT;
    table->cells = g_array_new(false, false, sizeof(Cell));

    while (columns[table->column_count].id)
        table->column_count++;
    table->columns = g_new0(Column, table->column_count + 1);
    for (guint i = 0; i < table->column_count; i++)
        table->columns[i] = intern_column(report, columns[i]);

    g_ptr_array_add(report->tables, table);
    return table;
}

Table *report_copy_table(Report *report, const Table *table, const char *id, const char *title)
{
    Table *copy = report_add_table(report, id, title, table->view, table->columns);
    copy->meaning = report_intern(report, table->meaning);
    copy->text_rows = table->text_rows;
    for (guint row = 0; row < table_row_count(table); row++)
        table_add_row(copy, table_row(table, row), table->column_count);
    return copy;
}

void table_add_row(Table *table, const Cell *cells, guint count)
{
    g_assert(count == table->column_count);
    g_array_append_vals(table->cells, cells, count);
    Cell *row = table_row(table, table_row_count(table) - 1);
    for (guint i = 0; i < count; i++)
        row[i].text = report_intern(table->report, row[i].text);
}

Fact *report_find_fact(const Report *report, const char *id)
{
    ARRAY_FOR_EACH(Fact, fact, report->facts)
        if (g_str_equal(fact->column.id, id))
            return fact;
    return NULL;
}

Cell report_fact(const Report *report, const char *id)
{
    const Fact *fact = report_find_fact(report, id);
    return fact ? fact->value : cell_missing();
}

Table *report_find_table(const Report *report, const char *id)
{
    POINTERS_FOR_EACH(Table, table, report->tables)
        if (g_str_equal(table->id, id))
            return table;
    return NULL;
}

int table_find_column(const Table *table, const char *id)
{
    for (guint i = 0; i < table->column_count; i++)
        if (g_str_equal(table->columns[i].id, id))
            return (int)i;
    return -1;
}

Cell table_cell(const Table *table, guint row, const char *column_id)
{
    int column = table_find_column(table, column_id);
    return column < 0 ? cell_missing() : table_row(table, row)[column];
}

bool table_has_values(const Table *table, const char *column_id)
{
    int column = table_find_column(table, column_id);
    for (guint row = 0; column >= 0 && row < table_row_count(table); row++)
        if (!cell_is_missing(table_row(table, row)[column]))
            return true;
    return false;
}

void report_keep_only(Report *report, const char *table_id)
{
    g_array_set_size(report->facts, 0);
    g_array_set_size(report->findings, 0);
    report->next_command = NULL;
    g_ptr_array_set_size(report->notes, 0);
    for (guint i = report->tables->len; i-- > 0;) {
        Table *table = report->tables->pdata[i];
        if (!g_str_equal(table->id, table_id))
            g_ptr_array_remove_index(report->tables, i);
        else if (!table->text_rows)
            table->text_rows = G_MAXUINT;
    }
    POINTERS_FOR_EACH(Report, interval, report->intervals)
        report_keep_only(interval, table_id);
}

const char *unit_name(Unit unit)
{
    static const char *const names[] = {
        [UNIT_TEXT] = "text",
        [UNIT_FUNCTION] = "function",
        [UNIT_PATH] = "path",
        [UNIT_CODE] = "code",
        [UNIT_CALL_PATH] = "call_path",
        [UNIT_FLAG] = "flag",
        [UNIT_ID] = "id",
        [UNIT_COUNT] = "count",
        [UNIT_RATIO] = "ratio",
        [UNIT_FACTOR] = "factor",
        [UNIT_SECONDS] = "seconds",
        [UNIT_BYTES] = "bytes",
        [UNIT_HERTZ] = "hertz",
        [UNIT_ID_LIST] = "id_list",
        [UNIT_MEGAHERTZ] = "megahertz",
        [UNIT_PER_SECOND] = "per_second",
        [UNIT_BYTES_PER_SECOND] = "bytes_per_second",
        [UNIT_FLOPS] = "flops",
        [UNIT_FLOPS_PER_SECOND] = "flops_per_second",
        [UNIT_WATTS] = "watts",
        [UNIT_JOULES] = "joules",
        [UNIT_CELSIUS] = "celsius",
        [UNIT_OF_ROW] = "of_row",
    };
    return names[unit];
}

Unit unit_named(const char *name)
{
    for (Unit unit = UNIT_FLAG; unit < UNIT_OF_ROW; unit++)
        if (g_strcmp0(name, unit_name(unit)) == 0)
            return unit;
    return UNIT_FACTOR;
}

Unit table_unit(const Table *table, guint row, guint column)
{
    Unit unit = table->columns[column].unit;
    return unit == UNIT_OF_ROW ? unit_named(table_cell(table, row, "unit").text) : unit;
}

const char *method_name(Method method)
{
    static const char *const names[] = { NULL, "counted", "sampled", "modelled" };
    return names[method];
}

const char *view_name(View view)
{
    static const char *const names[] = { "table",  "tree",     "flame",   "series",
                                         "matrix", "timeline", "listing", "roofline" };
    return names[view];
}

const char *severity_name(Severity severity)
{
    static const char *const names[] = { "high", "medium", "low" };
    return names[severity];
}

const char *fact_group_name(FactGroup group)
{
    static const char *const names[] = { "headline", "trust", "context" };
    return names[group];
}
