#include "tasks/hpc_perf/hpc_perf.h"

#include "tasks/hpc_perf/otf2.h"
#include "tasks/hpc_perf/survey.h"
#include "tasks/hpc_perf/tables.h"
#include "tasks/profile/sampling.h"
#include "tasks/target.h"

// clang-format off
static const ParamGroup hpc_params = { "MPI and OpenMP", (const Param[]){
    { "profile-level", 'L', PARAM_CHOICE, "summary|detail|graphic",
      "Totals; also functions, call sites, pairs and regions; or also every call, for the timeline, wait states and "
      "the critical path", "summary", .only_recording = true },
    { "critical-path", 0, PARAM_FLAG, NULL, "The same as -L graphic", .only_recording = true, .is_redundant = true },
    { "mpi-only", 0, PARAM_FLAG, NULL, "Leave out OpenMP, counters and samples", .only_recording = true },
    { "call-stack", 0, PARAM_FLAG, NULL, "Tell call sites apart by their callers. It implies -L detail", .only_recording = true },
    { "rank", 0, PARAM_NUMBERS, "LIST", "List only these ranks, their calls and pairs, and draw only them" },
    { "topn", 0, PARAM_INTEGER, "N", "How many of the least efficient communications to list", "10", .least = 1, .most = 1000 },
    { "otf2", 0, PARAM_TEXT, "DIR", "Also write the trace as DIR/traces.otf2. It implies -L graphic" },
    { "frequency", 'f', PARAM_INTEGER, "HZ", "Samples a second on each busy CPU, from detail on", "199",
      .least = 1, .most = G_MAXINT, .only_recording = true },
    { "collection-range", 'r', PARAM_CHOICE, "user|kernel|all", "The modes to sample and count", "all", .only_recording = true },
    { "rdma-collect", 0, PARAM_TIME, "TIME", "The time between readings of links and counters. By default 1 second",
      .least = 100 * NS_PER_MS, .most = 15 * NS_PER_S, .only_recording = true },
    { "rank-fuzzy", 0, PARAM_INTEGER, "N", "Accepted for DevKit's sake: like ranks are grouped in any case", .is_redundant = true },
    { "region-max", 0, PARAM_INTEGER, "N", "Accepted for DevKit's sake: the timeline is bounded in any case", .is_redundant = true },
    { 0 },
} };

static const ParamGroup hpc_time_params = { "Time (seconds, or with a unit: 500ms, 2m)", (const Param[]){
    { "duration", 'd', PARAM_TIME, "TIME", "Collect for this long; otherwise until the job ends", .least = NS_PER_MS, .most = TIME_MAX_NS },
    { "delay", 'D', PARAM_TIME, "TIME", "Wait this long before collecting. -L graphic starts at once", .most = TIME_MAX_NS },
    { "from", 0, PARAM_TIME, "TIME", "With -L graphic: report only the timeline and its waits, from this time", .most = TIME_MAX_NS },
    { "to", 0, PARAM_TIME, "TIME", "And up to this time", .most = TIME_MAX_NS },
    { "max-size", 0, PARAM_SIZE, "SIZE", "Stop when a rank's recording is this large", "2GiB", .least = 4 * KIB, .only_recording = true },
    { 0 },
} };
// clang-format on

static const char needs_every_call[] = "needs every call: record with -L graphic";
static const char too_long[] = "the calls need more memory than this machine has for them. Report on a "
                               "larger one, or record less time with --duration";

static HpcLevel level_of(const Args *args)
{
    if (args_is(args, "profile-level", "graphic") || args_given(args, "critical-path") ||
        args_given(args, "otf2"))
        return HPC_GRAPHIC;
    return args_is(args, "profile-level", "detail") || args_given(args, "call-stack") ? HPC_DETAIL
                                                                                      : HPC_SUMMARY;
}

static bool check_options(const Args *args, const Plan *plan, GError **error)
{
    if (plan->target != TARGET_COMMAND)
        return fail_usage(error,
                          "hpc-perf needs a program to launch, as in: mpirun -n 4 sonde hpc-perf ./app");
    if (level_of(args) < HPC_GRAPHIC && (args_given(args, "from") || args_given(args, "to")))
        return fail_usage(error, "a part of the time %s", needs_every_call);
    return !args_given(args, "otf2") || !args_given(args, "no-report") ||
           fail_usage(error, "--otf2 is a part of the report: give it later to 'sonde report'");
}

