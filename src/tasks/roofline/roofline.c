#include "tasks/roofline/roofline.h"

#include "recording/caches.h"
#include "tasks/profile/periods.h"
#include "tasks/profile/sampling.h"
#include "tasks/profile/tables.h"
#include "tasks/roofline/counters.h"
#include "tasks/roofline/tables.h"
#include "tasks/target.h"

// clang-format off
static const ParamGroup roofline_params = { "Roofline", (const Param[]){
    { "mode", 'm', PARAM_CHOICE, "total|region", "With 'region', lead with the regions that roofline_events.h marks" },
    { "method", 0, PARAM_CHOICE, "auto|counters|translator",
      "How FLOPs are counted. By default by the CPU's counters where they work", "auto", .only_recording = true },
    { "roofs-only", 0, PARAM_FLAG, NULL, "Measure the roofs afresh, keep them, and run nothing", .only_recording = true },
    { "roofs", 0, PARAM_TEXT, "PATH", "Take the roofs from this recording" },
    { "no-cache-model", 0, PARAM_FLAG, NULL, "Trace no addresses: it is faster, and only arithmetic and L1 bound the points",
      .only_recording = true },
    { "frequency", 'f', PARAM_INTEGER, "HZ", "Samples of time a second on each busy CPU", "999",
      .least = 1, .most = G_MAXINT, .only_recording = true },
    { "collection-range", 'r', PARAM_CHOICE, "user|all", "The modes whose time is sampled", "all", .only_recording = true },
    { "src-dir", 's', PARAM_TEXT, "DIR", "Where the source is, if not where it was built" },
    { "config", 0, PARAM_TEXT_LIST, "LIST", "Files that add to the CPU's metrics, as for a CPU that Sonde does not know",
      .only_recording = true },
    { "cpu-model", 0, PARAM_TEXT, "NAME", "Use this CPU's counters, as in zen4", .only_recording = true },
    { "hbm-mode", 0, PARAM_TEXT, "MODE", "Accepted for DevKit's sake", .only_recording = true, .is_redundant = true },
    { 0 },
} };
// clang-format on

static bool load_roofs(const char *path, Roofs *roofs, GError **error)
{
    g_autoptr(Recording) recording = recording_open(path, error);
    return recording &&
           (roofs_of_recording(recording, roofs) ||
            fail_usage(error, "%s holds no roofs: record some with 'sonde roofline --roofs-only'", path));
}

static Plan *plan_roofs_only(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Plan) plan = target_plan(args, machine, error);
    if (!plan)
        return NULL;
    if (plan->command || plan->target != TARGET_SYSTEM || args_given(args, "cpu") ||
        args_given(args, "roofs")) {
        fail_usage(error,
                   "--roofs-only takes no target and no --roofs. To measure some CPUs, run it under taskset");
        return NULL;
    }
    plan->duration_ns = NS_PER_MS;
    plan->delay_ns = plan->interval_ns = plan->shows_intervals = 0;
    plan->roofs = ROOFS_FRESH;
    plan_poll(plan, POLL_ROOFS);
    return g_steal_pointer(&plan);
}

static bool plan_roofs(const Args *args, Plan *plan, GError **error)
{
    Roofs roofs;
    if (!args_given(args, "roofs"))
        plan_poll(plan, POLL_ROOFS);
    else if (load_roofs(args_text(args, "roofs"), &roofs, error))
        json_object_set_new(plan->details, "roofs", roofs_to_json(&roofs));
    else
        return false;
    return true;
}

// Time is sampled by a timer, as the first event, whatever else is.
static bool plan_rest(const Args *args, const Machine *machine, GPtrArray *events, Plan *plan, GError **error)
{
    Event *timer = event_parse(machine, "cpu-clock", error);
    if (!timer)
        return false;
    g_ptr_array_insert(events, 0, timer);
    if (args_given(args, "hbm-mode"))
        plan_add_note(
            plan,
            "--hbm-mode changes nothing: the DRAM roof is that of each thread's own node, whatever it has.");
    json_object_set_new(plan->details, "mode", document_text(args_text(args, "mode")));
    return sampling_plan_events(args, machine, events, plan, error) && plan_roofs(args, plan, error);
}

// NULL with an `obstacle`, and no error, where there are no counters to use.
static Plan *plan_by_counters(const Args *args, const Machine *machine, char **obstacle, GError **error)
{
    g_autoptr(Plan) plan = target_plan(args, machine, error);
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func((GDestroyNotify)event_free);
    if (!plan || !counters_plan(args, machine, plan, events, obstacle, error) || *obstacle ||
        !plan_rest(args, machine, events, plan, error))
        return NULL;
    plan->stacks = false;
    plan->has_alternative = true;
    json_object_set_new(plan->details, BY_COUNTERS_KEY, json_true());
    return g_steal_pointer(&plan);
}

static Plan *plan_by_translator(const Args *args, const Machine *machine, const char *obstacle,
                                GError **error)
{
    g_autoptr(Plan) plan = target_plan(args, machine, error);
    if (plan && plan->target != TARGET_COMMAND) {
        if (obstacle &&
            (plan->target != TARGET_SYSTEM || args_given(args, "all-cpus") || args_given(args, "cpu")))
            fail(error, "cannot count the FLOPs of what Sonde does not launch: %s. Give it a command alone",
                 obstacle);
        else
            fail_usage(error, "give a command to launch and no other target, or --roofs-only");
        return NULL;
    }
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func((GDestroyNotify)event_free);
    if (!plan || !plan_rest(args, machine, events, plan, error))
        return NULL;
    plan->translates = plan->traces_sparingly = true;
    if (!args_given(args, "no-cache-model")) {
        CacheGeometry geometry = cache_geometry_of_machine(machine);
        cache_geometry_save(&geometry, plan->details);
    }
    if (machine->can.lacks_planned_counters)
        plan_add_note(plan, "The translator counted the FLOPs, as %s.", obstacle);
    return g_steal_pointer(&plan);
}

