#include "tasks/miss/miss.h"

#include "tasks/miss/study.h"
#include "tasks/profile/periods.h"
#include "tasks/profile/sampling.h"
#include "tasks/target.h"

// clang-format off
static const ParamGroup miss_params = { "Misses", (const Param[]){
    { "metric", 'm', PARAM_CHOICE, "1|2|3|4|llc|tlb|remote|latency",
      "Last-level misses, TLB misses, remote accesses, or loads that take long", "1" },
    { "period", 'P', PARAM_INTEGER, "N", "Operations between the hardware's samples", "8192",
      .least = 1024, .most = UINT32_MAX, .only_recording = true },
    { "latency", 'L', PARAM_INTEGER, "CYCLES", "From when a load takes long, for --metric 4", "64",
      .least = 1, .most = 4095 },
    { "source", 0, PARAM_CHOICE, "best|hardware|model|timer",
      "SPE, IBS, PEBS or miss events; a model of the caches, for a launched program; or only the time after "
      "accesses, which costs least", "best", .only_recording = true },
    { "caches", 0, PARAM_TEXT, "LIST", "Model these levels in place of the machine's, as in 64K:4,512K:8,32M:16",
      .only_recording = true },
    { "no-heap", 0, PARAM_FLAG, NULL, "Load no library into the program to name its heap blocks",
      .only_recording = true },
    { "call-graph", 'g', PARAM_FLAG, NULL, "Also write an HTML report with a flame graph" },
    { "tid", 0, PARAM_NUMBERS, "LIST", "Report only these threads" },
    { "no-inline", 0, PARAM_FLAG, NULL, "Count an inlined function's accesses as its caller's" },
    { 0 },
} };
// clang-format on

static Plan *plan_task(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Plan) plan = target_plan(args, machine, error);
    return plan && miss_plan(args, machine, plan, error) && stack_format_check(args, plan->stacks, error)
               ? g_steal_pointer(&plan)
               : NULL;
}

static bool report_task(const Query *asked, Report *report, GError **error)
{
    const Query whole = query_of_whole_periods(*asked),
                *query = recording_is_translated(asked->recording) ? &whole : asked;
    if (query != asked)
        restate_time_range(whole, report);
    g_autoptr(Study) study = study_new(query, error);
    if (!study)
        return false;
    add_miss_facts(study, report);
    add_miss_functions_table(study, report);
    if (query->extent == EXTENT_BRIEF)
        return true;
    add_miss_lines_table(study, report);
    if (study->origin.source != ACCESSES_MISS_EVENTS)
        add_miss_objects_table(study, report);
    if (!add_sharing_tables(study->sharing, report, error))
        return false;
    add_miss_spread_tables(study, report);
    add_miss_summary_and_notes(study, report);
    return true;
}

const Task miss_task = {
    .name = "miss",
    .title = "Miss",
    .summary = "Find the lines and the data that miss the caches or the TLB, and false sharing",
    .examples = "  sonde miss ./app --its-option       launch a program\n"
                "  sonde miss -m 2 -p 1234 -d 10       TLB misses of a process, for 10 seconds\n"
                "  sonde miss -m 4 -L 200 ./app        loads that take 200 cycles or more\n"
                "  sonde miss --source timer ./app     only time by line and data, at full speed\n",
    .groups = (const ParamGroup *const[]){ &target_params, &time_params, &miss_params, &sampling_params,
                                           &stack_format_params, NULL },
    .features =
        (const Feature[]){
            { "Misses as the hardware sees them", NEED_HARDWARE_COUNTERS,
              "a model stands in for a launched program, and time for others", DECODES_WITHOUT_COUNTERS },
            { "Modelled misses, and heap blocks by line", NEED_PERF_EVENTS,
              "only time by line and static variable", DECODES_ALWAYS },
            { "The whole system, CPUs, cgroups", NEED_CPU_WIDE },
            { 0 },
        },
    .plan = plan_task,
    .report = report_task,
};
