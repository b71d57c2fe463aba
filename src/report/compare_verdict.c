#include "report/compare_verdict.h"

#include "report/compare.h"
#include "report/compare_table.h"
#include "report/format.h"

// Two runs of one program differ by about this much.
#define SAME_SPEED 1.02
// A second change is named if it is this part of the first.
#define NOTABLE_PART 0.25
// Waiting for a CPU is called out from this part of the elapsed time.
#define CROWDED_PART 0.1

#define UNLIKE_LENGTHS 1.1

enum { NAME_WIDTH_MAX = 60 };

// What went wrong with a run, as in "was interrupted"; NULL if nothing did.
static char *mishap_of(const Report *run)
{
    static const char *const good_ends[] = { "workload exited", "process exited", "MPI finalised",
                                             "time up",         "end of file",    NULL };
    const char *cause = report_fact(run, "end_cause").text;
    double status = report_fact(run, "exit_status").number;
    if (cause &&
        g_strv_contains((const char *const[]){ "interrupted", "abandoned", "cut short", NULL }, cause))
        return g_strconcat("was ", cause, NULL);
    if (status > 0)
        return g_strdup_printf("failed with exit status %.0f", status);
    if (cause && !g_strv_contains(good_ends, cause))
        return g_strdup_printf("was not recorded to its end (%s)", cause);
    return NULL;
}

static bool is_translated(const Report *run)
{
    return report_fact(run, "is_translated").number == 1;
}

// Why a run's elapsed time is not the time that its work took; NULL if it is.
static char *flaw_of(const Report *run)
{
    char *mishap = mishap_of(run);
    if (!mishap && is_translated(run))
        return g_strdup("ran under the translator");
    if (mishap || report_fact(run, "is_whole_run").number == 1)
        return mishap;
    const char *cause = report_fact(run, "end_cause").text;
    if (g_strcmp0(cause, "time up") == 0)
        return g_strdup("lasted as long as --duration said");
    return g_strdup(g_strcmp0(cause, "workload exited") == 0 ? "is covered only in part"
                                                             : "was not launched by Sonde");
}

char *compare_why_no_speedup(const Report *before, const Report *after)
{
    g_autofree char *earlier = flaw_of(before), *later = flaw_of(after);
    if (earlier && later)
        return g_str_equal(earlier, later)
                   ? g_strconcat("each run ", later, NULL)
                   : g_strdup_printf("the run before %s, and the run after %s", earlier, later);
    if (earlier || later)
        return g_strdup_printf("the run %s %s", earlier ? "before" : "after", earlier ? earlier : later);
    bool took_time =
        report_fact(before, "elapsed_s").number > 0 && report_fact(after, "elapsed_s").number > 0;
    return took_time ? NULL : g_strdup("a run took no time");
}

static void say_change(const char *name, Unit unit, Cell before, Cell after, GString *summary)
{
    g_autofree char *from = format_cell(unit, before), *to = format_cell(unit, after);
    g_string_append_printf(summary, "%s %s from %s to %s", name,
                           after.number < before.number ? "fell" : "rose", from, to);
}

// No function shows time that was spent asleep. Summed over many threads, it explains nothing.
static void say_blocking(const Report *before, const Report *after, GString *summary)
{
    Cell earlier = report_fact(before, "blocked_s"), later = report_fact(after, "blocked_s");
    double gained_s = report_fact(before, "elapsed_s").number - report_fact(after, "elapsed_s").number;
    bool is_serial = earlier.number <= report_fact(before, "elapsed_s").number &&
                     later.number <= report_fact(after, "elapsed_s").number;
    if (is_serial && (earlier.number - later.number) / gained_s > NOTABLE_PART)
        say_change("; time blocked", UNIT_SECONDS, earlier, later, summary);
}

static void say_speed(double speedup, GString *summary)
{
    double factor = fmax(speedup, 1 / speedup);
    if (factor < SAME_SPEED) {
        g_string_append(summary, "About as fast");
        return;
    }
    int decimals = factor < 2 ? 2 : factor < 100;
    g_string_append_printf(summary, "%.*fx %s", decimals, factor, speedup > 1 ? "faster" : "slower");
}

