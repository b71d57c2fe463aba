// What a report of misses measured, by which means, and how far to trust it.
#include "machine/topology.h"
#include "report/format.h"
#include "tasks/miss/study.h"
#include "tasks/profile/trust.h"

#define NOTED_SHARE 0.02
#define LEADING_SHARE 0.1

static const char *describe_caches(const CacheGeometry *geometry, Report *report)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t level = 0; level < geometry->level_count; level++) {
        g_autofree char *size = format_cell(UNIT_BYTES, cell_count(geometry->levels[level].bytes));
        g_string_append_printf(text, "L%u %s %u-way, ", level + 1, size, geometry->levels[level].ways);
    }
    return report_printf(report, "%sTLB %u pages", text->str, geometry->tlb_entries);
}

static void add_model_facts(const Study *study, Report *report)
{
    const Sums *total = &study->total;
    double accesses = total->accesses + total->untraced;
    const Fact facts[] = {
        { { "total_accesses", "Accesses", UNIT_COUNT, METHOD_COUNTED,
            .meaning = "Loads and stores in user mode." },
          FACT_HEADLINE,
          cell_number(accesses) },
        { { "l1_miss_ratio", "L1 miss", UNIT_RATIO, METHOD_MODELLED,
            .meaning = "Misses in L1, over accesses." },
          FACT_HEADLINE,
          cell_number(total->misses[0] / total->accesses) },
        { { "llc_miss_ratio", "LLC miss", UNIT_RATIO, METHOD_MODELLED,
            .meaning = "Misses in the last level, over accesses." },
          FACT_HEADLINE,
          cell_number(study_last_level_misses(study, total) / total->accesses) },
        { { "tlb_miss_ratio", "TLB miss", UNIT_RATIO, METHOD_MODELLED,
            .meaning = "Walks of the page tables, over accesses." },
          FACT_HEADLINE,
          cell_number(total->tlb_misses / total->accesses) },
        { { "modelled_share", "Accesses modelled", UNIT_RATIO,
            .meaning = "The share of the accesses that are by instructions which some burst met." },
          FACT_TRUST,
          cell_number(total->accesses / accesses) },
        { { "caches", "Caches", UNIT_TEXT, .meaning = "What was modelled." },
          FACT_CONTEXT,
          cell_text(describe_caches(&study->geometry, report)) },
    };
    report_add_facts(report, facts, G_N_ELEMENTS(facts));
}

static bool saw_no_access(const Study *study)
{
    return study->basis == BASIS_MODEL && study->total.accesses <= 0;
}

void add_miss_facts(const Study *study, Report *report)
{
    bool is_hardware = study->basis == BASIS_HARDWARE, is_time = study->basis == BASIS_TIME;
    const char *source =
        study->basis == BASIS_MODEL ? "cache model" : access_source_title(study->origin.source);
    const Sums *total = &study->total;
    const Fact facts[] = {
        { { "source", "Source", UNIT_TEXT, .meaning = "Where the main figure comes from." },
          FACT_HEADLINE,
          cell_text(source) },
        { { "metric", "Main figure", UNIT_TEXT, .meaning = "What the tables are ranked by." },
          FACT_HEADLINE,
          cell_text(study_noun(study)) },
        { { "total_misses", study_title(study), UNIT_COUNT, study_method(study), .meaning = "All of them." },
          FACT_HEADLINE,
          cell_number(is_time || saw_no_access(study) ? NAN : total->weight) },
        { { "stall_share", "Time on accesses", UNIT_RATIO, METHOD_SAMPLED,
            .meaning = "The share of the CPU time that was sampled just after a load or a store. Hits take "
                       "time too." },
          FACT_HEADLINE,
          cell_number(total->time / study->own_time) },
        { { "least_latency_cycles", "Slow from cycles", UNIT_COUNT },
          FACT_HEADLINE,
          cell_number(is_hardware && study->want == WANT_SLOW_LOADS ? study->least_latency : NAN) },
        { { "access_samples", "Sampled accesses", UNIT_COUNT,
            .meaning = "The hardware's samples, hits included." },
          FACT_TRUST,
          cell_number(is_hardware ? (double)study->hardware_samples : NAN) },
        { { "figure_samples", "Samples of the figure", UNIT_COUNT,
            .meaning = "How many the main figure rests on." },
          FACT_TRUST,
          cell_number(study->basis == BASIS_MODEL ? NAN : total->samples) },
        { { "period", "Period", UNIT_COUNT,
            .meaning = "The operations from one of the hardware's samples to the next." },
          FACT_TRUST,
          cell_number(study->origin.period ? (double)study->origin.period : NAN) },
        { { "uncounted_share", "Uncounted", UNIT_RATIO, METHOD_SAMPLED,
            .detail = !(study->uncounted_share >= NOTED_SHARE),
            .meaning = "The share of the time in code that ran natively, which the model does not see." },
          FACT_TRUST,
          cell_number(study->uncounted_share) },
        { { "is_of_tlb", "Of the TLB", UNIT_FLAG, .detail = true },
          FACT_CONTEXT,
          cell_number(!is_time && study->want == WANT_TLB_MISSES) },
        { { "is_translated", "Translated", UNIT_FLAG, .detail = true,
            .meaning = "Whether the program ran under the translator, which changes its elapsed time." },
          FACT_CONTEXT,
          cell_number(study->has_model) },
    };
    report_add_facts(report, facts, G_N_ELEMENTS(facts));
    if (study->basis == BASIS_MODEL)
        add_model_facts(study, report);
    if (study->time)
        add_profile_facts(study->time, report);
}

