#include "tasks/run/run.h"

#include "report/format.h"
#include "report/render.h"
#include "tasks/hotspot.h"
#include "tasks/run/ranking.h"
#include "tasks/run/wall_time.h"
#include "tasks/target.h"

#define CROWDED_SHARE_TOLD 0.25

// clang-format off
static const ParamGroup run_params = { "Sampling", (const Param[]){
    { "frequency", 'f', PARAM_INTEGER, "HZ", "Samples a second on each busy CPU", "499",
      .least = 1, .most = G_MAXINT, .only_recording = true },
    { "src-dir", 's', PARAM_TEXT, "DIR", "Where the source is, if not where it was built" },
    { "function", 0, PARAM_TEXT, "NAME", "Report only one function: its callers, callees, source and assembly" },
    { "no-page", 0, PARAM_FLAG, NULL, "Write no HTML report into the recording", .only_recording = true },
    { 0 },
} };
// clang-format on

static Plan *run_plan(const Args *args, const Machine *machine, GError **error)
{
    Plan *plan = members_plan(args, machine, error);
    if (plan)
        deeper_plan(plan, args, machine);
    return plan;
}

// A program that failed has mostly not done the work that was to be measured.
static void tell_failure(const Report *report, GString *summary)
{
    double status = report_fact(report, "exit_status").number;
    if (status > 0 && g_strcmp0(report_fact(report, "end_cause").text, "workload exited") == 0)
        g_string_append_printf(summary, "The program ended with status %.0f. ", status);
}

static void tell_best_finding(const Report *report, GString *summary)
{
    const Finding *best = &g_array_index(report->findings, Finding, 0);
    g_autofree char *elapsed = format_cell(UNIT_SECONDS, report_fact(report, "elapsed_s"));
    g_autofree char *gain = format_cell(UNIT_SECONDS, cell_number(best->gain_s));
    g_string_append_printf(summary, "Of %s, about %s could be saved by mending %s%s%s.", elapsed, gain,
                           best->id, best->where ? ": " : "", best->where ? best->where : "");
}

static void tell_profile(const Report *report, GString *summary)
{
    g_autofree char *elapsed = format_cell(UNIT_SECONDS, report_fact(report, "elapsed_s"));
    if (!members_have_profile(report)) {
        g_string_append_printf(summary, "Too little ran in these %s to judge the code.", elapsed);
        return;
    }
    g_string_append_printf(summary, "No known fault costs much of these %s", elapsed);
    double crowded_share = wall_time_crowded_share(report);
    g_autofree char *crowded = format_cell(UNIT_RATIO, cell_number(crowded_share));
    if (crowded_share >= CROWDED_SHARE_TOLD)
        g_string_append_printf(summary, ", though threads waited for a CPU for %s of them", crowded);

    const Table *functions = report_find_table(report, "functions");
    g_autofree char *share = format_cell(UNIT_RATIO, table_cell(functions, 0, "self_share"));
    const char *host = table_cell(functions, 0, "inlined_in").text;
    g_string_append_printf(summary, ". The most CPU time, %s, is in %s%s%s.", share,
                           table_cell(functions, 0, "function").text, host ? ", inlined in " : "",
                           host ? host : "");
}

static const char *summarise(Report *report)
{
    g_autoptr(GString) summary = g_string_new(NULL);
    tell_failure(report, summary);
    if (report->findings->len)
        tell_best_finding(report, summary);
    else
        tell_profile(report, summary);
    return report_intern(report, summary->str);
}

static bool run_report(const Query *query, Report *report, GError **error)
{
    if (args_given(query->args, "function"))
        return members_report_function(query, report, error);
    ARRAY_FOR_EACH(Fact, fact, report->facts)
        fact->column.detail |= fact->group == FACT_CONTEXT;
    g_autoptr(Members) members = members_report(query, report, error);
    if (!members)
        return false;
    wall_time_add(members, report);
    Deeper deeper = { hotspot_task.name };
    if (query->extent != EXTENT_BRIEF && !ranking_add_findings(members, report, &deeper, error))
        return false;
    members_adopt(members, query, report);
    if (query->extent == EXTENT_BRIEF)
        return true;
    report->summary = summarise(report);
    report->next_command = deeper_command(deeper, members, query, report);
    return true;
}

static bool write_page(const Query *query, const FileMaker *maker, GError **error)
{
    const Args *args = query->args;
    if (args_kind(args) != ARGS_OF_RECORDING || args_given(args, "no-page") ||
        args_is(args, "format", "html"))
        return true;
    g_autoptr(Report) report = task_report(&overall_task, query->recording, args, true, error);
    FILE *out = report ? maker->open(maker, ".html", error) : NULL;
    if (out)
        render_html(report, out);
    return out;
}

const Task overall_task = {
    .name = "run",
    .title = "Run",
    .summary = "Start here: one run that says where the time went and what to change",
    .examples = "  sonde run ./app --its-option        launch a program\n"
                "  sonde run mpirun -n 4 ./app         an MPI job\n"
                "  sonde run -p 1234 -d 10             attach to a process for 10 seconds\n"
                "  sonde run -d 10                     the whole system\n",
    .groups =
        (const ParamGroup *const[]){ &target_params, &time_params, &run_params, &stack_format_params, NULL },
    .reports_jobs = true,
    .features =
        (const Feature[]){
            { "Time, locks, data, MPI and OpenMP", NEED_PERF_EVENTS,
              "timer signals stand in, for a launched program" },
            { "The pipeline, and misses", NEED_HARDWARE_COUNTERS, "the time after accesses stands in",
              DECODES_WITHOUT_COUNTERS },
            { "The whole system, CPUs, cgroups", NEED_CPU_WIDE },
            { 0 },
        },
    .plan = run_plan,
    .report = run_report,
    .write_files = write_page,
    .leave_host_to_others = members_leave_host,
};
