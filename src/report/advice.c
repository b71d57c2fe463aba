#include "report/advice.h"

#include "base/document.h"
#include "base/formula.h"
#include "base/resource.h"
#include "base/text.h"
#include "report/format.h"

#include <string.h>

static Cell find_value(const AdviceSubject *subject, const char *name, Unit *unit)
{
    int index = subject->table ? table_find_column(subject->table, name) : -1;
    const Fact *fact = report_find_fact(subject->report, name);
    fact = fact || !subject->whole ? fact : report_find_fact(subject->whole, name);
    *unit = index >= 0 ? table_unit(subject->table, subject->row, (guint)index)
            : fact     ? fact->column.unit
                       : UNIT_TEXT;
    return index >= 0 ? table_row(subject->table, subject->row)[index] : fact ? fact->value : cell_missing();
}

static double look_up(const char *name, void *subject)
{
    Unit unit;
    return find_value(subject, name, &unit).number;
}

bool advice_evaluate(const AdviceSubject *subject, const char *text, double *value, GError **error)
{
    g_autoptr(Formula) formula = formula_parse(text, error);
    *value = formula ? formula_evaluate(formula, look_up, (void *)subject) : NAN;
    return formula;
}

char *advice_fill_in(const AdviceSubject *subject, const char *template, bool *is_whole)
{
    *is_whole = true;
    if (!template)
        return NULL;
    GString *text = g_string_new(NULL);
    for (const char *open, *close; (open = strchr(template, '{')) && (close = strchr(open, '}'));) {
        g_autofree char *name = g_strndup(open + 1, (size_t)(close - open - 1));
        Unit unit;
        Cell cell = find_value(subject, name, &unit);
        *is_whole &= !cell_is_missing(cell);
        g_autofree char *value = format_cell(unit, cell);
        g_string_append_len(text, template, open - template);
        g_string_append(text, unit == UNIT_PATH ? text_basename(value) : value);
        template = close + 1;
    }
    return g_string_free(g_string_append(text, template), false);
}

static void add_finding(Report *report, const json_t *rule, const AdviceSubject *subject)
{
    bool is_whole;
    g_autofree char *where = advice_fill_in(subject, document_string(rule, "where"), &is_whole);
    g_autofree char *evidence = advice_fill_in(subject, document_string(rule, "evidence"), &is_whole);
    g_autofree char *advice = advice_fill_in(subject, document_string(rule, "advice"), &is_whole);
    Severity severity = SEVERITY_HIGH;
    while (severity < SEVERITY_LOW &&
           g_strcmp0(severity_name(severity), document_string(rule, "severity")) != 0)
        severity++;
    report_add_finding(report, (Finding){ document_string(rule, "id"), severity, where, evidence, advice,
                                          document_string(rule, "table"), subject->row });
}

static bool apply_rule(Report *report, const json_t *rule, GError **error)
{
    g_autoptr(Formula) condition = formula_parse(document_string(rule, "when"), error);
    if (!condition)
        return false;
    const char *table_id = document_string(rule, "table");
    AdviceSubject subject = { report, table_id ? report_find_table(report, table_id) : NULL };
    guint row_count = subject.table ? table_row_count(subject.table) : !table_id;
    for (; subject.row < row_count; subject.row++) {
        bool is_own = report->sonde_pid && subject.table &&
                      table_cell(subject.table, subject.row, "pid").number == report->sonde_pid;
        if (!is_own && formula_evaluate(condition, look_up, &subject) > 0) {
            add_finding(report, rule, &subject);
            break;
        }
    }
    return true;
}

json_t *advice_load(const char *name, GError **error)
{
    g_autofree char *path = g_strdup_printf("advice/%s.yaml", name);
    const Resource *resource = resource_find(path);
    return resource ? document_from_yaml(resource->text, resource->size, path, error) : json_array();
}

bool advice_apply(Report *report, GError **error)
{
    g_autoptr(json_t) rules = advice_load(report->task, error);
    for (size_t i = 0; i < json_array_size(rules); i++)
        if (!apply_rule(report, json_array_get(rules, i), error))
            return false;
    return rules;
}
