#include "tasks/system/system.h"

#include "machine/settings.h"
#include "report/format.h"
#include "tasks/sched/syscalls.h"
#include "tasks/system/survey.h"
#include "tasks/target.h"

// clang-format off
static const ParamGroup system_params = { "System", (const Param[]){
    { "sort", 0, PARAM_CHOICE, "cpu|memory|io|faults|switches", "What puts a process at the top", "cpu" },
    { "syscalls", 0, PARAM_FLAG, NULL, "Also trace the target's system calls, by count and time. It needs privilege",
      .only_recording = true },
    { "tick", 0, PARAM_TIME, "TIME", "The time between readings. Default: 1s, and 100ms for a launched program",
      .least = 10 * NS_PER_MS, .most = 3600 * NS_PER_S, .only_recording = true },
    { 0 },
} };
// clang-format on

static Plan *system_plan(const Args *args, const Machine *machine, GError **error)
{
    static const PollKind kinds[] = { POLL_CPU_TIMES, POLL_PRESSURE, POLL_MEMORY,
                                      POLL_DISKS,     POLL_NETWORK,  POLL_INTERRUPTS };
    g_autoptr(Plan) plan = target_plan(args, machine, error);
    if (!plan)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        plan_poll(plan, kinds[i]);
    if (plan->target != TARGET_SYSTEM)
        plan_poll(plan, POLL_CGROUP);
    plan_poll_processes(plan, DETAIL_IO | DETAIL_THREADS);
    if (args_given(args, "tick"))
        plan->poll_ns = args_integer(args, "tick");
    if (plan->interval_ns % plan->poll_ns) {
        fail_usage(error, "--interval must be a whole number of ticks");
        return NULL;
    }
    if (plan->cpus->len < machine->cpus->len)
        plan_add_note(
            plan, "--cpu chooses the CPUs that are shown. Processes, pressure and the rest are of all CPUs.");
    if (args_given(args, "syscalls"))
        syscalls_plan(plan, machine);
    json_object_set_new(plan->details, "settings", settings_read(machine));
    json_object_set_new(plan->details, "system", json_pack("{si}", "cpus", (int)machine->cpus->len));
    return g_steal_pointer(&plan);
}

// With --cpu, the run queue and the processes are still those of all CPUs.
static bool shows_all_cpus(const Survey *survey)
{
    const json_t *details = json_object_get(survey->query->recording->session->details, "system");
    return survey->cpus->len >= json_integer_value(json_object_get(details, "cpus"));
}

static void add_machine_facts(const Survey *survey)
{
    const Readings *readings = survey->readings;
    const Subject *scheduler = &survey->scheduler, *pressure = &survey->pressure;
    CpuShares cpus = survey_cpu_shares(survey, readings);
    bool is_narrow = !survey->is_whole_system;
    // clang-format off
    const struct { Column column; double value; } facts[] = {
        { { "busy_share", "CPUs busy", UNIT_RATIO, METHOD_SAMPLED, .detail = true}, cpus.busy },
        { { "stolen_share", "CPUs stolen", UNIT_RATIO, METHOD_SAMPLED, .detail = !(cpus.stolen >= 0.01) }, cpus.stolen },
        { { "runnable_threads", "Runnable threads", UNIT_FACTOR, METHOD_SAMPLED, .detail = is_narrow,
            .meaning = "The mean number on a CPU or waiting for one." }, subject_value(readings, scheduler, SCHEDULER_RUNNABLE) },
        { { "blocked_threads", "Threads waiting for I/O", UNIT_FACTOR, METHOD_SAMPLED, .detail = true }, subject_value(readings, scheduler, SCHEDULER_BLOCKED) },
        { { "switches_per_s", "All switches", UNIT_PER_SECOND, METHOD_COUNTED, .detail = is_narrow }, subject_rate(readings, scheduler, SCHEDULER_SWITCHES) },
        { { "interrupts_per_s", "Interrupts", UNIT_PER_SECOND, METHOD_COUNTED, .detail = true }, subject_rate(readings, scheduler, SCHEDULER_INTERRUPTS) },
        { { "forks_per_s", "New processes and threads", UNIT_PER_SECOND, METHOD_COUNTED, .detail = is_narrow }, subject_rate(readings, scheduler, SCHEDULER_FORKS) },
        { { "cpu_stalled_share", "Stalled for a CPU", UNIT_RATIO, METHOD_COUNTED, .detail = true }, subject_rate(readings, pressure, PRESSURE_CPU_SOME) },
        { { "memory_stalled_share", "Stalled for memory", UNIT_RATIO, METHOD_COUNTED, .detail = true }, subject_rate(readings, pressure, PRESSURE_MEMORY_SOME) },
        { { "io_stalled_share", "Stalled for I/O", UNIT_RATIO, METHOD_COUNTED, .detail = true }, subject_rate(readings, pressure, PRESSURE_IO_SOME) },
        { { "memory_all_stalled_share", "All stalled for memory", UNIT_RATIO, METHOD_COUNTED, .detail = true }, subject_rate(readings, pressure, PRESSURE_MEMORY_FULL) },
        { { "io_all_stalled_share", "All stalled for I/O", UNIT_RATIO, METHOD_COUNTED, .detail = true }, subject_rate(readings, pressure, PRESSURE_IO_FULL) },
    };
    // clang-format on
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        report_add_fact(survey->report, FACT_HEADLINE, facts[i].column, cell_number(facts[i].value));

    const Session *session = survey->query->recording->session;
    report_add_fact(survey->report, FACT_CONTEXT,
                    (Column){ "cpu_count", "CPUs shown", UNIT_COUNT, .detail = true },
                    cell_count(survey->cpus->len));
    report_add_fact(survey->report, FACT_CONTEXT,
                    (Column){ "shows_all_cpus", "All CPUs shown", UNIT_FLAG, .detail = true },
                    cell_number(shows_all_cpus(survey)));
    report_add_fact(survey->report, FACT_CONTEXT,
                    (Column){ "is_program", "One program", UNIT_FLAG, .detail = true },
                    cell_number(session->is_program));
    report_add_fact(survey->report, FACT_CONTEXT, (Column){ "tick_s", "Tick", UNIT_SECONDS, .detail = true },
                    cell_duration(session->poll_ns));
}

