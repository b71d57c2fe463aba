#include "cli/verify.h"

#include "base/formula.h"
#include "cli/verify_run.h"

// A burst of other work, or of stolen time, spoils a run. A wrong metric is wrong each time.
enum { TRIES = 3 };

// From best to worst.
typedef enum { VERDICT_RIGHT, VERDICT_UNCHECKED, VERDICT_WRONG, VERDICT_COUNT } Verdict;

static const char *const verdict_names[] = { "right", "not checked", "wrong" };

// One metric on one work.
typedef struct {
    const Metric *metric;
    const KnownWork *work;
    Verdict verdict;
    double known, measured;
    const char *reason; // why it was not checked
} Check;

typedef struct {
    const Args *args;
    const Machine *machine;
    const Catalogue *catalogue;
    Report *report;
    GArray *checks; // of Check
} Verifier;

typedef struct {
    const KnownWork *work;
    WorkDone done;
    uint64_t duration_ns;
    bool uses_work;
} Totals;

static double look_up_total(const char *name, void *context)
{
    Totals *totals = context;
    if (g_ascii_strcasecmp(name, "duration_time") == 0)
        return seconds_of(totals->duration_ns);
    totals->uses_work = true;
    return known_work_total(totals->work, &totals->done, name);
}

// NaN unless the work knows all that the metric's `verify` names.
static double known_value(const Metric *metric, Totals totals)
{
    g_autoptr(Formula) formula = formula_parse(document_string(metric->keys, "verify"), NULL);
    double value = formula ? formula_evaluate(formula, look_up_total, &totals) : NAN;
    return totals.uses_work ? value : NAN;
}

static bool list_checks(Verifier *verifier, const Metric *metric, GError **error)
{
    bool is_known = false;
    for (const KnownWork *work = known_works; work->name; work++) {
        // Nothing is within a share of 0.
        if (!isnormal(known_value(metric, (Totals){ work, { 1, 1, 1 }, 1 })))
            continue;
        is_known = true;
        Check check = { metric, work, VERDICT_WRONG, NAN, NAN };
        if (known_work_suits_cpu(work))
            g_array_append_val(verifier->checks, check);
    }
    return is_known ||
           fail_usage(error,
                      "%s: the 'verify' of %s, '%s', is no formula over the totals of one kind of work",
                      metric->origin, metric->name, document_string(metric->keys, "verify"));
}

static bool is_open(const Check *check, const KnownWork *work)
{
    return check->work == work && check->verdict == VERDICT_WRONG;
}

static void judge(Check *check, const WorkRun *run, Report *report)
{
    Figure figure = work_run_figure(run, check->metric);
    if (isnan(figure.value)) {
        check->verdict = VERDICT_UNCHECKED;
        check->reason = report_intern(report, figure.missing ? figure.missing : "it has no value");
        check->known = check->measured = NAN;
        return;
    }
    check->measured = figure.value;
    check->known = known_value(check->metric, (Totals){ check->work, run->done, run->readings->span_ns });
    bool is_near = fabs(check->measured - check->known) <= check->work->tolerance * fabs(check->known);
    check->verdict = is_near ? VERDICT_RIGHT : VERDICT_WRONG;
}

// Memory controllers count for every process, so too much traffic may be that of others.
static void excuse(Check *check, const WorkRun *idle, G_GNUC_UNUSED Report *report)
{
    double others = work_run_figure(idle, check->metric).value;
    if (check->measured > check->known && others > check->work->tolerance / 2 * check->known) {
        check->verdict = VERDICT_UNCHECKED;
        check->reason = "other programs use the memory too much; try when the machine is idle";
    }
}

// One run for the checks of a work that have no good verdict yet.
static bool try_open_checks(Verifier *verifier, const KnownWork *work, bool is_idle, GError **error)
{
    g_autoptr(GPtrArray) metrics = g_ptr_array_new();
    ARRAY_FOR_EACH(const Check, check, verifier->checks)
        if (is_open(check, work))
            g_ptr_array_add(metrics, (void *)check->metric);
    if (!metrics->len)
        return true;
    g_autoptr(WorkRun) run = work_run_new(is_idle ? NULL : work, metrics, verifier->args, verifier->machine,
                                          verifier->catalogue, error);
    ARRAY_FOR_EACH(Check, check, verifier->checks)
        if (run && is_open(check, work))
            (is_idle ? excuse : judge)(check, run, verifier->report);
    return run;
}

static bool run_checks(Verifier *verifier, GError **error)
{
    for (const KnownWork *work = known_works; work->name; work++) {
        for (int try = 0; try < TRIES; try++)
            if (!try_open_checks(verifier, work, false, error))
                return false;
        if (work->needs == NEEDS_MEMORY && !try_open_checks(verifier, work, true, error))
            return false;
    }
    return true;
}