static void start_at_once(Plan *plan)
{
    plan_add_note(
        plan,
        "The time of --delay is recorded too, as messages can be matched only from the program's start. "
        "To leave it out of the timeline and its waits, report with --from.");
    plan->duration_ns += plan->duration_ns ? plan->delay_ns : 0;
    plan->delay_ns = 0;
}

static Plan *hpc_plan(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Plan) plan = target_plan(args, machine, error);
    if (!plan || !check_options(args, plan, error))
        return NULL;
    if (level_of(args) == HPC_GRAPHIC && plan->delay_ns)
        start_at_once(plan);
    plan->hpc = (HpcPlan){ level_of(args), args_given(args, "mpi-only"), args_given(args, "call-stack") };
    json_object_set_new(plan->details, HPC_LEVEL_KEY, json_integer(plan->hpc.level));
    topology_describe(machine, plan->details);
    plan->poll_ns = args_integer(args, "rdma-collect");
    plan_poll(plan, POLL_HPC);
    if (args_given(args, "rank-fuzzy") || args_given(args, "region-max"))
        plan_add_note(plan,
                      "--rank-fuzzy and --region-max change nothing: every call is kept, and the report "
                      "bounds what it draws.");
    if (!hardware_plan(args, machine, plan, error))
        return NULL;
    if (plan->hpc.level == HPC_SUMMARY || plan->hpc.mpi_only)
        return g_steal_pointer(&plan);
    // Timer signals would interrupt MPI's own system calls.
    Obstacle obstacle = machine_obstacle(machine, NEED_PERF_EVENTS);
    if (obstacle.cause)
        plan_add_note(plan, "No hot functions, as %s. %s", obstacle.cause, obstacle.fix);
    return obstacle.cause || sampling_plan(args, machine, plan, error) ? g_steal_pointer(&plan) : NULL;
}

static bool is_narrowed(const Query *query)
{
    return query->from_ns || query->to_ns != UINT64_MAX || args_given(query->args, "from");
}

// A query's times are widened to the ticks, which events have no need of.
static Period period_of(const Query *query, const World *world)
{
    const Args *args = query->args;
    Period period = { args_given(args, "from") ? args_integer(args, "from") : query->from_ns,
                      args_given(args, "to") ? args_integer(args, "to") : query->to_ns };
    period.to_ns = MIN(period.to_ns, world->to_ns);
    period.from_ns = MIN(MAX(period.from_ns, world->from_ns), period.to_ns);
    return period;
}

// Start and end can take longer than a short run, and would leave it no room.
static Period run_within(const World *world, Period period)
{
    Period run = { period.to_ns, period.from_ns };
    POINTERS_FOR_EACH(const Rank, rank, world->ranks)
        run = (Period){ MIN(run.from_ns, rank->from_ns), MAX(run.to_ns, rank->to_ns) };
    run = (Period){ MAX(run.from_ns, period.from_ns), MIN(run.to_ns, period.to_ns) };
    return run.from_ns < run.to_ns ? run : period;
}

static void restate_period(Period period, Report *report)
{
    ARRAY_FOR_EACH(Fact, fact, report->facts) {
        if (g_str_equal(fact->column.id, "from_s")) {
            fact->value = cell_duration(period.from_ns);
            fact->column.detail = false;
        } else if (g_str_equal(fact->column.id, "elapsed_s")) {
            fact->value = cell_duration(period.to_ns - period.from_ns);
        }
    }
    report_add_note(report,
                    "Totals are kept only for the whole run, so this part of it has none, and no findings.");
}

static void add_trace_tables(const JobSurvey *survey, const Query *query, Report *report)
{
    const Trace *trace = survey->trace;
    Period period = period_of(query, survey->world);
    if (is_narrowed(query))
        restate_period(period, report);
    else
        period = run_within(survey->world, period);
    bool has_peers = survey->world->has_mpi && survey->world->ranks->len > 1;
    g_autoptr(GArray) path = has_peers ? critical_path_find(trace, period) : NULL;
    if (survey->world->has_mpi)
        add_wait_tables(trace, period, (guint)args_integer(query->args, "topn"));
    if (path)
        add_critical_path_table(trace, path, period);
    if (query->extent == EXTENT_FULL || args_is(query->args, "format", "json") ||
        args_is(query->args, "format", "csv"))
        add_timeline_tables(trace, path, period, query->args);
    else
        add_text_timeline(trace, period, query->args);
}

static bool check_ranks(const World *world, const Args *args, GError **error)
{
    POINTERS_FOR_EACH(const Rank, rank, world->ranks)
        if (rank_is_chosen(rank, args))
            return true;
    return fail_usage(error, "the recording has none of these ranks; the job had %u", world->size);
}

