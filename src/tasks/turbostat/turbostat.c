#include "tasks/turbostat/turbostat.h"

#include "base/parse.h"
#include "machine/topology.h"
#include "tasks/counting/counting.h"
#include "tasks/target.h"
#include "tasks/turbostat/bmc_options.h"
#include "tasks/turbostat/scene.h"

// clang-format off
static const ParamGroup turbostat_params = { "Machine (COMMAND only sets the time)", (const Param[]){
    { "cpu", 'c', PARAM_NUMBERS, "LIST", "Only these CPUs, as in 0,2,8-11. Power is still that of whole sockets" },
    { "all-cpus", 'a', PARAM_FLAG, NULL, "All CPUs, as without it", .only_recording = true },
    { "no-chain", 0, PARAM_FLAG, NULL, "Where nothing reports the frequency, run no timed chain on the CPUs", .only_recording = true },
    { 0 },
} };
// clang-format on

static bool offers_aperf(const Machine *machine)
{
    const Pmu *registers = machine_find_pmu(machine, "msr");
    g_autofree char *terms = registers ? event_alias(registers, "aperf") : NULL;
    return terms;
}

// Cycles would take a counter from others, so they are left alone where APERF is there.
static bool plan_counters(const Args *args, const Machine *machine, bool has_aperf, Plan *plan,
                          GError **error)
{
    g_autoptr(Catalogue) catalogue = catalogue_new();
    if (!catalogue_add_builtin(catalogue, "turbostat", error))
        return false;
    g_autoptr(GPtrArray) metrics = catalogue_metrics(catalogue, "turbostat");
    if (has_aperf || !machine_has_core_pmu(machine) || idle_threads_count_cycles(machine))
        g_ptr_array_remove(metrics, (void *)catalogue_metric(catalogue, "turbostat", "cycle_rate"));
    guint measurable;
    if (!counting_plan(args, machine, catalogue, metrics, plan, &measurable, error))
        return false;
    // These are the counters of several vendors, so every machine lacks some. The report says what no source
    // gave.
    json_object_clear(json_object_get(plan->details, "missing"));
    return true;
}

static bool has_any_counter(const Machine *machine)
{
    return machine_has_core_pmu(machine) || offers_aperf(machine) || machine_find_pmu(machine, "power");
}

// A hypervisor may offer APERF and never count it.
static void plan_sensors(const Args *args, const Machine *machine, bool has_aperf, Plan *plan)
{
    g_autoptr(Topology) topology = topology_of_details(plan->details);
    SensorSearch search = { machine, topology, plan->cpus, plan->sensors = sensors_new() };
    bool has_frequency =
        (has_aperf && !machine->is_virtual) || sensors_find_cppc(&search) || sensors_find_cpufreq(&search);
    if (!has_frequency && !args_given(args, "no-chain"))
        plan_poll(plan, POLL_TIMED_CHAIN);
    sensors_find_others(&search);
    ARRAY_FOR_EACH(const Sensor, sensor, plan->sensors)
        plan_poll(plan, sensor->kind == SENSOR_TOTAL ? POLL_SENSOR_TOTALS : POLL_SENSOR_STATES);
    if (search.has_closed_energy && machine_obstacle(machine, NEED_CPU_WIDE).cause)
        plan_add_note(plan, "Only root may read RAPL's energy counters in powercap.");
    g_autofree char *hsmp = g_strconcat(machine->root, "/dev/hsmp", NULL);
    if (access(hsmp, F_OK) == 0)
        plan_poll(plan, POLL_HSMP);
}

static Plan *turbostat_plan(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Plan) plan = target_plan(args, machine, error);
    if (!plan || !bmc_plan(args, plan, error))
        return NULL;
    plan->target = TARGET_SYSTEM;
    plan_poll(plan, POLL_CPU_TIMES);

    Obstacle obstacle = machine_obstacle(machine, NEED_CPU_WIDE);
    bool counts = has_any_counter(machine) && !obstacle.cause, has_aperf = counts && offers_aperf(machine);
    if (has_any_counter(machine) && obstacle.cause)
        plan_add_note(plan, "Counters would give better figures, but %s. %s", obstacle.cause, obstacle.fix);
    if (counts && !plan_counters(args, machine, has_aperf, plan, error))
        return NULL;
    if (!counts)
        topology_describe(machine, plan->details);
    plan_sensors(args, machine, has_aperf, plan);
    g_autofree char *cpus = number_list_to_text(plan->cpus);
    json_object_set_new(plan->details, "turbostat",
                        json_pack("{sb ss so}", "counts", counts, "cpus", cpus, "policies",
                                  frequency_policies(machine, plan->cpus)));
    return g_steal_pointer(&plan);
}

static GArray *reported_cpus(const Query *query, const json_t *details, GError **error)
{
    const char *text = document_string(details, "cpus");
    g_autoptr(GArray) recorded = text ? parse_number_list(text) : NULL;
    if (!recorded) {
        fail(error, "the recording holds nothing of turbostat's");
        return NULL;
    }
    GArray *wanted = args_given(query->args, "cpu") ? args_numbers(query->args, "cpu") : recorded;
    ARRAY_FOR_EACH(const int, cpu, wanted) {
        if (!number_list_contains(recorded, *cpu)) {
            fail_usage(error, "CPU %d was not recorded; those that were are %s", *cpu, text);
            return NULL;
        }
    }
    return g_array_ref(wanted);
}

static bool turbostat_report(const Query *query, Report *report, GError **error)
{
    Recording *recording = query->recording;
    const json_t *details = json_object_get(recording->session->details, "turbostat");
    g_autoptr(GArray) cpus = reported_cpus(query, details, error);
    g_autoptr(Meters) meters = cpus ? meters_new(query, error) : NULL;
    g_autoptr(Readings) readings =
        meters ? readings_sum(recording, query->from_ns, query->to_ns, error) : NULL;
    if (!readings)
        return false;
    g_autoptr(Subjects) times = subjects_find(recording, FAMILY_CPUS);
    g_autoptr(GArray) states = cpu_states_read(meters, times, cpus, readings);
    Scene scene = { meters, times, cpus, readings, states, json_object_get(details, "policies") };

    bool is_brief = query->extent == EXTENT_BRIEF;
    scene_add_facts(&scene, is_brief, report);
    scene_add_sockets(&scene, report);
    scene_add_nodes(&scene, report);
    scene_add_cpus(&scene, report);
    if (is_brief)
        return true;
    scene_add_uncore(&scene, report);
    scene_add_idle(&scene, report);
    scene_add_sensors(&scene, report);
    scene_add_notes(&scene, report);
    return query->extent != EXTENT_FULL || scene_add_series(query, &scene, report, error);
}

const Task turbostat_task = {
    .name = "turbostat",
    .title = "Turbostat",
    .summary = "Show the CPUs' frequency and idle states, and power, energy and temperature",
    .examples = "  sonde turbostat -i 1                every second, until Ctrl-C\n"
                "  sonde turbostat ./app               the energy that a run takes\n"
                "  sudo sonde turbostat --bmc -d 10    with the server's power and temperatures\n",
    .groups = (const ParamGroup *const[]){ &turbostat_params, &time_params, &bmc_params, NULL },
    .features =
        (const Feature[]){
            { "Frequency from counters", NEED_HARDWARE_COUNTERS, "CPPC, cpufreq or a timed chain" },
            { "Counters of clocks and energy", NEED_CPU_WIDE, "sensors that any user can read" },
            { 0 },
        },
    .plan = turbostat_plan,
    .report = turbostat_report,
};