static void add_checks_table(const Verifier *verifier)
{
    static const Column columns[] = {
        { "metric", "Metric", UNIT_TEXT, .key = true },
        { "set", "Set", UNIT_TEXT, .key = true, .detail = true },
        { "work", "Work", UNIT_TEXT, .key = true },
        { "known", "Known", UNIT_OF_ROW },
        { "measured", "Measured", UNIT_OF_ROW, METHOD_COUNTED },
        { "verdict", "Verdict", UNIT_TEXT },
        { "tolerance", "May be off by", UNIT_RATIO, .if_room = true },
        { "unit", "Unit", UNIT_TEXT, .detail = true },
        { 0 },
    };
    Table *table = report_add_table(verifier->report, "checks", "Checks", VIEW_TABLE, columns);
    table->text_rows = G_MAXUINT;
    ARRAY_FOR_EACH(const Check, check, verifier->checks)
        if (!isnan(check->measured))
            TABLE_ADD_ROW(table, cell_text(check->metric->name), cell_text(check->metric->set),
                          cell_text(check->work->name), cell_number(check->known),
                          cell_number(check->measured), cell_text(verdict_names[check->verdict]),
                          cell_number(check->work->tolerance),
                          cell_text(unit_name(unit_named(check->metric->unit))));
}

// NULL if it has none.
static const Check *worst_check(const Verifier *verifier, const Metric *metric)
{
    const Check *worst = NULL;
    ARRAY_FOR_EACH(const Check, check, verifier->checks)
        if (check->metric == metric && (!worst || check->verdict > worst->verdict))
            worst = check;
    return worst;
}

static void add_finding(Report *report, const Check *check, guint row)
{
    const char *evidence = report_printf(report, "On the work '%s' it read %.3g times the known value.",
                                         check->work->name, check->measured / check->known);
    const char *advice =
        "Do not trust it here. Mend its formula with --config FILE, or report it with this output "
        "and that of 'sonde snapshot'.";
    report_add_finding(report, (Finding){ "wrong-metric", SEVERITY_HIGH, check->metric->name, evidence,
                                          advice, "metrics", row });
}

static void note_reasons(Report *report, const Table *table, const Verifier *verifier)
{
    g_autoptr(GHashTable) noted = g_hash_table_new(g_str_hash, g_str_equal);
    ARRAY_FOR_EACH(const Check, check, verifier->checks) {
        if (!check->reason || !g_hash_table_add(noted, (void *)check->reason))
            continue;
        g_autoptr(GString) names = g_string_new(NULL);
        for (guint row = 0; row < table_row_count(table); row++)
            if (g_strcmp0(table_cell(table, row, "reason").text, check->reason) == 0)
                g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                       table_cell(table, row, "metric").text);
        if (names->len)
            report_add_note(report, "Not checked: %s. Cause: %s", names->str, check->reason);
    }
}

static void add_verdicts(const Verifier *verifier, const GPtrArray *metrics, bool *has_wrong)
{
    static const Column columns[] = {
        { "metric", "Metric", UNIT_TEXT, .key = true },
        { "set", "Set", UNIT_TEXT, .key = true },
        { "verdict", "Verdict", UNIT_TEXT },
        { "reason", "Why not checked", UNIT_TEXT },
        { 0 },
    };
    Report *report = verifier->report;
    Table *table = report_add_table(report, "metrics", "Metrics", VIEW_TABLE, columns);
    table->text_rows = 0;
    guint counts[VERDICT_COUNT] = { 0 }, unknown = 0;
    POINTERS_FOR_EACH(const Metric, metric, metrics) {
        const Check *worst = worst_check(verifier, metric);
        Verdict verdict = worst ? worst->verdict : VERDICT_UNCHECKED;
        if (verdict == VERDICT_WRONG)
            add_finding(report, worst, table_row_count(table));
        counts[verdict]++;
        unknown += !worst;
        TABLE_ADD_ROW(table, cell_text(metric->name), cell_text(metric->set),
                      cell_text(verdict_names[verdict]),
                      cell_text(worst ? worst->reason : "no work has a known value for it"));
    }
    static const Column facts[] = {
        [VERDICT_RIGHT] = { "right", "Right", UNIT_COUNT },
        [VERDICT_UNCHECKED] = { "not_checked", "Not checked", UNIT_COUNT },
        [VERDICT_WRONG] = { "wrong", "Wrong", UNIT_COUNT },
    };
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        report_add_fact(report, FACT_HEADLINE, facts[verdict], cell_count(counts[verdict]));
    note_reasons(report, table, verifier);
    if (unknown)
        report_add_note(report, "No work has a known value for %u more. To list all: --table metrics",
                        unknown);
    *has_wrong = counts[VERDICT_WRONG];
}

bool verify_metrics(const Args *args, const Machine *machine, const Catalogue *catalogue, Report *report,
                    bool *has_wrong, GError **error)
{
    g_autoptr(GArray) checks = g_array_new(false, false, sizeof(Check));
    g_autoptr(GPtrArray) metrics = catalogue_metrics(catalogue, NULL);
    Verifier verifier = { args, machine, catalogue, report, checks };
    POINTERS_FOR_EACH(const Metric, metric, metrics)
        if (document_string(metric->keys, "verify") && !list_checks(&verifier, metric, error))
            return false;
    if (!run_checks(&verifier, error))
        return false;
    add_checks_table(&verifier);
    add_verdicts(&verifier, metrics, has_wrong);
    return true;
}