// The first key that is a name, or else the first that is a number. It has no id if there is no key.
static const Column *label_of(const Table *table)
{
    const Column *label = table->columns, *number = NULL;
    for (; label->id && !(label->key && unit_is_text(label->unit)); label++)
        number = !number && label->key ? label : number;
    return label->id || !number ? label : number;
}

static char *name_of(const Table *table, guint row, const Column *label)
{
    g_autofree char *whole = format_cell(label->unit, table_cell(table, row, label->id));
    return unit_is_text(label->unit) ? format_to_fit(label->unit, whole, NAME_WIDTH_MAX)
                                     : g_strdup_printf("%s %s", label->title, whole);
}

// What the summary speaks of. A profile's time and a metric's value go without saying.
static char *opening_for(const Table *table)
{
    const Column *lead = &table->columns[COMPARED_AFTER];
    if ((label_of(table)->unit == UNIT_FUNCTION && lead->unit != UNIT_COUNT) || lead->unit == UNIT_OF_ROW)
        return g_strdup(lead->unit == UNIT_RATIO ? ". By share, " : "; ");
    return g_strdup_printf(". %.*s: ", (int)(strlen(lead->title) - strlen(" after")), lead->title);
}

// The largest changes that are not noise.
static void say_changes(const Table *table, GString *summary)
{
    const Column *label = label_of(table);
    g_autofree char *opening = opening_for(table);
    double first = 0;
    for (guint row = 0; label->id && row < table_row_count(table); row++) {
        const Cell *cells = table_row(table, row);
        double size = compare_size_of_change(table->columns[COMPARED_CHANGE].unit,
                                             cells[COMPARED_BEFORE].number, cells[COMPARED_AFTER].number);
        if (!(size > NOTABLE_PART * first) || table_cell(table, row, "within_noise").number == 1 ||
            table_cell(table, row, "depth").number > 0)
            continue;
        g_autofree char *name = name_of(table, row, label);
        g_string_append(summary, first > 0 ? ", and " : opening);
        say_change(name, table_unit(table, row, COMPARED_CHANGE), cells[COMPARED_BEFORE],
                   cells[COMPARED_AFTER], summary);
        if (first > 0)
            return;
        first = size;
    }
    if (first > 0 || !label->id || !table_has_values(table, "within_noise"))
        return;
    bool is_one = table_row_count(table) == 1;
    g_autofree char *what = is_one ? name_of(table, 0, label) : g_utf8_strdown(label->title, -1);
    g_string_append_printf(summary,
                           is_one ? "%s%s changed by no more than sampling noise"
                                  : "%sno %s changed by more than sampling noise",
                           opening, what);
}

static void add_mishap(const Report *run, const char *side, Report *report)
{
    g_autofree char *mishap = mishap_of(run);
    if (mishap)
        report_add_finding(
            report, (Finding){ "unfinished-run", SEVERITY_HIGH, side,
                               report_printf(report, "The run %s %s, so it may not have done all its work.",
                                             side, mishap),
                               "Record it again, to a good end, before you trust this comparison." });
}

static void add_crowding(const Report *before, const Report *after, Report *report)
{
    Cell earlier = report_fact(before, "runnable_s"), later = report_fact(after, "runnable_s");
    if (!(earlier.number > CROWDED_PART * report_fact(before, "elapsed_s").number ||
          later.number > CROWDED_PART * report_fact(after, "elapsed_s").number))
        return;
    g_autofree char *first = format_cell(UNIT_SECONDS, earlier), *second = format_cell(UNIT_SECONDS, later);
    report_add_finding(
        report,
        (Finding){
            "crowded-runs", SEVERITY_MEDIUM, NULL,
            report_printf(
                report,
                "Threads waited for a CPU for %s before and %s after, which is part of the elapsed time.",
                first, second),
            "Unless the program's own threads outnumber the CPUs, go by CPU time, or run both on an idle "
            "machine." });
}

