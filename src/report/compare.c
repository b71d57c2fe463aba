#include "report/compare.h"

#include "report/compare_names.h"
#include "report/compare_pairs.h"
#include "report/compare_table.h"
#include "report/compare_verdict.h"
#include "report/format.h"

#include <string.h>

// Cycles and a timer both give time. Other events give nothing that they could be compared in.
static bool check_alike(const Report *before, const Report *after, GError **error)
{
    if (!g_str_equal(before->task, after->task))
        return fail_usage(error, "the recordings are of different tasks: %s and %s", before->task,
                          after->task);
    const char *earlier = report_fact(before, "event").text, *later = report_fact(after, "event").text;
    bool have_time = !cell_is_missing(report_fact(before, "sampled_cpu_s")) &&
                     !cell_is_missing(report_fact(after, "sampled_cpu_s"));
    return !earlier || !later || g_str_equal(earlier, later) || have_time ||
           fail_usage(error, "the recordings sampled different events: %s and %s", earlier, later);
}

static bool is_prominent(const Fact *fact)
{
    return fact && !fact->column.detail && !cell_is_missing(fact->value);
}

static void add_facts(const Report *before, const Report *after, Report *report)
{
    ARRAY_FOR_EACH(const Fact, fact, after->facts) {
        Column column = fact->column;
        bool is_figure = column.method || (fact->group == FACT_TRUST && column.unit == UNIT_COUNT);
        const Fact *earlier = report_find_fact(before, column.id);
        column.detail = !(is_figure || g_str_equal(column.id, "filter")) ||
                        (!is_prominent(earlier) && !is_prominent(fact));
        // How each run was made is for the page on the task, and not for the headline.
        FactGroup group = fact->group == FACT_HEADLINE && !is_figure ? FACT_CONTEXT : fact->group;
        report_add_fact(report, group, compare_column(column, BEFORE, report),
                        report_fact(before, column.id));
        report_add_fact(report, group, compare_column(column, AFTER, report), fact->value);
    }
}

// The facts that say how a run was made, and not what it measured.
static bool is_circumstance(const Fact *fact)
{
    return fact->group != FACT_TRUST && !fact->column.method && !g_str_equal(fact->column.id, "time");
}

// How much two long commands can lose of their start, in whole names, so that a narrow column shows where
// they part.
static size_t shared_start(const char *a, const char *b)
{
    enum { SHORT_TEXT_BYTES = 30 };
    size_t shared = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        shared = a[i] == ' ' || a[i] == '/' ? i : shared;
    return MAX(strlen(a), strlen(b)) > SHORT_TEXT_BYTES ? shared : 0;
}

static void add_difference(Table *table, const char *what, const char *earlier, const char *later)
{
    size_t shared = shared_start(earlier, later);
    if (!g_str_equal(earlier, later))
        TABLE_ADD_ROW(table, cell_text(what),
                      cell_text(report_printf(table->report, "%s%s", shared ? "…" : "", earlier + shared)),
                      cell_text(report_printf(table->report, "%s%s", shared ? "…" : "", later + shared)));
}

// "-" if the run lacks it.
static const char *setting_of(const Table *settings, const char *name)
{
    for (guint row = 0; row < table_row_count(settings); row++)
        if (g_strcmp0(table_cell(settings, row, "setting").text, name) == 0 &&
            table_cell(settings, row, "value").text)
            return table_cell(settings, row, "value").text;
    return "-";
}

static void add_unlike_settings(const Table *before, const Table *after, Table *table)
{
    for (guint row = 0; row < table_row_count(after); row++) {
        const char *name = table_cell(after, row, "setting").text;
        add_difference(table, name, setting_of(before, name), setting_of(after, name));
    }
    for (guint row = 0; row < table_row_count(before); row++) {
        const char *name = table_cell(before, row, "setting").text;
        if (g_str_equal(setting_of(after, name), "-"))
            add_difference(table, name, setting_of(before, name), "-");
    }
}

static void add_differences(const Report *before, const Report *after, Report *report)
{
    static const Column columns[] = {
        { "what", "What", UNIT_TEXT, .key = true },
        { "before", "Before", UNIT_TEXT },
        { "after", "After", UNIT_TEXT },
        { 0 },
    };
    Table *table =
        report_add_table(report, "differences", "What differs between the runs", VIEW_TABLE, columns);
    table->meaning = "The machines, settings, commands and options, where they are not the same.";
    ARRAY_FOR_EACH(const Fact, fact, after->facts) {
        g_autofree char *earlier = format_cell(fact->column.unit, report_fact(before, fact->column.id)),
                        *later = format_cell(fact->column.unit, fact->value);
        if (is_circumstance(fact))
            add_difference(table, fact->column.title, earlier, later);
    }
    const Table *old = report_find_table(before, "settings"), *new = report_find_table(after, "settings");
    if (old && new)
        add_unlike_settings(old, new, table);
}

static void add_notes(const Report *run, const Report *other, const char *side, Report *report)
{
    POINTERS_FOR_EACH(const char, note, run->notes) {
        bool is_shared = g_ptr_array_find_with_equal_func(other->notes, note, g_str_equal, NULL);
        report_add_note(report, "%s%s", is_shared ? "" : side, note);
    }
}

static const char *target_of(const Report *run)
{
    const char *target = report_fact(run, "target").text;
    return target ? target : run->task;
}

Report *compare_reports(Report *before, const Report *after, GError **error)
{
    if (!check_alike(before, after, error))
        return NULL;
    const char *earlier = target_of(before), *later = target_of(after);
    g_autofree char *title = g_str_equal(earlier, later)
                                 ? g_strdup_printf("Before and after: %s", later)
                                 : g_strdup_printf("Before and after: %s → %s", earlier, later);
    Report *report = report_new("diff", title);

    compare_align_names(before, after);
    g_autofree char *flaw = compare_why_no_speedup(before, after);
    POINTERS_FOR_EACH(const Table, table, after->tables) {
        const Table *twin = report_find_table(before, table->id);
        if (twin)
            compare_tables(twin, table, !flaw, report);
    }
    compare_add_verdict(before, after, report);
    add_facts(before, after, report);
    add_differences(before, after, report);
    add_notes(before, after, "Before: ", report);
    add_notes(after, before, "After: ", report);
    return report;
}
