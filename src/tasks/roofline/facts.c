// The program as one point, and how far to trust it all.
#include "report/format.h"
#include "tasks/roofline/loop_bodies.h"
#include "tasks/roofline/tables.h"

// A smaller part of the time, or of the FLOPs, gets no note.
#define NOTED_SHARE 0.02
#define SAMPLED_SHARE_LEAST 0.9

void add_roof_facts(const RoofSurvey *survey, Report *report)
{
    const Roofs *roofs = &survey->roofs;
    bool has_roofs = !isnan(roofs->one[ROOF_FP64].per_s);
    double known = has_roofs ? 1 : NAN;
    g_autoptr(GDateTime) time = has_roofs ? g_date_time_new_from_unix_local(roofs->measured_s) : NULL;
    g_autofree char *measured = time ? g_date_time_format(time, "%Y/%m/%d %H:%M") : NULL;
    // clang-format off
    const Fact facts[] = {
        { { "roofs_time", "Roofs measured", UNIT_TEXT, .detail = !survey->profile,
            .meaning = "They are kept for each machine and set of CPUs. --roofs-only measures them afresh." },
          FACT_TRUST, cell_text(measured) },
        { { "roofs_other_load", "Other load on the roofs", UNIT_RATIO, .detail = !roofs_were_disturbed(roofs),
            .meaning = "The share of the CPUs' time that went to something else while they were measured." },
          FACT_TRUST, cell_number(known * roofs->other_load) },
        { { "cpu_vector_bits", "The CPU's vectors, in bits", UNIT_COUNT, .detail = true,
            .meaning = "The width past which wider vectors gain little on this CPU." },
          FACT_CONTEXT, cell_number(known * 8 * roofs->vector_bytes) },
        { { "cpu_has_fma", "The CPU has FMA", UNIT_FLAG, .detail = true }, FACT_CONTEXT, cell_number(known * roofs->has_fma) },
        { { "l2_size", "L2 cache", UNIT_BYTES, .detail = true },
          FACT_CONTEXT, roofs->cache_bytes[1] ? cell_count(roofs->cache_bytes[1]) : cell_missing() },
    };
    // clang-format on
    report_add_facts(report, facts, G_N_ELEMENTS(facts));
    if (!has_roofs)
        return;
    if (roofs_were_disturbed(roofs))
        report_add_note(report,
                        "Other load disturbed the measurement of the roofs, so they may be too low. They are "
                        "not kept for later runs.");
    if (isnan(roofs->one[ROOF_DRAM].per_s))
        report_add_note(report, "There is no DRAM roof: too little memory was free to outgrow the caches.");
    if (!roofs->cache_bytes[0])
        report_add_note(report, "There are no roofs for the caches: the kernel does not give their sizes.");
}

// The translator's is of all the time, and the others' of the rest.
static double share_of_time(const RoofSurvey *survey, TimeKind kind)
{
    const uint64_t *ns = survey->kind_ns;
    uint64_t own_ns = ns[TIME_COUNTED] + ns[TIME_KERNEL] + ns[TIME_NATIVE];
    double all_ns = (double)(own_ns + ns[TIME_TRANSLATOR]),
           whole_ns = kind == TIME_TRANSLATOR ? all_ns : (double)own_ns;
    return (double)survey->samples * whole_ns / all_ns >= SAMPLES_FOR_A_FIGURE ? (double)ns[kind] / whole_ns
                                                                               : NAN;
}

static double masked_share(const Points *points)
{
    return (double)points->program.work.masked_flops / (double)work_flops(&points->program.work);
}

static double masked_bytes_share(const Points *points)
{
    const WorkRecord *work = &points->program.work;
    return (double)work->masked_bytes / (double)(work->loaded_bytes + work->stored_bytes);
}

