#include "tasks/profile/trust.h"

#include "report/format.h"
#include "tasks/profile/unsampled.h"

#define TRUNCATED_SHARE_NOTED 0.02

// A task that came and went between two readings took its wait for a CPU with it. Where there were many, and
// those that were read did have to wait, the rest of the time cannot be told apart.
static double blocked_s(const Profile *profile, double cpu_s, double runnable_s)
{
    enum { FEW_TASKS = 4 };
    double elapsed_s = seconds_of(profile->totals.time_ns);
    bool is_doubtful =
        profile->totals.tasks > FEW_TASKS && cpu_s > 0.03 * elapsed_s && runnable_s > 0.01 * elapsed_s;
    return profile->recording->session->is_program && !is_doubtful ? fdim(elapsed_s, cpu_s + runnable_s)
                                                                   : NAN;
}

static void add_headline(const Profile *profile, Report *report)
{
    const Session *session = profile->recording->session;
    const SessionEvent *event = profile->event;
    double cpu_s = counted_cpu_s(profile);
    double runnable_s = seconds_of(profile->totals.runnable_ns);
    g_autofree char *filter = filter_describe(&profile->filter);
    const char *range = !event->kernel ? "user" : !event->user ? "kernel" : "all";
    bool is_cycles = event->measure == EVENT_MEASURES_CYCLES && profile->samples;

    const Fact facts[] = {
        { { "cpu_s", "CPU time", UNIT_SECONDS, profile->cpu_doubt_ns ? METHOD_MODELLED : METHOD_COUNTED,
            .meaning =
                "The time that the target ran on all CPUs together, in the kernel too. For a part of a "
                "recording it is interpolated." },
          .value = cell_number(cpu_s) },
        { { "runnable_s", "Waited for a CPU", UNIT_SECONDS, METHOD_COUNTED, .detail = true,
            .meaning =
                "How long its threads were ready to run and had no CPU. Short-lived threads are left out." },
          .value = cell_number(cpu_s >= 0 && runnable_s > 0 ? runnable_s : NAN) },
        { { "blocked_s", "Blocked", UNIT_SECONDS, METHOD_MODELLED, .detail = true,
            .meaning = "The elapsed time less the time that the program ran or waited for a CPU." },
          .value = cell_number(blocked_s(profile, cpu_s, runnable_s)) },
        { { "event", "Event", UNIT_TEXT, .meaning = "What was sampled. cpu-clock is a timer." },
          .value = cell_text(event->name) },
        { { "frequency_hz", "Rate", UNIT_HERTZ, .meaning = "Samples a second on each busy CPU." },
          .value = cell_number(session->frequency_hz ? session->frequency_hz : NAN) },
        { { "range", "Range", UNIT_TEXT, .detail = event->user && event->kernel,
            .meaning = "Whether user mode, kernel mode or all was sampled." },
          .value = cell_text(range) },
        { { "cpu_hz", "Mean CPU frequency", UNIT_HERTZ, METHOD_SAMPLED, .meaning = "Cycles over CPU time." },
          .value = cell_number(is_cycles ? 1 / profile->seconds_per_weight : NAN) },
        { { "filter", "Only", UNIT_TEXT,
            .meaning = "The samples that the report is of. Shares are of these." },
          .value = cell_text(filter) },
    };
    report_add_facts(report, facts, G_N_ELEMENTS(facts));
}

static bool knows_stack_ends(const Profile *profile)
{
    return profile->recording->session->stacks && !profile->event->hides_stack_ends;
}

void add_profile_facts(const Profile *profile, Report *report)
{
    add_headline(profile, report);
    add_sample_facts(profile, report);
}

