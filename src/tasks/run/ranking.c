#include "tasks/run/ranking.h"

#include "report/advice.h"

enum { FINDINGS_MAX = 5 };

#define GAIN_SHARE_LEAST 0.05
#define GAIN_SHARE_MEDIUM 0.1
#define GAIN_SHARE_HIGH 0.25
#define GAIN_S_LEAST 0.02
// A cause must account for this much of a symptom's gain to stand for it.
#define EXPLAINED_SHARE 0.3

typedef struct {
    Finding finding;
    const Report *member;
    const json_t *entry;
    const char *why_not; // it is one of the best
} Candidate;

static void reword(const AdviceSubject *subject, const char *template, Report *report, const char **text)
{
    bool is_whole;
    g_autofree char *filled = advice_fill_in(subject, template, &is_whole);
    if (filled && is_whole)
        *text = report_intern(report, filled);
}

static bool weigh(Candidate *candidate, Report *report, GError **error)
{
    Finding *finding = &candidate->finding;
    const Report *member = candidate->member;
    const Table *table = finding->table ? report_find_table(member, finding->table) : NULL;
    AdviceSubject subject = { member, table, finding->row, report };
    const json_t *formulas = json_object_get(candidate->entry, "gain");
    double gain_s = NAN;
    for (size_t i = 0; isnan(gain_s) && i < json_array_size(formulas); i++)
        if (!advice_evaluate(&subject, json_string_value(json_array_get(formulas, i)), &gain_s, error))
            return false;
    finding->gain_s = gain_s > 0 ? fmin(gain_s, report_fact(report, "elapsed_s").number) : 0;

    reword(&subject, document_string(candidate->entry, "where"), report, &finding->where);
    reword(&subject, document_string(candidate->entry, "evidence"), report, &finding->evidence);
    reword(&subject, document_string(candidate->entry, "advice"), report, &finding->advice);
    return true;
}

static bool gather(const Report *member, const json_t *entries, GArray *candidates, Report *report,
                   GError **error)
{
    ARRAY_FOR_EACH(const Finding, finding, member->findings) {
        Candidate candidate = { *finding, member, json_object_get(entries, finding->id) };
        const char *kind = json_string_value(candidate.entry);
        if (g_strcmp0(kind, "note") == 0)
            report_add_note(report, "%s %s", finding->evidence, finding->advice);
        if (kind)
            continue;
        if (!weigh(&candidate, report, error))
            return false;
        g_array_append_val(candidates, candidate);
    }
    return true;
}

static int larger_gain_first(const void *a, const void *b)
{
    return COMPARE(((const Candidate *)b)->finding.gain_s, ((const Candidate *)a)->finding.gain_s);
}

static bool explains(const Candidate *cause, const Candidate *symptom)
{
    const json_t *ids = json_object_get(cause->entry, "explains");
    for (size_t i = 0; i < json_array_size(ids); i++)
        if (g_strcmp0(json_string_value(json_array_get(ids, i)), symptom->finding.id) == 0)
            return cause->finding.gain_s >= EXPLAINED_SHARE * symptom->finding.gain_s;
    return false;
}

static bool is_worth_it(const Candidate *candidate, const Report *report)
{
    return candidate->finding.gain_s >=
           fmax(GAIN_S_LEAST, GAIN_SHARE_LEAST * report_fact(report, "elapsed_s").number);
}

static const char *why_not(const Candidate *candidate, const GArray *candidates, Report *report)
{
    if (!is_worth_it(candidate, report))
        return candidate->finding.gain_s ? "It would save little." : "Nothing tells what it would save.";
    ARRAY_FOR_EACH(const Candidate, other, candidates) {
        if (is_worth_it(other, report) && explains(other, candidate))
            return report_printf(report, "It follows from %s.", other->finding.id);
        if (other < candidate && !other->why_not && g_str_equal(other->finding.id, candidate->finding.id))
            return "One of its kind would save more.";
    }
    return report->findings->len < FINDINGS_MAX ? NULL : "Others would save more.";
}

static void add_finding(const Candidate *candidate, Report *report)
{
    Finding finding = candidate->finding;
    double share = finding.gain_s / report_fact(report, "elapsed_s").number;
    finding.severity = share >= GAIN_SHARE_HIGH     ? SEVERITY_HIGH
                       : share >= GAIN_SHARE_MEDIUM ? SEVERITY_MEDIUM
                                                    : SEVERITY_LOW;
    finding.table = member_table_id(candidate->member, finding.table, report);
    report_add_finding(report, finding);
}

static void add_others(const GArray *candidates, Report *report)
{
    static const Column columns[] = {
        { "finding", "Finding", UNIT_TEXT, .key = true },
        { "task", "Of", UNIT_TEXT, .key = true },
        { "gain_s", "Could save", UNIT_SECONDS, METHOD_MODELLED },
        { "why_not", "Why it is not listed", UNIT_TEXT },
        { "where", "Where", UNIT_TEXT, .key = true },
        { "evidence", "Evidence", UNIT_TEXT },
        { 0 },
    };
    Table *table = NULL;
    ARRAY_FOR_EACH(const Candidate, candidate, candidates) {
        const Finding *finding = &candidate->finding;
        if (!candidate->why_not)
            continue;
        table =
            table ? table : report_add_table(report, "other_findings", "Other findings", VIEW_TABLE, columns);
        table->text_rows = 0;
        TABLE_ADD_ROW(table, cell_text(finding->id), cell_text(candidate->member->task),
                      cell_number(finding->gain_s ? finding->gain_s : NAN), cell_text(candidate->why_not),
                      cell_text(finding->where), cell_text(finding->evidence));
    }
}

bool ranking_add_findings(const Members *members, Report *report, Deeper *deeper, GError **error)
{
    g_autoptr(json_t) gains = advice_load("run-gains", error);
    if (!gains)
        return false;
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(Candidate));
    POINTERS_FOR_EACH(const Report, member, members->reports)
        if (!gather(member, json_object_get(gains, member->task), candidates, report, error))
            return false;
    g_array_sort(candidates, larger_gain_first);
    ARRAY_FOR_EACH(Candidate, candidate, candidates) {
        if ((candidate->why_not = why_not(candidate, candidates, report)))
            continue;
        const char *again = document_string(candidate->entry, "again");
        if (!report->findings->len)
            *deeper = (Deeper){ report_intern(report, again ? again : candidate->member->task), again };
        add_finding(candidate, report);
    }
    add_others(candidates, report);
    return true;
}
