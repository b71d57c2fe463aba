#include "tasks/counters/counters.h"

#include "base/files.h"
#include "base/parse.h"
#include "metrics/models.h"
#include "metrics/raw_config.h"
#include "tasks/counters/options.h"
#include "tasks/counters/view.h"
#include "tasks/counting/counting.h"
#include "tasks/target.h"

static bool choose_threads(const Args *args, Plan *plan, GError **error)
{
    if (plan->pids || args_given(args, "all-cpus") || plan->cgroup)
        return fail_usage(error, "give only one of --tid, --pid, --all-cpus and --cgroup");
    g_autoptr(GString) pids = g_string_new(NULL);
    ARRAY_FOR_EACH(const int, tid, args_numbers(args, "tid")) {
        g_autofree char *status = file_text("/proc/%d/status", *tid), *pid = text_field(status, "Tgid");
        if (!pid)
            return fail(error, "there is no running thread %d", *tid);
        g_string_append_printf(pids, "%s,", pid);
    }
    plan->target = TARGET_PROCESSES;
    plan->tids = g_array_ref(args_numbers(args, "tid"));
    plan->pids = parse_number_list(pids->str);
    return true;
}

static bool choose_target(const Args *args, const Machine *machine, Plan *plan, GError **error)
{
    if (args_given(args, "all-cpus") && args_given(args, "cpu"))
        return fail_usage(error, "give --all-cpus or --cpu, and not both");
    if (args_given(args, "affinity") && !plan->command)
        return fail_usage(error, "--affinity binds a command, and none is given");
    if (args_given(args, "affinity"))
        plan->affinity = g_array_ref(args_numbers(args, "affinity"));
    plan->no_inherit = args_given(args, "no-inherit");
    // A file for Prometheus is rewritten as each interval ends. Nothing else is shown until the end.
    const char *file = args_text(args, "output-file");
    plan->shows_intervals &= args_given(args, "format") ? args_is(args, "format", "prometheus")
                                                        : file && g_str_has_suffix(file, ".prom");
    plan->poll_ns = plan->interval_ns;
    plan->places_if_needed = true;
    return (!plan->affinity || target_check_cpus(plan->affinity, machine, error)) &&
           (!args_given(args, "tid") || choose_threads(args, plan, error)) &&
           target_require_events(plan, machine, error);
}

static void set_turns(const Args *args, Plan *plan)
{
    POINTERS_FOR_EACH(CounterGroup, group, plan->counter_groups) {
        const char *kind = group->pmu->is_core ? "core" : strrchr(group->pmu->name, '_');
        g_autofree char *option = g_strconcat("mux-interval-", kind ? kind + (*kind == '_') : "", NULL);
        if (args_given(args, option))
            group->multiplex_ns = args_integer(args, option);
    }
}

static void note_idle_options(const Args *args, const Machine *machine, Plan *plan)
{
    if (args_given(args, "force"))
        plan_add_note(plan,
                      "--force changes nothing: Sonde leaves the NMI watchdog its counter, and goes on.");
    if (args_given(args, "use-amd-driver"))
        plan_add_note(plan,
                      "--use-amd-driver changes nothing: Sonde counts through the kernel's own driver.");
    if (args_given(args, "enable-irperf"))
        plan_add_note(plan, "%s", counters_irperf_state(machine));
}

static bool choose_metrics(const Args *args, Catalogue *catalogue, Choice *choice, Plan *plan, GError **error)
{
    if (!choice_make(choice, catalogue, args, error))
        return false;
    bool is_raw = catalogue_raw_groups(catalogue)->len;
    if ((args_given(args, "obfuscation") || args_given(args, "collect-raw")) && !is_raw)
        return fail_usage(
            error,
            "--obfuscation needs a raw config: make one with 'sonde obfuscate', and give it to --config");
    if (is_raw && !choice->is_implied)
        return fail_usage(error, "a raw config is collected alone: leave out the other sets and metrics");
    if (is_raw) {
        json_object_set(plan->details, "obfuscated", json_true());
        json_object_set_new(plan->details, "cpu_model", document_text(catalogue_text(catalogue, "model")));
        plan->only_records = true;
    } else if (choice->is_implied && counting_has_files(catalogue, args)) {
        return fail_usage(error, "the files define no metric: name some with --metrics");
    } else if (choice->is_implied) {
        choice_add_defaults(choice, catalogue);
    }
    POINTERS_FOR_EACH(const char, note, choice->notes)
        plan_add_note(plan, "%s", note);
    return true;
}

static void drop_those_of_whole_cpus(Choice *choice, Plan *plan)
{
    for (guint i = choice->metrics->len; i-- > 0 && plan->target != TARGET_SYSTEM;) {
        const Metric *metric = choice->metrics->pdata[i];
        if (!document_flag(metric->keys, "whole_cpus"))
            continue;
        if (!choice->is_implied)
            plan_add_note(plan, "Not measured: %s. Cause: it is of whole CPUs, as with -a or -C.",
                          metric->name);
        g_ptr_array_remove_index(choice->metrics, i);
    }
}

static bool fail_unmeasurable(const Plan *plan, GError **error)
{
    g_autoptr(GString) causes = g_string_new(NULL);
    DOCUMENT_FOR_EACH(event, cause, json_object_get(plan->details, "missing"))
        if (!strstr(causes->str, json_string_value(cause)))
            g_string_append_printf(causes, "%s%s", causes->len ? "; also, " : "", json_string_value(cause));
    return fail(error, "none of these metrics can be measured here: %s",
                causes->len        ? causes->str
                : plan->notes->len ? (const char *)plan->notes->pdata[0]
                                   : "there are none");
}