// Some tables have only amounts, which grow with the time that they cover.
static void add_unlike_lengths(const Report *before, const Report *after, Report *report)
{
    Cell earlier = report_fact(before, "elapsed_s"), later = report_fact(after, "elapsed_s");
    bool has_amounts = false;
    POINTERS_FOR_EACH(const Table, table, report->tables) {
        Unit unit = table->columns[COMPARED_CHANGE].unit;
        has_amounts |= table->text_rows && table_row_count(table) &&
                       (unit == UNIT_SECONDS || unit == UNIT_COUNT || unit == UNIT_OF_ROW);
    }
    if (!has_amounts || is_translated(before) || is_translated(after) ||
        !(fmax(earlier.number, later.number) > UNLIKE_LENGTHS * fmin(earlier.number, later.number)))
        return;
    g_autofree char *first = format_cell(UNIT_SECONDS, earlier), *second = format_cell(UNIT_SECONDS, later);
    report_add_finding(
        report,
        (Finding){ "unlike-lengths", SEVERITY_MEDIUM, NULL,
                   report_printf(report, "The reports cover %s and %s, and times and counts grow with that.",
                                 first, second),
                   "Go by shares and rates, or compare equal parts with --to." });
}

// `ids` are of facts, and end with NULL.
static bool any_differs(const Report *before, const Report *after, const char *const *ids)
{
    for (; *ids; ids++)
        if (g_strcmp0(report_fact(before, *ids).text, report_fact(after, *ids).text) != 0)
            return true;
    return false;
}

static void add_findings(const Report *before, const Report *after, Report *report)
{
    add_mishap(before, "before", report);
    add_mishap(after, "after", report);
    if (any_differs(before, after, (const char *const[]){ "cpu_model", "architecture", "cpus", NULL }))
        report_add_finding(
            report, (Finding){ "unlike-machines", SEVERITY_MEDIUM, NULL,
                               "The runs had different CPUs, so a change may be the machine's.",
                               "To judge a change to the program, run both on one machine.", "differences" });
    if (any_differs(before, after, (const char *const[]){ "event", "range", NULL }))
        report_add_finding(
            report, (Finding){ "unlike-sampling", SEVERITY_MEDIUM, NULL,
                               "The runs were sampled differently, so time may show under other names.",
                               "Record both with the same options, as the same user.", "differences" });
}

// The one that the summary speaks of, or NULL.
static const Table *leading_table(const Report *report)
{
    POINTERS_FOR_EACH(const Table, table, report->tables)
        if (table_row_count(table) && table->view != VIEW_ROOFLINE)
            return table;
    return NULL;
}

void compare_add_verdict(const Report *before, const Report *after, Report *report)
{
    g_autofree char *flaw = compare_why_no_speedup(before, after);
    double speedup =
        flaw ? NAN : report_fact(before, "elapsed_s").number / report_fact(after, "elapsed_s").number;
    report_add_fact(report, FACT_HEADLINE,
                    (Column){ "speedup", "Speed-up", UNIT_FACTOR, METHOD_COUNTED,
                              .meaning = "Elapsed time before, over elapsed time after." },
                    cell_number(speedup));

    const Table *leading = leading_table(report);
    g_autoptr(GString) summary = g_string_new(NULL);
    if (flaw) {
        g_string_printf(summary, "No speed-up can be given, as %s", flaw);
        add_unlike_lengths(before, after, report);
    } else {
        say_speed(speedup, summary);
        // A table of where the time went says so itself.
        if (fmax(speedup, 1 / speedup) >= SAME_SPEED && !(leading && g_str_equal(leading->id, "time")))
            say_blocking(before, after, summary);
        add_crowding(before, after, report);
        report_add_note(report, "The speed-up is of one run each. To see how much runs vary here, compare "
                                "two of the same build.");
    }
    if (leading)
        say_changes(leading, summary);
    report->summary = report_printf(report, "%s.", summary->str);
    add_findings(before, after, report);
}