void add_program_facts(const RoofSurvey *survey, Report *report)
{
    const Points *points = survey->points;
    Position at = position_of(&points->program, points, &survey->roofs);
    Method mix = mix_method(points);
    double uncounted = share_of_time(survey, TIME_NATIVE);
    double in_kernel = survey->profile->event->kernel ? share_of_time(survey, TIME_KERNEL) : NAN;
    // clang-format off
    const Fact facts[] = {
        { { "cpu_s", "CPU time", UNIT_SECONDS, METHOD_COUNTED, .meaning = "The time that it ran on all CPUs together." },
          .value = cell_number(survey->cpu_s) },
        { { "runnable_s", "Waited for a CPU", UNIT_SECONDS, METHOD_COUNTED, .detail = true },
          .value = cell_number(survey->runnable_s > 0 ? survey->runnable_s : NAN) },
        { { "flops", "FLOPs", UNIT_FLOPS, METHOD_COUNTED, .meaning = "All its floating-point operations. A multiply-add is two." },
          .value = cell_number(at.flops) },
        { { "flops_per_s", "Speed", UNIT_FLOPS_PER_SECOND, METHOD_COUNTED,
            .meaning = "Those of all threads, over the elapsed time. That includes the cost of counting." },
          .value = cell_number(at.flops / report_fact(report, "elapsed_s").number) },
        { { "bytes", "Bytes", UNIT_BYTES, mix, .detail = true, .meaning = "What its instructions load and store." },
          .value = cell_number(at.bytes[0]) },
        { { "intensity", "FLOP/B", UNIT_FACTOR, mix, .meaning = INTENSITY_MEANING }, .value = cell_number(at.flops / at.bytes[0]) },
        { { "vector_share", "In vectors", UNIT_RATIO, mix, .meaning = "The share of the FLOPs that are done in vectors." },
          .value = cell_number(at.vector_share) },
        { { "vector_bits", "Vector bits", UNIT_COUNT, mix, .detail = true }, .value = cell_number(at.vector_bits) },
        { { "bound", "Bound", UNIT_TEXT, METHOD_MODELLED, .detail = true, .meaning = BOUND_MEANING }, .value = cell_bound(&at) },
        { { "headroom", "Headroom", UNIT_FACTOR, METHOD_MODELLED, .detail = true, .meaning = HEADROOM_MEANING },
          .value = cell_number(at.headroom) },
        { { "threads", "Threads", UNIT_FACTOR, METHOD_SAMPLED, .detail = at.threads < 1.05,
            .meaning = "How many were at work at once, on average over the FLOPs." },
          .value = cell_number(at.threads) },
        { { "method", "Method", UNIT_TEXT, .meaning = "Whether the FLOPs are from the CPU's counters, or from the translator." },
          FACT_CONTEXT, cell_text(points->is_estimated ? "counters" : "translator") },
        { { "samples", "Samples", UNIT_COUNT, .meaning = "How many were taken, of all events." }, FACT_TRUST, cell_count(survey->samples) },
        { { "lost_samples", "Lost", UNIT_COUNT, .detail = !survey->lost_samples, .meaning = "Records that the kernel had no room for." },
          FACT_TRUST, cell_count(survey->lost_samples) },
        { { "sampled_share", "CPU time sampled", UNIT_RATIO,
            .meaning = "Sampled CPU time over counted CPU time. Chance can put it a little over 100%." },
          FACT_TRUST, cell_number(survey->sampled_s / survey->due_s) },
        { { "coverage", "Counters ran", UNIT_RATIO, .meaning = "The least share of the time that a FLOP counter had its turn." },
          FACT_TRUST, cell_number(survey->coverage) },
        { { "uncounted_share", "Uncounted", UNIT_RATIO, METHOD_SAMPLED,
            .meaning = "The share of the time in code that ran natively, whose work is in no figure." },
          FACT_TRUST, cell_number(uncounted) },
        { { "uncounted_s", "Uncounted time", UNIT_SECONDS, METHOD_SAMPLED, .detail = true,
            .meaning = "That time itself. The dynamic loader takes some at the start of every program." },
          FACT_TRUST, isnan(uncounted) ? cell_missing() : cell_duration(survey->kind_ns[TIME_NATIVE]) },
        { { "kernel_share", "In the kernel", UNIT_RATIO, METHOD_SAMPLED, .detail = !(in_kernel >= 0.1),
            .meaning = "The share of the time in page faults and system calls, which is in no point's speed." },
          FACT_TRUST, cell_number(in_kernel) },
        { { "translator_share", "The translator's own time", UNIT_RATIO, METHOD_SAMPLED,
            .meaning = "Its share of the CPU time. It is left out of every function's, loop's and region's." },
          FACT_TRUST, cell_number(share_of_time(survey, TIME_TRANSLATOR)) },
        { { "masked_share", "Masked", UNIT_RATIO, mix, .detail = !(masked_share(points) >= NOTED_SHARE),
            .meaning = "The share of the FLOPs that are of masked instructions, whose idle lanes count too." },
          FACT_TRUST, cell_number(masked_share(points)) },
        { { "masked_bytes_share", "Masked bytes", UNIT_RATIO, mix, .detail = !(masked_bytes_share(points) >= NOTED_SHARE),
            .meaning = "The same, of the bytes that were loaded and stored." },
          FACT_TRUST, cell_number(masked_bytes_share(points)) },
    };
    // clang-format on
    report_add_facts(report, facts, G_N_ELEMENTS(facts));
}