// The tables from `first` on go to the place `to`.
static void move_tables(Report *report, guint first, guint to)
{
    for (; first < report->tables->len; first++)
        g_ptr_array_insert(report->tables, (int)to++, g_ptr_array_steal_index(report->tables, first));
}

static void add_totals(const JobSurvey *survey, const Args *args, Report *report)
{
    const World *world = survey->world;
    guint trace_tables = report->tables->len;
    add_efficiency_facts(world);
    add_time_table(world);
    add_rank_tables(world, args);
    move_tables(report, trace_tables, 0);
    if (world->has_mpi)
        add_call_tables(world, args);
    if (world->has_mpi && world->level >= HPC_DETAIL)
        add_pair_tables(world, args);
    if (world->has_openmp && world->level >= HPC_DETAIL)
        add_region_tables(world);
    hot_functions_add_table(survey->functions);
    hardware_add_tables(survey->hardware);
}

static void explain_no_calls(const JobSurvey *survey, Report *report)
{
    Finding finding = { "no-calls-seen", SEVERITY_HIGH, NULL,
                        "No process called MPI_Init or entered a parallel region.",
                        "If the program does, it may be static or carry its own MPI: link it with the shared "
                        "library. For other programs, use 'sonde hotspot'." };
    report->summary = "No call of MPI or OpenMP was seen.";
    if (survey->why_unmeasured) {
        report->summary = "The program called MPI, but its calls could not be measured.";
        finding.evidence = survey->why_unmeasured;
        finding.advice = "Link it with the libmpi of Open MPI or of the MPICH family, not with libmpi_abi or "
                         "stubs, and start MPI with MPI_Init. As it is, 'sonde hotspot' can profile it.";
    }
    report_add_finding(report, finding);
}

static bool hpc_report(const Query *query, Report *report, GError **error)
{
    g_autoptr(JobSurvey) survey = job_survey_new(query, report, error);
    if (!survey)
        return false;
    if (!survey->world->ranks->len) {
        explain_no_calls(survey, report);
        return true;
    }
    bool needs_trace = is_narrowed(query) || args_given(query->args, "otf2");
    if (survey->is_too_long && needs_trace)
        return fail(error, "%s", too_long);
    if (survey->is_too_long)
        report_add_note(report, "No timeline, wait states or critical path, as %s.", too_long);
    if (!survey->trace && needs_trace)
        return fail_usage(error, "%s %s", is_narrowed(query) ? "a part of the time" : "--otf2",
                          needs_every_call);
    if (!check_ranks(survey->world, query->args, error))
        return false;
    add_absences(survey->world);
    // The ranks' table needs the critical path.
    if (survey->trace)
        add_trace_tables(survey, query, report);
    if (!is_narrowed(query))
        add_totals(survey, query->args, report);
    return true;
}

static bool hpc_export(const Query *query, GError **error)
{
    if (!args_given(query->args, "otf2"))
        return true;
    g_autoptr(Report) texts = report_new(hpc_perf_task.name, NULL);
    g_autoptr(JobSurvey) survey = job_survey_new(query, texts, error);
    if (survey && !survey->trace)
        return fail(error, "the recording has no calls to write as OTF2");
    return survey && otf2_write(survey->trace, args_text(query->args, "otf2"), error);
}

const Task hpc_perf_task = {
    .name = "hpc-perf",
    .title = "HPC",
    .summary = "Find where MPI ranks and OpenMP threads wait, and for whom",
    .examples = "  mpirun -n 4 sonde hpc-perf ./app               totals and efficiencies\n"
                "  sonde hpc-perf -L detail mpirun -n 4 ./app     also source lines, pairs and regions\n"
                "  srun sonde hpc-perf -L graphic ./app           also the timeline and wait states\n"
                "  sonde report -i REC --otf2 trace               that recording, for other viewers\n",
    .groups = (const ParamGroup *const[]){ &hpc_params, &hpc_time_params, NULL },
    .reports_jobs = true,
    .features =
        (const Feature[]){
            { "Hot functions across ranks", NEED_PERF_EVENTS, "only the time in MPI and OpenMP" },
            { "CPI, top-down, mix and memory bandwidth", NEED_HARDWARE_COUNTERS, "they are left out" },
            { "Counters of the whole host", NEED_CPU_WIDE, "memory bandwidth is left out" },
            { 0 },
        },
    .plan = hpc_plan,
    .report = hpc_report,
    .export = hpc_export,
    .leave_host_to_others = hardware_leave_host,
};
