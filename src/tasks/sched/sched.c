#include "tasks/sched/sched.h"

#include "tasks/sched/tables.h"
#include "tasks/target.h"

// clang-format off
static const ParamGroup sched_params = { "Scheduling", (const Param[]){
    { "call-graph", 'g', PARAM_FLAG, NULL, "Also write an HTML report with the flame graphs and timelines" },
    { "tid", 0, PARAM_NUMBERS, "LIST", "Report only these threads" },
    { "frequency", 'f', PARAM_INTEGER, "HZ", "Samples a second of running threads, for the wall-clock flame graph", "999",
      .least = 1, .most = G_MAXINT, .only_recording = true },
    { "no-stacks", 0, PARAM_FLAG, NULL, "Record no stacks, of running threads or of blocked ones", .only_recording = true },
    { "own-wakeups", 0, PARAM_FLAG, NULL, "Trace only the wakeups that the target makes, and nothing else on the machine",
      .only_recording = true },
    { 0 },
} };
// clang-format on

static bool plan_running_stacks(const Args *args, const Machine *machine, Plan *plan, GError **error)
{
    Event *timer = event_parse(machine, "cpu-clock", error);
    if (!timer)
        return false;
    timer->user = timer->kernel = plan->stacks = true;
    g_ptr_array_add(plan->events, timer);
    plan->frequency_hz = (guint)MIN(args_integer(args, "frequency"), (guint)MAX(machine->max_sample_rate, 1));
    Obstacle names = machine_obstacle(machine, NEED_KERNEL_SYMBOLS);
    if (names.cause)
        plan_add_note(plan, "The kernel's functions have no names, nor the kinds of waits: %s. %s",
                      names.cause, names.fix);
    return true;
}

static Plan *sched_plan(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Plan) plan = target_plan(args, machine, error);
    if (!plan || !machine_require(machine, NEED_PERF_EVENTS, "record context switches", error) ||
        !target_require_events(plan, machine, error))
        return NULL;
    plan->traces[TRACE_SCHEDULER] = true;
    plan_poll(plan, POLL_CPU_TIMES);
    plan_poll(plan, POLL_PRESSURE);
    plan_poll(plan, POLL_CGROUP);

    Obstacle tracepoints = machine_obstacle(machine, NEED_TRACEPOINTS);
    bool wants_stacks = !args_given(args, "no-stacks");
    if (!stack_format_check(args, wants_stacks, error))
        return NULL;
    if (tracepoints.cause)
        plan_add_note(plan, "Wakers and the stacks of short waits are missing: %s. %s", tracepoints.cause,
                      tracepoints.fix);
    else if (wants_stacks && !plan_running_stacks(args, machine, plan, error))
        return NULL;

    bool only_own = args_given(args, "own-wakeups") && plan->target != TARGET_SYSTEM;
    topology_describe(machine, plan->details);
    // Switch records have told a preemption from a block since Linux 4.17, which also brought these two PMUs.
    bool marks_preemption = machine_find_pmu(machine, "uprobe") || machine_find_pmu(machine, "kprobe");
    json_object_set_new(plan->details, "sched",
                        json_pack("{ss? sb sb sb sb}", "wakeups",
                                  tracepoints.cause ? NULL
                                  : only_own        ? "own"
                                                    : "all",
                                  "stacks", wants_stacks, "marks_preemption", marks_preemption,
                                  "whole_system", plan->target == TARGET_SYSTEM, "all_cpus",
                                  plan->cpus->len == machine->cpus->len));
    return g_steal_pointer(&plan);
}

static void add_scope_facts(const Schedule *schedule, Report *report)
{
    g_autofree char *filter = filter_describe(&schedule->filter);
    if (filter)
        report_add_fact(report, FACT_HEADLINE, (Column){ "filter", "Only", UNIT_TEXT }, cell_text(filter));
    report_add_fact(report, FACT_CONTEXT,
                    (Column){ "is_program", "Of one program", UNIT_FLAG, .detail = true },
                    cell_number(schedule->query->recording->session->is_program && !schedule->filter.cpus));
}

static void add_notes(const Schedule *schedule, Report *report)
{
    const Times *all = &schedule->all;
    if (all->unseen_wakeups)
        report_add_note(
            report,
            "Wakeups not seen: %" G_GUINT64_FORMAT
            ". Of the delays after them only the kernel's sum is known, so p99 and largest delays may be "
            "missing. In timelines, and in a thread's last tenth of a second, they count as blocked.",
            all->unseen_wakeups);
    if (lost_records(schedule))
        report_add_note(
            report,
            "Records were lost, so %.3g s of the threads' time is in no state, and its switches are not "
            "counted. Leave Sonde a CPU of its own, or raise 'ulimit -l'.",
            seconds_of(all->ns[SPAN_UNKNOWN]));
    else if (has_much_unknown(schedule))
        report_add_note(report,
                        "Threads were switched before their states had been read, so some time is unknown.");
}

static bool sched_report(const Query *query, Report *report, GError **error)
{
    g_autoptr(Schedule) schedule = schedule_new(query, error);
    g_autoptr(Readings) readings =
        schedule ? readings_sum(query->recording, query->from_ns, query->to_ns, error) : NULL;
    if (!readings)
        return false;
    schedule_add_time_facts(schedule, report);
    schedule_add_place_facts(schedule, readings, report);
    add_scope_facts(schedule, report);
    schedule_add_thread_tables(schedule, report);
    if (query->extent == EXTENT_BRIEF)
        return true;
    add_notes(schedule, report);
    schedule_add_waits_table(schedule, report);
    schedule_add_wakers_table(schedule, report);
    schedule_add_node_moves_table(schedule, report);
    schedule_add_cpus_table(schedule, readings, report);
    return query->extent != EXTENT_FULL || (schedule_add_timelines(schedule, report, error) &&
                                            schedule_add_flame_tables(schedule, report, error));
}

const Task sched_task = {
    .name = "sched",
    .title = "Scheduling",
    .summary = "Find out when threads run, wait for a CPU or block, and on what",
    .examples = "  sonde sched ./app --its-option    launch a program\n"
                "  sonde sched -g -p 1234 -d 10      attach for 10 seconds, with flame graphs and timelines\n"
                "  sonde sched -d 5                  the whole system\n",
    .groups = (const ParamGroup *const[]){ &target_params, &time_params, &sched_params, &stack_format_params,
                                           NULL },
    .features =
        (const Feature[]){
            { "Threads' times and timelines", NEED_PERF_EVENTS },
            { "Wakers, and the stacks of all waits", NEED_TRACEPOINTS, "only long waits have stacks" },
            { "The whole system, CPUs, cgroups", NEED_CPU_WIDE },
            { 0 },
        },
    .plan = sched_plan,
    .report = sched_report,
};
