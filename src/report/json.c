// Written as a stream: a document in memory would take many times the report's size.
#include "report/format.h"
#include "report/render.h"

enum { JSON_FORMAT = 1 };

// DEL and the C1 controls are escaped too, as a terminal may act on them.
static void write_string(const char *text, FILE *out)
{
    if (!text) {
        fputs("null", out);
        return;
    }
    putc_unlocked('"', out);
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] < 0xa0)
            fprintf(out, "\\u%04x", *++at);
        else if (*at < 0x20 || *at == 0x7f)
            fprintf(out, "\\u%04x", *at);
        else if (*at == '"' || *at == '\\')
            fprintf(out, "\\%c", *at);
        else
            putc_unlocked(*at, out);
    }
    putc_unlocked('"', out);
}

static void write_key(const char *before, const char *key, FILE *out)
{
    fputs(before, out);
    write_string(key, out);
    fputs(": ", out);
}

static void write_member(const char *before, const char *key, const char *text, FILE *out)
{
    write_key(before, key, out);
    write_string(text, out);
}

static void write_cell(Unit unit, Cell cell, FILE *out)
{
    if (unit == UNIT_ID_LIST && cell.text)
        fprintf(out, "[%s]", cell.text);
    else if (cell.text || cell_is_missing(cell))
        write_string(cell.text, out);
    else if (unit == UNIT_FLAG)
        fputs(cell.number != 0 ? "true" : "false", out);
    else
        format_plain_number(cell.number, out);
}

static void write_column(const Column *column, bool is_first, FILE *out)
{
    write_member(is_first ? "\n  {" : ",\n  {", "id", column->id, out);
    write_member(", ", "title", column->title, out);
    write_member(", ", "unit", unit_name(column->unit), out);
    if (column->method)
        write_member(", ", "method", method_name(column->method), out);
    fputs(column->key ? ", \"key\": true}" : "}", out);
}

static void write_facts(const Report *report, FILE *out)
{
    fputs(",\n\"facts\": {", out);
    for (guint i = 0; i < report->facts->len; i++) {
        const Fact *fact = &g_array_index(report->facts, Fact, i);
        write_key(i ? ",\n  " : "\n  ", fact->column.id, out);
        write_cell(fact->column.unit, fact->value, out);
    }
    fputs("},\n\"fact_columns\": [", out);
    for (guint i = 0; i < report->facts->len; i++)
        write_column(&g_array_index(report->facts, Fact, i).column, i == 0, out);
    fputs("]", out);
}

static void write_table(const Table *table, FILE *out)
{
    write_member("{", "title", table->title, out);
    write_member(", ", "view", view_name(table->view), out);
    fputs(", \"columns\": [", out);
    for (guint i = 0; i < table->column_count; i++)
        write_column(&table->columns[i], i == 0, out);
    fputs("], \"rows\": [", out);
    for (guint row = 0; row < table_row_count(table); row++) {
        for (guint i = 0; i < table->column_count; i++) {
            write_key(i ? ", " : row ? ",\n  {" : "\n  {", table->columns[i].id, out);
            write_cell(table->columns[i].unit, table_row(table, row)[i], out);
        }
        fputc('}', out);
    }
    fputs("]}", out);
}

static void write_finding(const Finding *finding, bool is_first, FILE *out)
{
    write_member(is_first ? "\n  {" : ",\n  {", "id", finding->id, out);
    write_member(", ", "severity", severity_name(finding->severity), out);
    write_member(", ", "where", finding->where, out);
    write_member(", ", "evidence", finding->evidence, out);
    write_member(", ", "advice", finding->advice, out);
    if (finding->gain_s) {
        write_key(", ", "gain_s", out);
        format_plain_number(finding->gain_s, out);
    }
    fputc('}', out);
}

static void write_report(const Report *report, FILE *out)
{
    fprintf(out, "{\"format\": %d", JSON_FORMAT);
    write_member(", ", "task", report->task, out);
    write_member(", ", "title", report->title, out);
    if (report->summary)
        write_member(",\n", "summary", report->summary, out);
    if (report->next_command)
        write_member(",\n", "next_command", report->next_command, out);
    write_facts(report, out);
    fputs(",\n\"tables\": {", out);
    for (guint i = 0; i < report->tables->len; i++) {
        const Table *table = report->tables->pdata[i];
        write_key(i ? ",\n " : "\n ", table->id, out);
        write_table(table, out);
    }
    fputs("},\n\"findings\": [", out);
    for (guint i = 0; i < report->findings->len; i++)
        write_finding(&g_array_index(report->findings, Finding, i), i == 0, out);
    fputs("],\n\"notes\": [", out);
    for (guint i = 0; i < report->notes->len; i++) {
        fputs(i ? ",\n  " : "\n  ", out);
        write_string(report->notes->pdata[i], out);
    }
    for (guint i = 0; i < report->intervals->len; i++) {
        fputs(i ? ",\n" : "],\n\"intervals\": [\n", out);
        write_report(report->intervals->pdata[i], out);
    }
    fputs("]}", out);
}

void render_json(const Report *report, FILE *out)
{
    write_report(report, out);
    fputc('\n', out);
}