static Plan *roofline_plan(const Args *args, const Machine *machine, GError **error)
{
    if (args_given(args, "roofs-only"))
        return plan_roofs_only(args, machine, error);
    bool needs_counters = args_is(args, "method", "counters");
    if (needs_counters && args_is(args, "mode", "region")) {
        fail_usage(error, "regions are counted by the translator: leave out --method counters");
        return NULL;
    }
    if (!machine_require(machine, NEED_PERF_EVENTS, "place a program under the roofs", error))
        return NULL;
    if (args_is(args, "method", "translator") || args_is(args, "mode", "region"))
        return plan_by_translator(args, machine, NULL, error);

    g_autofree char *obstacle = NULL;
    Plan *plan = plan_by_counters(args, machine, &obstacle, error);
    if (obstacle && needs_counters)
        fail(error, "cannot use counters: %s. Leave out --method", obstacle);
    return obstacle && !needs_counters ? plan_by_translator(args, machine, obstacle, error) : plan;
}

static void report_roofs(const RoofSurvey *survey, Report *report)
{
    report->title = "The roofs of this machine";
    // They were measured before the recording's clock started.
    ARRAY_FOR_EACH(Fact, fact, report->facts)
        fact->column.detail |=
            g_str_equal(fact->column.id, "elapsed_s") || g_str_equal(fact->column.id, "end_cause");
    add_chart_table(NULL, &survey->roofs, false, report);
    add_roofs_table(&survey->roofs, report)->text_rows = G_MAXUINT;
    add_roof_facts(survey, report);
}

static bool wants_regions(const Query *query, const RoofSurvey *survey)
{
    const char *recorded = document_string(survey->recording->session->details, "mode");
    return g_strcmp0(args_given(query->args, "mode") ? args_text(query->args, "mode") : recorded, "region") ==
           0;
}

static void add_tables(const Query *query, const RoofSurvey *survey, Report *report)
{
    const Points *points = survey->points;
    bool leads_with_regions = wants_regions(query, survey),
         has_regions = points->lists[POINTS_OF_REGIONS]->len;
    if (query->extent != EXTENT_BRIEF)
        add_chart_table(points, &survey->roofs, leads_with_regions, report);
    if (leads_with_regions)
        add_regions_table(points, &survey->roofs, report);
    add_function_points_table(points, &survey->roofs, report);
    add_loops_table(points, &survey->roofs, report);
    if (!leads_with_regions && has_regions)
        add_regions_table(points, &survey->roofs, report);
    if (leads_with_regions && !has_regions && query->extent != EXTENT_BRIEF)
        report_add_note(report,
                        "No region ended. Build the program with -DROOFLINE_EVENTS and -lrfevents, and stop "
                        "each region on the thread that started it.");
}

static bool roofline_report(const Query *query, Report *report, GError **error)
{
    const Args *args = query->args;
    bool is_later = args_kind(args) == ARGS_OF_REPORT;
    if (is_later && args_given(args, "cpu"))
        return fail_usage(error, "a roofline recording does not say on which CPU the work was done");
    g_autoptr(RoofSurvey) survey = roof_survey_new(query, error);
    if (!survey || (is_later && args_given(args, "roofs") &&
                    !load_roofs(args_text(args, "roofs"), &survey->roofs, error)))
        return false;
    if (!survey->profile) {
        report_roofs(survey, report);
        return true;
    }
    if (recording_is_translated(survey->recording))
        restate_time_range(query_of_whole_periods(*query), report);
    add_program_facts(survey, report);
    add_tables(query, survey, report);
    if (query->extent == EXTENT_BRIEF)
        return true;
    add_roofs_table(&survey->roofs, report);
    add_roof_facts(survey, report);
    add_roofline_notes(survey, report);
    add_roofline_summary(wants_regions(query, survey), report);
    if (query->extent == EXTENT_FULL) {
        add_source_table(survey->profile, NULL, args_text(args, "src-dir"), report);
        add_assembly_table(survey->profile, NULL, report);
    }
    return true;
}

const Task roofline_task = {
    .name = "roofline",
    .title = "Roofline",
    .summary = "Place each hot function and loop under the machine's compute and memory roofs",
    .examples = "  sonde roofline ./app --its-option   launch a program\n"
                "  sonde roofline -m region ./app      the regions that it marks\n"
                "  mpirun -n 4 sonde roofline ./app    all ranks of a job, as one\n"
                "  sonde roofline --roofs-only         this machine's roofs, measured afresh\n",
    .groups = (const ParamGroup *const[]){ &roofline_params, &target_params, &time_params, NULL },
    .reports_jobs = true,
    .features =
        (const Feature[]){
            { "FLOPs and bytes of a launched program", NEED_PERF_EVENTS, "only the roofs", DECODES_ALWAYS },
            { "FLOP counters; attached programs", NEED_HARDWARE_COUNTERS,
              "the translator counts a launched program", DECODES_WITHOUT_COUNTERS },
            { 0 },
        },
    .plan = roofline_plan,
    .report = roofline_report,
};
