#include "report/advice.h"

#include "base/document.h"
#include "base/formula.h"
#include "base/resource.h"
#include "base/text.h"
#include "report/format.h"

#include <string.h>

// What a name refers to: a column of the subject's table or, failing that, a fact, which may be NULL.
typedef struct {
    int column;
    const Fact *fact;
} Referent;

static Referent find_referent(const AdviceSubject *subject, const char *name)
{
    const Fact *fact = report_find_fact(subject->report, name);
    return (Referent){ subject->table ? table_find_column(subject->table, name) : -1,
                       fact || !subject->whole ? fact : report_find_fact(subject->whole, name) };
}

static Cell value_of(const AdviceSubject *subject, Referent referent)
{
    if (referent.column >= 0)
        return table_row(subject->table, subject->row)[referent.column];
    return referent.fact ? referent.fact->value : cell_missing();
}

static Unit unit_of(const AdviceSubject *subject, Referent referent)
{
    if (referent.column >= 0)
        return table_unit(subject->table, subject->row, (guint)referent.column);
    return referent.fact ? referent.fact->column.unit : UNIT_TEXT;
}

// A formula's names are sought once, however many rows it is tried on.
typedef struct {
    AdviceSubject subject;
    GHashTable *referents; // by the address of a name
} Scope;

static double look_up(const char *name, void *context)
{
    const Scope *scope = context;
    Referent *referent = g_hash_table_lookup(scope->referents, name);
    if (!referent) {
        referent = g_new(Referent, 1);
        *referent = find_referent(&scope->subject, name);
        g_hash_table_insert(scope->referents, (char *)name, referent);
    }
    return value_of(&scope->subject, *referent).number;
}

bool advice_evaluate(const AdviceSubject *subject, const char *text, double *value, GError **error)
{
    g_autoptr(Formula) formula = formula_parse(text, error);
    g_autoptr(GHashTable) referents = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    *value = formula ? formula_evaluate(formula, look_up, &(Scope){ *subject, referents }) : NAN;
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
        Referent referent = find_referent(subject, name);
        Unit unit = unit_of(subject, referent);
        Cell cell = value_of(subject, referent);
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

static bool is_of_sonde(const AdviceSubject *subject)
{
    uint32_t pid = subject->report->sonde_pid;
    return pid && subject->table && table_cell(subject->table, subject->row, "pid").number == pid;
}

static bool apply_rule(Report *report, const json_t *rule, GError **error)
{
    g_autoptr(Formula) condition = formula_parse(document_string(rule, "when"), error);
    if (!condition)
        return false;
    const char *table_id = document_string(rule, "table");
    const Table *table = table_id ? report_find_table(report, table_id) : NULL;
    g_autoptr(GHashTable) referents = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    guint row_count = table ? table_row_count(table) : !table_id;
    for (Scope scope = { { report, table }, referents }; scope.subject.row < row_count; scope.subject.row++) {
        if (formula_evaluate(condition, look_up, &scope) > 0 && !is_of_sonde(&scope.subject)) {
            add_finding(report, rule, &scope.subject);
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