static bool has_hardware(const Machine *machine)
{
    POINTERS_FOR_EACH(const Pmu, pmu, machine->pmus)
        if (pmu->is_core || pmu->has_cpumask)
            return true;
    return false;
}

// Reading a CPU's config takes as long as all the rest of a short run, so it is left if nothing of it can be
// counted.
static Catalogue *catalogue_for(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Catalogue) catalogue = catalogue_new();
    bool is_only_os = args_is(args, "config", "os");
    if (args_given(args, "metrics") || args_given(args, "cpu-model") || counting_has_files(catalogue, args) ||
        (!is_only_os && (args_given(args, "config") || has_hardware(machine))))
        return counting_catalogue(args, machine, error);
    return is_only_os || models_add_generic(catalogue, error) ? g_steal_pointer(&catalogue) : NULL;
}

static Plan *counters_plan(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Plan) plan = target_plan(args, machine, error);
    g_autoptr(Catalogue) catalogue = plan ? catalogue_for(args, machine, error) : NULL;
    g_auto(Choice) choice = { 0 };
    guint measurable;
    if (!catalogue || !choose_metrics(args, catalogue, &choice, plan, error) ||
        !choose_target(args, machine, plan, error))
        return NULL;
    drop_those_of_whole_cpus(&choice, plan);
    if (!counting_plan(args, machine, catalogue, choice.metrics, plan, &measurable, error))
        return NULL;
    if (!measurable && !args_given(args, "dry-run")) {
        fail_unmeasurable(plan, error);
        return NULL;
    }
    // Metrics of constants and time alone need a clock all the same.
    if (!plan->counter_groups->len)
        plan_poll(plan, POLL_COUNTERS);
    set_turns(args, plan);
    note_idle_options(args, machine, plan);
    return g_steal_pointer(&plan);
}

json_t *counters_raw_config(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Catalogue) catalogue = counting_catalogue(args, machine, error);
    g_auto(Choice) choice = { 0 };
    if (!catalogue || !choice_make(&choice, catalogue, args, error))
        return NULL;
    if (!choice.metrics->len) {
        fail_usage(error, "name a config that has metrics, as in: sonde obfuscate --config full.yaml");
        return NULL;
    }
    return raw_config_of(catalogue, choice.metrics, error);
}

static void add_notes_on_import(const CountersView *view, Report *report)
{
    const Catalogue *catalogue = panel_catalogue(view->panel);
    if (view->choice.is_implied && !args_given(view->query->args, "cpu-model") &&
        g_strcmp0(catalogue_text(catalogue, "model"), "generic") == 0)
        report_add_note(report, "For a CPU's own metrics, name it with --cpu-model.");
    const Metric *cpu_time = catalogue_metric(catalogue, "os", "cpu_time");
    if (cpu_time && panel_was_asked_for(view->panel, cpu_time))
        report_add_note(report, "CPU time is perf's task-clock. If perf ran with -a or -C, which its totals "
                                "do not say, that includes idle time: add -A, and Sonde can tell.");
}

static bool counters_report(const Query *query, Report *report, GError **error)
{
    if (query_is_narrowed_by(query, "pid"))
        return fail_usage(error, "counts are of the whole target: give --pid when recording");
    g_autoptr(CountersView) view = counters_view_new(query, error);
    if (!view)
        return false;
    counting_add_facts(view->panel, report);
    POINTERS_FOR_EACH(const char, note, view->choice.notes)
        report_add_note(report, "%s", note);
    counting_note_missing(view->panel, view->choice.metrics, view->readings, report);
    counting_note_zeros(view->panel, view->choice.metrics, view->readings, report);
    if (query->recording->session->is_imported)
        add_notes_on_import(view, report);
    return counters_add_tables(view, report, error);
}

const Task counters_task = {
    .name = "counters",
    .title = "Counters",
    .summary = "Count events and give metrics: cores, L3, fabric, memory, and your own",
    .examples = "  sonde counters ./app                          a small default set\n"
                "  sonde --config core,l3,df -a -d 5 -o all      as AMDuProfSys\n"
                "  sonde collect -a -I 100 -d 60 -o run          only record; then:\n"
                "  sonde report -i run/run.ses -T -G package     time series by socket\n"
                "  sonde counters list                           this CPU's metrics\n",
    .groups =
        (const ParamGroup *const[]){ &counters_params, &target_params, &time_params, &counting_params, NULL },
    .vendor_params = { [ARGS_OF_RECORDING] = &counters_collect_params,
                       [ARGS_OF_REPORT] = &counters_report_params },
    .draws_intervals = true,
    .features =
        (const Feature[]){
            { "CPU time and faults of programs", NEED_PERF_EVENTS, "the kernel's accounts stand in" },
            { "The cores' counters", NEED_HARDWARE_COUNTERS, "only the set os" },
            { "Kernel mode, migrations, clock registers", NEED_KERNEL_SAMPLES, "user mode only" },
            { "Whole CPUs, L3, fabric and memory", NEED_CPU_WIDE },
            { 0 },
        },
    .plan = counters_plan,
    .report = counters_report,
    .list = counters_list,
    .write_files = counters_write_files,
};
