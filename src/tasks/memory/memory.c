#include "tasks/memory/memory.h"

#include "base/parse.h"
#include "machine/dimms.h"
#include "report/format.h"
#include "tasks/counting/counting.h"
#include "tasks/memory/parts.h"
#include "tasks/target.h"

#define SHORT_PERIOD_NS (100 * NS_PER_MS)

// clang-format off
static const ParamGroup memory_params = { "Memory", (const Param[]){
    { "metric", 'm', PARAM_CHOICE, "all|cache|ddr|hbm|1|2|3|4", "What to measure, by name or by DevKit's number", "all" },
    { "period", 'P', PARAM_TIME, "MS", "The time between readings. By default 1000, or 100 in a run under 2 seconds",
      .least = 10 * NS_PER_MS, .most = 60 * NS_PER_S, .in_ms = true, .only_recording = true },
    { "per-cpu", 0, PARAM_FLAG, NULL, "Show each CPU's caches in the text report too, as --cpu does" },
    { 0 },
} };
// clang-format on

typedef enum { PART_CACHE = 1, PART_DDR = 2, PART_HBM = 4, PART_ALL = 7 } Parts;

static Parts chosen_parts(const Args *args)
{
    static const struct {
        const char *name, *number;
        Parts parts;
    } choices[] = { { "cache", "2", PART_CACHE }, { "ddr", "3", PART_DDR }, { "hbm", "4", PART_HBM } };
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (args_is(args, "metric", choices[i].name) || args_is(args, "metric", choices[i].number))
            return choices[i].parts;
    return PART_ALL;
}

static GPtrArray *metrics_of(const Catalogue *catalogue, Parts parts)
{
    g_autoptr(GPtrArray) all = catalogue_metrics(catalogue, MEMORY_SET);
    GPtrArray *chosen = g_ptr_array_new();
    POINTERS_FOR_EACH(const Metric, metric, all)
        if (parts & (is_cache_metric(metric)                  ? PART_CACHE
                     : g_str_has_prefix(metric->name, "hbm_") ? PART_HBM
                                                              : PART_DDR))
            g_ptr_array_add(chosen, (void *)metric);
    return chosen;
}

static bool choose_period(const Args *args, Plan *plan, GError **error)
{
    plan->poll_ns = args_integer(args, "period");
    if (plan->duration_ns && plan->poll_ns > plan->duration_ns / 2)
        return fail_usage(error, "--period must be at most half of --duration");
    if (plan->poll_ns && plan->interval_ns % plan->poll_ns)
        return fail_usage(error, "--interval must be a whole multiple of --period");
    bool is_short = plan->duration_ns && plan->duration_ns < 2 * NS_PER_S;
    if (!plan->poll_ns && is_short && plan->interval_ns % SHORT_PERIOD_NS == 0)
        plan->poll_ns = SHORT_PERIOD_NS;
    return true;
}

static json_t *describe_modules(const Machine *machine)
{
    Dimms dimms = dimms_read(machine);
    return json_pack("{sI sI sf}", "channels", (json_int_t)dimms.channels, "megatransfers_per_s",
                     (json_int_t)dimms.megatransfers_per_s, "channel_bytes_per_s", dimms.channel_bytes_per_s);
}

// Only the controllers that serve the chosen CPUs are counted.
static void describe_reach(const Machine *machine, const Plan *plan, json_t *details)
{
    if (plan->target != TARGET_SYSTEM || plan->cpus->len == machine->cpus->len)
        return;
    g_autofree char *cpus = number_list_to_text(plan->cpus);
    json_object_set_new(details, "cpus", document_text(cpus));
    g_autoptr(Topology) all = topology_of_details(plan->details),
                        chosen = g_array_new(false, false, sizeof(CpuPlace));
    ARRAY_FOR_EACH(const CpuPlace, place, all)
        if (number_list_contains(plan->cpus, place->cpu))
            g_array_append_val(chosen, *place);
    size_t package = offsetof(CpuPlace, package);
    json_object_set_new(details, "lacks_sockets",
                        json_boolean(topology_count(chosen, package) < topology_count(all, package)));
}

