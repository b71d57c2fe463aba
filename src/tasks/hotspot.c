#include "tasks/hotspot.h"

#include "tasks/profile/sampling.h"
#include "tasks/profile/tables.h"
#include "tasks/profile/trust.h"
#include "tasks/target.h"

// clang-format off
static const ParamGroup hotspot_params = { "Profile", (const Param[]){
    { "call-graph", 'g', PARAM_FLAG, NULL, "Also write an HTML report with a flame graph, and the call tree as text" },
    { "function", 0, PARAM_TEXT, "NAME", "Report one function: its callers, callees, source and assembly" },
    { "tid", 0, PARAM_NUMBERS, "LIST", "Report only these threads" },
    { "no-inline", 0, PARAM_FLAG, NULL, "Count an inlined function's time as its caller's" },
    { 0 },
} };
// clang-format on

static Plan *hotspot_plan(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Plan) plan = target_plan(args, machine, error);
    return plan && sampling_plan(args, machine, plan, error) ? g_steal_pointer(&plan) : NULL;
}

static bool report_function(const Query *query, const Profile *profile, Report *report, GError **error)
{
    const char *name = args_text(query->args, "function");
    g_autoptr(GPtrArray) chosen = functions_named(profile->functions, name, error);
    if (!chosen)
        return false;
    add_functions_table(profile, true, chosen, report);
    if (profile->recording->session->stacks)
        add_callers_and_callees(profile, chosen, name, report);
    add_source_table(profile, chosen, args_text(query->args, "src-dir"), report);
    add_assembly_table(profile, chosen, report);
    return true;
}

static bool report_details(const Query *query, const Profile *profile, Report *report, GError **error)
{
    const char *source_folder = args_text(query->args, "src-dir");
    add_lines_table(profile, source_folder, report);
    if (profile->recording->session->stacks)
        add_paths_table(profile, report);
    add_modules_table(profile, report);
    add_threads_table(profile, report);
    if (query->extent != EXTENT_FULL)
        return true;
    add_stacks_table(profile, report);
    add_source_table(profile, NULL, source_folder, report);
    add_assembly_table(profile, NULL, report);
    return add_time_tables(query, profile, report, error);
}

static bool hotspot_report(const Query *query, Report *report, GError **error)
{
    g_autoptr(GArray) events = sampling_reported_events(query, error);
    g_autoptr(Profile) profile =
        events ? profile_new(query, g_array_index(events, uint32_t, 0), error) : NULL;
    if (!profile)
        return false;
    add_profile_facts(profile, report);
    bool is_brief = query->extent == EXTENT_BRIEF;
    if (!is_brief)
        add_profile_notes(profile, report);
    if (!is_brief && args_given(query->args, "function"))
        return report_function(query, profile, report, error);

    add_functions_table(profile, true, NULL, report);
    for (guint i = 1; i < events->len; i++) {
        g_autoptr(Profile) other = profile_new(query, g_array_index(events, uint32_t, i), error);
        if (!other)
            return false;
        add_functions_table(other, false, NULL, report);
    }
    return is_brief || report_details(query, profile, report, error);
}

const Task hotspot_task = {
    .name = "hotspot",
    .title = "Hotspot",
    .summary = "Find the functions, lines and call paths that use the most CPU time",
    .examples = "  sonde hotspot ./app --its-option    launch a program\n"
                "  sonde hotspot -p 1234 -d 10         attach to a process for 10 seconds\n"
                "  sonde hotspot -g -d 30              the whole system, with a flame graph\n"
                "  sonde hotspot list                  the events that can be sampled here\n",
    .groups = (const ParamGroup *const[]){ &target_params, &time_params, &sampling_params, &hotspot_params,
                                           &stack_format_params, NULL },
    .features =
        (const Feature[]){
            { "Programs, with stacks and lines", NEED_PERF_EVENTS,
              "timer signals stand in, for a launched program" },
            { "Cycles and other hardware events", NEED_HARDWARE_COUNTERS, "a timer stands in for cycles" },
            { "Stacks in the kernel", NEED_KERNEL_SAMPLES, "kernel time is one row" },
            { "Names of the kernel's functions", NEED_KERNEL_SYMBOLS },
            { "Very short threads and processes", NEED_CPU_WIDE, "their time is one row" },
            { "The whole system, CPUs, cgroups", NEED_CPU_WIDE },
            { 0 },
        },
    .plan = hotspot_plan,
    .report = hotspot_report,
};