// The model knows nothing of coherence, so it would say that all is well.
static bool add_summary_of_sharing(const Study *study, Report *report)
{
    const Table *sharing = report_find_table(report, "sharing");
    if (study->basis != BASIS_MODEL || !table_row_count(sharing) ||
        table_cell(sharing, 0, "share").number < LEADING_SHARE)
        return false;
    g_autofree char *share = format_cell(UNIT_RATIO, table_cell(sharing, 0, "share"));
    report->summary = report_printf(report, "Threads share a cache line of %s, which has %s of the CPU time.",
                                    table_cell(sharing, 0, "object").text, share);
    return true;
}

static void add_summary(const Study *study, Report *report)
{
    const Table *lines = report_find_table(report, "lines");
    const char *kind = study->basis == BASIS_MODEL ? "modelled " : "sampled ";
    if (saw_no_access(study)) {
        report->summary = "The model saw no access here, so the misses are unknown.";
        return;
    }
    if (study->total.weight <= 0) {
        report->summary = report_printf(report, "There %s no %s%s.",
                                        study->basis == BASIS_TIME ? "is" : "are", kind, study_noun(study));
        return;
    }
    g_autofree char *share = format_cell(UNIT_RATIO, table_cell(lines, 0, "share")),
                    *ratio = format_cell(UNIT_RATIO, report_fact(report, "l1_miss_ratio"));
    if (report_fact(report, "l1_miss_ratio").number < 0.005) {
        g_autofree char *unseen = format_cell(UNIT_RATIO, cell_number(study->uncounted_share));
        const char *rest =
            study->uncounted_share >= LEADING_SHARE
                ? report_printf(report, " It saw nothing of code that ran natively, for %s of the time.",
                                unseen)
                : "";
        report->summary = report_printf(
            report, "In the model, the data fits the caches: %s of the accesses miss L1.%s", ratio, rest);
        return;
    }
    // The first row is then that of the most misses in L1, or of the most time.
    if (study->basis == BASIS_MODEL && table_cell(lines, 0, "misses").number < FEW_MISSES) {
        report->summary =
            report_printf(report, "In the model, no line has many %s, and %s of the accesses miss L1.",
                          study_noun(study), ratio);
        return;
    }
    const char *object = table_cell(lines, 0, "object").text;
    bool is_known = !g_str_equal(object, study_named(study, 0)->name);
    report->summary =
        report_printf(report, "%s has %s of the %s%s%s%s.", table_cell(lines, 0, "where").text, share, kind,
                      study_noun(study), is_known ? ", mostly for " : "", is_known ? object : "");
}

static void add_model_notes(const Study *study, Report *report)
{
    report_add_note(report,
                    "Misses are modelled from bursts of the program's addresses. The model fetches nothing "
                    "ahead, so a miss in a steady stream may cost little: see its share of the CPU time. "
                    "The program ran slower than it does alone; --source timer costs it next to nothing.");
    if (study->geometry.is_assumed)
        report_add_note(report, "The kernel does not describe this machine's caches, so usual ones were "
                                "modelled. Give the true ones with --caches.");
    if (study->total.untraced > NOTED_SHARE * study->total.accesses)
        report_add_note(report,
                        "Some code ran only between bursts. Its misses are unknown, and in no total.");
}

static void add_time_notes(const Study *study, Report *report)
{
    report_add_note(report,
                    "This is sampled time, and not misses: the time of the samples that came just after a "
                    "load or a store. Hits take time too.");
    if (study->is_mostly_native && study->want <= WANT_TLB_MISSES)
        report_add_note(report, "No misses are modelled, as most of the time was in code that ran natively.");
    else if (study->has_model && study->want <= WANT_TLB_MISSES)
        report_add_note(
            report,
            "The model's misses are of whole processes in user mode, so this filter leaves them out.");
    else if (!study->recording->session->is_program && study->want <= WANT_TLB_MISSES)
        report_add_note(report, "For modelled misses, let Sonde launch the program.");
    if (study->want == WANT_REMOTE && topology_count(study->topology, offsetof(CpuPlace, node)) == 1)
        report_add_note(report, "The machine has one node, so no access is remote.");
}

static void add_hardware_notes(const Study *study, Report *report)
{
    const AccessOrigin *origin = &study->origin;
    if (origin->source == ACCESSES_MISS_EVENTS)
        report_add_note(report,
                        "A miss event tells no address, level or latency, and its samples may fall some "
                        "instructions after the access.");
    else if (origin->source != ACCESSES_IBS && study->time &&
             (study->want != origin->want || study->least_latency < origin->least_latency))
        report_add_note(report,
                        "The hardware was set to keep the accesses of another --metric or --latency, and "
                        "may have dropped some of these.");
}

void add_miss_summary_and_notes(const Study *study, Report *report)
{
    if (!add_summary_of_sharing(study, report))
        add_summary(study, report);
    (study->basis == BASIS_MODEL  ? add_model_notes
     : study->basis == BASIS_TIME ? add_time_notes
                                  : add_hardware_notes)(study, report);
    if (study->time)
        add_profile_notes(study->time, report);
}