static Plan *memory_plan(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Plan) plan = target_plan(args, machine, error);
    g_autoptr(Catalogue) catalogue =
        plan && choose_period(args, plan, error) ? counting_catalogue(args, machine, error) : NULL;
    if (!catalogue)
        return NULL;
    Parts parts = chosen_parts(args);
    g_autoptr(GPtrArray) metrics = metrics_of(catalogue, parts);
    if (parts == PART_HBM && !metrics->len) {
        fail(error, "no counters of HBM are known for this CPU: give their metrics with --config");
        return NULL;
    }
    guint measurable;
    if (!counting_plan(args, machine, catalogue, metrics, plan, &measurable, error))
        return NULL;

    json_t *details = json_pack("{si so}", "parts", parts, "ddr", describe_modules(machine));
    json_object_set_new(plan->details, MEMORY_SET, details);
    describe_reach(machine, plan, details);
    // The firmware may tell the maximum where nothing can be counted.
    bool counts = plan->counter_groups->len;
    if (counts && parts & PART_DDR)
        memory_plan_traffic(catalogue, machine, plan, details);
    if (parts == PART_ALL || !counts)
        memory_plan_pages(plan);
    const char *no_pmu = machine_obstacle(machine, NEED_HARDWARE_COUNTERS).cause;
    if (!counts)
        json_object_set_new(details, "obstacle",
                            document_text(no_pmu ? no_pmu
                                          : counting_obstacle(plan)
                                              ? counting_obstacle(plan)
                                              : "no counters of them are known for this CPU"));
    return g_steal_pointer(&plan);
}

static void note_impossible(const Study *study, const GPtrArray *metrics)
{
    POINTERS_FOR_EACH(const Metric, metric, metrics) {
        ARRAY_FOR_EACH(const Gauge, gauge, panel_gauges(study->panel, metric, BY_CPU)) {
            Figure figure = gauge_read(gauge, study->readings);
            if (!figure.is_impossible)
                continue;
            g_autofree char *value = format_cell(unit_named(metric->unit), cell_number(figure.value));
            report_add_note(study->report,
                            "%s came to %s on %s, which is impossible. Such values are left out.",
                            metric->name, value, gauge->scope);
            break;
        }
    }
}

// A narrow terminal has no room for the tables' own column.
static void add_least_coverage(Report *report)
{
    double least = NAN;
    POINTERS_FOR_EACH(const Table, table, report->tables)
        for (guint row = 0; table->view == VIEW_TABLE && row < table_row_count(table); row++)
            least = fmin(least, table_cell(table, row, "coverage").number);
    report_add_fact(
        report, FACT_TRUST,
        (Column){
            "least_coverage", "Least coverage", UNIT_RATIO,
            .meaning =
                "Counters took turns, and the one that had the fewest ran for this share of the time." },
        cell_number(least));
}

static void append_sentence(GString *summary, const Report *report, const char *id, const char *start,
                            const char *end)
{
    const Fact *fact = report_find_fact(report, id);
    g_autofree char *value = fact ? format_cell(fact->column.unit, fact->value) : NULL;
    if (value)
        g_string_append_printf(summary, "%s%s%s%s", summary->len ? " " : "", start, value, end);
}

static void summarise(const Study *study)
{
    Report *report = study->report;
    const char *obstacle = document_string(study->details, "obstacle");
    g_autoptr(GString) summary = g_string_new(NULL);
    if (obstacle)
        g_string_printf(summary,
                        "Caches and DRAM traffic were not measured: %s. This is what the kernel counts.",
                        obstacle);
    const char *cpus = document_string(study->details, "cpus");
    append_sentence(summary, report, "ddr_bytes_per_s",
                    cpus ? report_printf(report, "The DRAM that is local to CPU %s moved ", cpus)
                         : "The machine's DRAM moved ",
                    ".");
    append_sentence(summary, report, "ddr_used_share", "That is ", " of its theoretical maximum.");
    append_sentence(summary, report, "remote_share", "", " of the accesses were remote.");
    append_sentence(summary, report, "l3_hit_share", "The L3 hit rate was ", ".");
    report->summary = summary->len ? report_intern(report, summary->str) : NULL;
}

