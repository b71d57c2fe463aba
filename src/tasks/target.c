#include "tasks/target.h"

#include "base/parse.h"
#include "report/render.h"

// clang-format off
const ParamGroup target_params = { "Target (default: COMMAND, or else the whole system)", (const Param[]){
    { "pid", 'p', PARAM_NUMBERS, "LIST", "Running processes, and those that they start. In a report: only these" },
    { "all-cpus", 'a', PARAM_FLAG, NULL, "The whole system, for as long as COMMAND runs", .only_recording = true },
    { "cpu", 'c', PARAM_NUMBERS, "LIST", "All that runs on these CPUs, as in 0,2,8-11. In a report: only these" },
    { "cgroup", 'G', PARAM_TEXT, "NAME", "A cgroup and those under it", .only_recording = true },
    { 0 },
} };

const ParamGroup time_params = { "Time (seconds, or with a unit: 500ms, 2m)", (const Param[]){
    { "duration", 'd', PARAM_TIME, "TIME", "Collect for this long; otherwise until the target ends, or Ctrl-C. In a report: only this much",
      .least = NS_PER_MS, .most = TIME_MAX_NS },
    { "delay", 'D', PARAM_TIME, "TIME", "Wait this long before collecting. In a report: as --from", .most = TIME_MAX_NS },
    { "interval", 'i', PARAM_TIME, "TIME", "Also give a sub-report for each such time",
      .least = 10 * NS_PER_MS, .most = TIME_MAX_NS },
    { "from", 0, PARAM_TIME, "TIME", "Report from this time of the recording", .most = TIME_MAX_NS },
    { "to", 0, PARAM_TIME, "TIME", "Report up to this time", .most = TIME_MAX_NS },
    { "max-size", 0, PARAM_SIZE, "SIZE", "Stop when the recording is this large", "2GiB",
      .least = 4 * KIB, .only_recording = true },
    { 0 },
} };

const ParamGroup stack_format_params = { "Output", (const Param[]){
    { "format", 0, PARAM_CHOICE, REPORT_FORMATS "|folded|pprof",
      "The report's format. xls is xlsx, and the last two give only the stacks", "text" },
    { 0 },
} };
// clang-format on

bool stack_format_check(const Args *args, bool has_stacks, GError **error)
{
    return has_stacks || !(args_is(args, "format", "folded") || args_is(args, "format", "pprof")) ||
           fail_usage(error, "--format %s gives only the stacks: leave out --no-stacks",
                      args_text(args, "format"));
}

static bool choose_target(const Args *args, Plan *plan, GError **error)
{
    if (args_given(args, "pid") + args_given(args, "all-cpus") + args_given(args, "cgroup") > 1)
        return fail_usage(error, "give only one of --pid, --all-cpus and --cgroup");
    plan->command = *args_rest(args) ? g_strdupv(args_rest(args)) : NULL;
    plan->cgroup = g_strdup(args_text(args, "cgroup"));
    plan->pids = args_given(args, "pid") ? g_array_ref(args_numbers(args, "pid")) : NULL;

    if (plan->pids)
        plan->target = TARGET_PROCESSES;
    else if (plan->cgroup)
        plan->target = TARGET_CGROUP;
    else if (plan->command && !args_given(args, "all-cpus") && !args_given(args, "cpu"))
        plan->target = TARGET_COMMAND;
    return true;
}

bool target_check_cpus(const GArray *cpus, const Machine *machine, GError **error)
{
    ARRAY_FOR_EACH(const int, cpu, cpus) {
        if (number_list_contains(machine->cpus, *cpu))
            continue;
        g_autofree char *online = number_list_to_text(machine->cpus);
        return fail_usage(error, "CPU %d is offline or does not exist; those online are %s", *cpu, online);
    }
    return true;
}

Plan *target_plan(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Plan) plan = plan_new();
    plan->cpus = g_array_ref(args_given(args, "cpu") ? args_numbers(args, "cpu") : machine->cpus);
    plan->duration_ns = args_integer(args, "duration");
    plan->delay_ns = args_integer(args, "delay");
    plan->interval_ns = args_integer(args, "interval");
    plan->shows_intervals = plan->interval_ns;
    plan->max_bytes = args_integer(args, "max-size");
    if (plan->duration_ns && plan->interval_ns > plan->duration_ns) {
        fail_usage(error, "--interval must not be longer than --duration");
        return NULL;
    }
    if (!time_range_check(args, error) || !choose_target(args, plan, error) ||
        !target_check_cpus(plan->cpus, machine, error))
        return NULL;
    return g_steal_pointer(&plan);
}

bool time_range_check(const Args *args, GError **error)
{
    const char *start = args_kind(args) == ARGS_OF_REPORT && args_given(args, "delay") ? "delay" : "from";
    return !args_given(args, "to") || args_integer(args, "to") > args_integer(args, start) ||
           fail_usage(error, "the time range ends before it starts: --to must be later than --%s", start);
}

bool target_require_events(const Plan *plan, const Machine *machine, GError **error)
{
    const char *what = plan->target == TARGET_CGROUP ? "watch a cgroup" : "watch whole CPUs";
    return plan_follows_program(plan) || machine_require(machine, NEED_CPU_WIDE, what, error);
}