void add_sample_facts(const Profile *profile, Report *report)
{
    const CheckpointRecord *totals = &profile->totals;
    double samples = (double)profile->samples,
           sampled_s = profile->sampled_weight * profile->seconds_per_weight;
    const Fact facts[] = {
        { { "samples", "Samples", UNIT_COUNT, .meaning = "How many were taken, of all events." },
          .value = cell_count(profile->samples + profile->other_samples) },
        { { "lost_samples", "Lost", UNIT_COUNT, .meaning = "Records that the kernel had no room for." },
          .value = cell_count(totals->lost) },
        { { "throttles", "Throttled", UNIT_COUNT, .detail = !totals->throttles,
            .meaning = "How often the kernel paused sampling because it took too long." },
          .value = cell_count(totals->throttles) },
        { { "whole_stack_share", "Whole stacks", UNIT_RATIO,
            .meaning = "The share of the samples whose stack reaches its thread's start." },
          .value = cell_number(knows_stack_ends(profile) ? (double)profile->whole_samples / samples : NAN) },
        { { "sampled_cpu_s", "Sampled CPU time", UNIT_SECONDS, METHOD_SAMPLED, .detail = true,
            .meaning = "The CPU time that the samples stand for." },
          .value = cell_number(sampled_s) },
        { { "sampled_share", "CPU time sampled", UNIT_RATIO,
            .meaning = "Sampled CPU time over counted CPU time. Chance can put it a little over 100%." },
          .value = cell_number(sampled_s / unsampled_due_s(profile)) },
        // Twice the standard error of a share of one half.
        { { "share_margin", "Margin of a share", UNIT_RATIO, METHOD_MODELLED, .detail = true,
            .meaning = "19 times in 20, chance moves a share by no more than this." },
          .value = cell_number(samples ? 1 / sqrt(samples) : 1) },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        report_add_fact(report, FACT_TRUST, facts[i].column, facts[i].value);
}

static void explain_unsampled(const Profile *profile, const Unsampled *row, Report *report)
{
    if (profile->recording->session->timer_signals && row->name != unsampled_lost)
        report_add_note(report, "%s is counted CPU time that no timer signal fell in: %s.", row->name,
                        row->name == unsampled_short_tasks
                            ? "the start of each program, and the last tick of each thread"
                            : "a program could not be sampled, or kept the signal away");
    else if (row->name == unsampled_kernel)
        report_add_note(report,
                        "%s is the counted CPU time in the kernel, so that shares are of all CPU time.",
                        row->name);
    else if (row->name == unsampled_short_tasks)
        report_add_note(report,
                        "%s is counted CPU time of the %" G_GUINT64_FORMAT
                        " threads and processes that ended, each "
                        "before its next sample was due. To sample it, launch the program as root, or raise "
                        "--frequency.",
                        row->name, profile->totals.tasks);
    else if (row->name == unsampled_other)
        report_add_note(
            report,
            "%s is counted CPU time that no sample stands for: sampling was throttled, a hypervisor took "
            "the CPU, interrupts were off, or a process gained privileges.",
            row->name);
}

static bool has_jit_code(const Profile *profile, bool *has_unnamed)
{
    bool found = false;
    ARRAY_FOR_EACH(const Tally, stack, profile->stacks.all) {
        if (module_of_stack(profile->recording, (Id)stack->id)->kind != MODULE_JIT)
            continue;
        const Function *function = profile_innermost(profile, (Id)stack->id).function;
        *has_unnamed |= !function->linkage_name && function->self > TRUNCATED_SHARE_NOTED * profile->weight;
        found = true;
    }
    return found;
}

void add_profile_notes(const Profile *profile, Report *report)
{
    ARRAY_FOR_EACH(const Unsampled, row, profile->unsampled)
        explain_unsampled(profile, row, report);
    bool is_imported = profile->recording->session->is_imported;
    if (profile->totals.lost && is_imported)
        report_add_note(
            report,
            "Records were lost while perf recorded. Give 'perf record' a lower -F, a larger -m, or -z.");
    else if (profile->totals.lost && profile->recording->session->timer_signals)
        report_add_note(report, "Samples were lost because Sonde fell behind. Leave it a free CPU.");
    else if (profile->totals.lost)
        report_add_note(
            report, "Records were lost because Sonde fell behind. Lower --frequency, leave it a free CPU, "
                    "or allow larger buffers with 'ulimit -l'.");
    if (profile->totals.throttles)
        report_add_note(report,
                        "The kernel throttled sampling. Lower %s, or raise "
                        "kernel.perf_event_max_sample_rate.",
                        is_imported ? "perf's -F" : "--frequency");
    if (!profile->samples)
        report_add_note(report,
                        filter_is_narrow(&profile->filter) ? "No sample of %s passes the filter."
                                                           : "No sample of %s was taken.",
                        profile->event->name);

    bool has_unnamed = false, stacks = profile->recording->session->stacks;
    bool many_are_cut = stacks && (double)(profile->samples - profile->whole_samples) >
                                      TRUNCATED_SHARE_NOTED * (double)profile->samples;
    if (has_jit_code(profile, &has_unnamed) && many_are_cut)
        report_add_note(
            report, "Generated code is unwound by frame pointers. A JVM needs -XX:+PreserveFramePointer.");
    if (has_unnamed && is_imported)
        report_add_note(report, "[jit] is generated code. An import reads no perf maps, so it has no names.");
    else if (has_unnamed)
        report_add_note(
            report, "[jit] is generated code that no perf map names. Ask for one: node --perf-basic-prof, "
                    "python -X perf, java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit.");
    if (many_are_cut)
        report_add_note(
            report, "Stacks under [truncated] were deeper than their copy, or passed through code that "
                    "could not be unwound. Their outer callers' totals are too low; self shares are right.");
}