static bool add_counted(const Study *study, Parts parts, GError **error)
{
    return (!(parts & PART_CACHE) || memory_add_caches(study, error)) &&
           (!(parts & PART_DDR) ||
            (memory_add_bandwidth(study, "ddr", error) && memory_add_locality(study, error))) &&
           (!(parts & PART_HBM) || memory_add_bandwidth(study, "hbm", error));
}

// With no counters, a sub-report need not pay for reading the CPU's config.
static bool report_pages_alone(const Query *query, Report *report, GError **error)
{
    g_autoptr(Readings) readings = readings_sum(query->recording, query->from_ns, query->to_ns, error);
    return readings && memory_add_pages(&(Study){ query, .readings = readings, .report = report }, error);
}

static bool memory_report(const Query *query, Report *report, GError **error)
{
    const json_t *details = json_object_get(query->recording->session->details, MEMORY_SET);
    bool is_uncounted = json_object_get(details, "obstacle");
    if (is_uncounted && query->extent == EXTENT_BRIEF)
        return report_pages_alone(query, report, error);
    Panel *panel = counting_kept_panel(query, error);
    g_autoptr(Readings) readings =
        panel ? readings_sum(query->recording, query->from_ns, query->to_ns, error) : NULL;
    if (!readings)
        return false;
    Study study = { query, panel, readings, details, report };
    Parts parts = chosen_parts(query->args) &
                  (details ? json_integer_value(json_object_get(details, "parts")) : PART_ALL);
    if (!parts)
        return fail_usage(error, "the recording was made with another --metric, and does not have this one");
    if (!is_uncounted && !add_counted(&study, parts, error))
        return false;
    bool has_counts = report->tables->len;
    if (!((parts & PART_DDR) == 0 || memory_add_traffic(&study, error)) || !memory_add_pages(&study, error) ||
        !memory_add_nodes(&study, error))
        return false;
    if (query->extent == EXTENT_BRIEF)
        return true;

    summarise(&study);
    g_autoptr(GPtrArray) metrics = metrics_of(panel_catalogue(panel), parts);
    if (has_counts) {
        counting_add_facts(panel, report);
        add_least_coverage(report);
    }
    if (!is_uncounted) {
        counting_note_missing(panel, metrics, readings, report);
        counting_note_zeros(panel, metrics, readings, report);
        note_impossible(&study, metrics);
    }
    if (document_string(details, "cpus"))
        report_add_note(report, "--cpu chose the cores, and the L3 and controllers that serve them: totals "
                                "and shares are of those. The kernel's figures are of all CPUs.");
    if (query_is_narrowed_by(query, "pid") || query_is_narrowed_by(query, "cpu"))
        report_add_note(report, "--pid and --cpu choose only the rows of processes and of CPUs. The rest is "
                                "of all that was recorded.");
    return true;
}

const Task memory_task = {
    .name = "memory",
    .title = "Memory",
    .summary = "Measure cache and TLB misses, DRAM bandwidth and remote accesses",
    .examples = "  sonde memory -d 10                  the whole system\n"
                "  sonde memory ./app                  a program's caches, and the machine's DRAM meanwhile\n"
                "  sonde memory -m ddr -P 100 -i 1     DRAM alone, with a report each second\n",
    .groups =
        (const ParamGroup *const[]){ &target_params, &time_params, &memory_params, &counting_params, NULL },
    .features =
        (const Feature[]){
            { "Cache and TLB misses", NEED_HARDWARE_COUNTERS,
              "faults, pages and pressure from the kernel stand in" },
            { "DRAM bandwidth and remote accesses", NEED_HARDWARE_COUNTERS,
              "the kernel's NUMA counters stand in" },
            { "Counters of the whole system", NEED_CPU_WIDE, "only a program's caches are counted" },
            { 0 },
        },
    .plan = memory_plan,
    .report = memory_report,
};