void add_roofline_notes(const RoofSurvey *survey, Report *report)
{
    const Points *points = survey->points;
    const Roofs *roofs = &survey->roofs;
    if (survey->due_s > 0.1 && survey->sampled_s < SAMPLED_SHARE_LEAST * survey->due_s)
        report_add_note(
            report, "Part of the CPU time has no samples, as with very short threads or lost records. Its "
                    "work is counted all the same, so speeds may be too high.");
    if (survey->has_unlike_hosts)
        report_add_note(report, "The ranks ran on different CPUs. The roofs are those of the first.");
    if (masked_share(points) >= NOTED_SHARE || masked_bytes_share(points) >= NOTED_SHARE)
        report_add_note(report,
                        "Masked and predicated instructions count as if every lane were active, so their "
                        "FLOPs and bytes are the most that they can be.");
    if (points->is_estimated)
        report_add_note(
            report, "With counters, a loop's bytes and vectors are worked out from its code, and its line "
                    "may be one of its body. --method translator counts them, and models every cache.");
    if (points->is_estimated && survey->recording)
        loop_bodies_note_lack(survey->recording, report);
    Position at = position_of(&points->program, points, roofs);
    if (at.flops > 0 && isnan(at.bytes[LEVEL_DRAM]))
        report_add_note(
            report, "Nothing tells which level of memory served the data, so only arithmetic and L1 bound "
                    "the points. The headroom is the most that there can be.");
    if (at.threads > roofs->threads + 0.5 && !isnan(roofs->one[ROOF_FP64].per_s))
        report_add_note(report, "More threads ran than the roofs were measured for, which is %u.",
                        roofs->threads);
}

static const char *said(const Table *table, const char *id, Report *report)
{
    g_autofree char *text =
        format_cell(table->columns[table_find_column(table, id)].unit, table_cell(table, 0, id));
    return report_intern(report, text);
}

void add_roofline_summary(bool of_regions, Report *report)
{
    const Table *regions = report_find_table(report, "regions");
    const Table *table =
        of_regions && table_row_count(regions) ? regions : report_find_table(report, "functions");
    double flops = report_fact(report, "flops").number;
    if (!(flops > 0)) {
        report->summary =
            flops == 0 ? "No floating-point work was counted." : "The program's work was not counted.";
        return;
    }
    if (!table_row_count(table) || isnan(table_cell(table, 0, "flops_per_s").number))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s takes %s of the time",
                    said(table, table == regions ? "where" : "function", report),
                    said(table, "share", report));
    bool has_flops = table_cell(table, 0, "flops").number > 0;
    g_string_append_printf(text, ", %s %s", has_flops ? "at" : "with",
                           has_flops ? said(table, "flops_per_s", report) : "no FLOPs");
    for (RoofKind kind = 0; kind < ROOF_COUNT; kind++) {
        if (g_strcmp0(table_cell(table, 0, "bound").text, roof_name(kind)) != 0)
            continue;
        g_autofree char *reached =
            format_cell(UNIT_RATIO, cell_number(1 / table_cell(table, 0, "headroom").number));
        g_string_append_printf(text, ": %s of what the %s roof allows", reached, roof_title(kind));
    }
    report->summary = report_printf(report, "%s.", text->str);
}