static void summarise(const Survey *survey)
{
    Report *report = survey->report;
    const Table *processes = report_find_table(report, "processes");
    Cell busy = report_fact(report, "busy_share"), cpu_s = report_fact(report, "cpu_s");
    if (cell_is_missing(busy))
        return;
    g_autofree char *share = format_cell(UNIT_RATIO, busy);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!survey->is_whole_system && !cell_is_missing(cpu_s)) {
        g_autofree char *cpus =
            format_cell(UNIT_FACTOR, cell_number(cpu_s.number / seconds_of(survey->readings->span_ns)));
        g_string_printf(text, "The target kept %s CPUs busy. ", cpus);
    }
    g_string_append_printf(text, "The %s CPUs were %s busy", shows_all_cpus(survey) ? "machine's" : "chosen",
                           share);
    if (shows_all_cpus(survey) && table_row_count(processes) > 1 &&
        args_is(survey->query->args, "sort", "cpu") &&
        table_cell(processes, 0, "cpu_s").number > 0.5 * cpu_s.number)
        g_string_append_printf(text, "; most of %s time went to %s",
                               survey->is_whole_system ? "that" : "the target's",
                               table_cell(processes, 0, "command").text);
    report->summary = report_printf(report, "%s.", text->str);
}

static bool system_report(const Query *query, Report *report, GError **error)
{
    g_autoptr(Survey) survey = survey_new(query, report, error);
    if (!survey)
        return false;
    survey_add_target_facts(survey);
    add_machine_facts(survey);
    // What the user asked about comes first.
    Table *resources = survey->is_whole_system ? survey_add_resources_table(survey) : NULL;
    survey_add_task_tables(survey);
    if (!syscalls_add_table(query, report, error))
        return false;
    survey_add_limits_table(survey);
    if (!resources)
        resources = survey_add_resources_table(survey);
    if (query->extent == EXTENT_BRIEF) {
        survey_add_disks_table(survey);
        return survey_fill_resources_table(survey, resources, error);
    }
    summarise(survey);
    survey_add_cpus_table(survey);
    survey_add_memory_table(survey);
    survey_add_disks_table(survey);
    survey_add_network_tables(survey);
    survey_add_interrupts_table(survey);
    survey_add_settings_table(survey);
    return survey_fill_resources_table(survey, resources, error);
}

const Task system_task = {
    .name = "system",
    .title = "System",
    .summary = "See how CPUs, memory, disks and the network are used, and by which processes",
    .examples = "  sonde system -d 10                  the whole system for 10 seconds\n"
                "  sonde system -i 2 --sort memory     a report every 2 seconds, until Ctrl-C\n"
                "  sonde system make -j8               a program, and the machine while it runs\n"
                "  sonde system -G system.slice -d 30  a cgroup, with its limits\n",
    .groups = (const ParamGroup *const[]){ &target_params, &time_params, &system_params, NULL },
    .features =
        (const Feature[]){ { "System calls", NEED_TRACEPOINTS, "all else needs no privilege" }, { 0 } },
    .plan = system_plan,
    .report = system_report,
};
