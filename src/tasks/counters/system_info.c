// What can be counted on a machine, before anything is.
#include "tasks/counters/counters.h"

#include "base/parse.h"
#include "tasks/context.h"
#include "tasks/counting/counting.h"

static void add_fact(Report *report, const char *id, const char *title, Unit unit, Cell value)
{
    report_add_fact(report, FACT_CONTEXT, (Column){ id, title, unit }, value);
}

static void add_topology(const Machine *machine, Report *report)
{
    static const struct {
        const char *id, *title;
        size_t offset;
    } parts[] = {
        { "packages", "Packages", offsetof(CpuPlace, package) },
        { "nodes", "Nodes with CPUs", offsetof(CpuPlace, node) },
        { "ccxs", "L3 caches (CCX)", offsetof(CpuPlace, ccx) },
        { "cores", "Cores", offsetof(CpuPlace, core) },
        { "threads", "Threads", offsetof(CpuPlace, cpu) },
    };
    g_autoptr(Topology) topology = topology_read(machine);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        guint count = topology_count(topology, parts[i].offset);
        add_fact(report, parts[i].id, parts[i].title, UNIT_COUNT, count ? cell_count(count) : cell_missing());
    }
}

static void add_pmus(const Machine *machine, Report *report)
{
    static const Column columns[] = {
        { "pmu", "PMU", UNIT_TEXT, .key = true },
        { "type", "Type", UNIT_ID },
        { "counters", "Counters that work", UNIT_COUNT, METHOD_COUNTED,
          .meaning = "General ones, by trial." },
        { "cpus", "Counts on CPUs", UNIT_TEXT },
        { 0 },
    };
    Table *table = report_add_table(report, "pmus", "PMUs", VIEW_TABLE, columns);
    POINTERS_FOR_EACH(const Pmu, pmu, machine->pmus) {
        g_autofree char *cpus = number_list_to_text(pmu->cpus);
        TABLE_ADD_ROW(table, cell_text(pmu->name), cell_count(pmu->type),
                      pmu->counters ? cell_number(pmu->counters) : cell_missing(), cell_text(cpus));
    }
    table->text_rows = table_row_count(table);
}

static bool add_sets(const Args *args, const Machine *machine, const Catalogue *catalogue, Report *report,
                     GError **error)
{
    static const Column columns[] = {
        { "set", "Set", UNIT_TEXT, .key = true },
        { "metrics", "Metrics", UNIT_COUNT },
        { "measurable", "Measurable here", UNIT_COUNT },
        { "obstacle", "In the way", UNIT_TEXT },
        { 0 },
    };
    Table *table = report_add_table(report, "sets", "Sets of metrics", VIEW_TABLE, columns);
    g_autoptr(json_t) sets = catalogue_sets(catalogue);
    DOCUMENT_FOR_EACH(set, unused, sets) {
        g_autoptr(GPtrArray) metrics = catalogue_metrics(catalogue, set);
        g_autoptr(Plan) plan = plan_new();
        plan->target = TARGET_COMMAND;
        plan->cpus = g_array_ref(machine->cpus);
        guint measurable;
        if (!counting_plan(args, machine, catalogue, metrics, plan, &measurable, error))
            return false;
        TABLE_ADD_ROW(table, cell_text(set), cell_count(metrics->len), cell_count(measurable),
                      cell_text(counting_obstacle(plan)));
    }
    table->text_rows = table_row_count(table);
    return true;
}

Report *counters_system_info(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Catalogue) catalogue = counting_catalogue(args, machine, error);
    if (!catalogue)
        return NULL;
    g_autoptr(Report) report = report_new("system-info", "This machine and its counters");
    g_autoptr(json_t) description = machine_to_json(machine);
    context_add_machine(description, report);
    ARRAY_FOR_EACH(Fact, fact, report->facts)
        fact->column.detail = false;
    add_fact(report, "vendor", "Vendor", UNIT_TEXT, cell_text(machine->vendor));
    add_fact(report, "family", "Family", UNIT_TEXT,
             cell_text(machine->family ? report_printf(report, "0x%x", machine->family) : NULL));
    add_fact(report, "model", "Model", UNIT_TEXT,
             cell_text(machine->vendor ? report_printf(report, "0x%x", machine->model) : NULL));
    add_fact(report, "stepping", "Stepping", UNIT_ID,
             machine->vendor ? cell_number(machine->revision) : cell_missing());
    add_topology(machine, report);
    bool is_told = machine->is_virtual || !g_str_equal(machine->architecture, "aarch64");
    add_fact(report, "virtual", "Virtual machine", UNIT_FLAG,
             is_told ? cell_number(machine->is_virtual) : cell_missing());
    add_fact(report, "nmi_watchdog", "NMI watchdog", UNIT_FLAG, cell_number(machine->has_watchdog));
    add_fact(report, "paranoid", "perf_event_paranoid", UNIT_ID, cell_number(machine->paranoid));
    add_fact(report, "config", "Config", UNIT_TEXT, cell_text(catalogue_text(catalogue, "model")));
    add_pmus(machine, report);
    return add_sets(args, machine, catalogue, report, error) ? g_steal_pointer(&report) : NULL;
}

Report *counters_list(const Args *args, const Machine *machine, GError **error)
{
    static const Column columns[] = {
        { "set", "Set", UNIT_TEXT, .key = true },
        { "metric", "Metric", UNIT_TEXT, .key = true },
        { "title", "What it is", UNIT_TEXT },
        { "default", "Default", UNIT_FLAG },
        { "unit", "Unit", UNIT_TEXT, .detail = true },
        { "formula", "Formula", UNIT_TEXT, .detail = true },
        { 0 },
    };
    g_autoptr(Catalogue) catalogue = counting_catalogue(args, machine, error);
    if (!catalogue)
        return NULL;
    Report *report = report_new("list", "The metrics that --config and --metrics can name");
    add_fact(report, "metrics_of", "Metrics of", UNIT_TEXT, cell_text(catalogue_text(catalogue, "title")));
    Table *table = report_add_table(report, "metrics", "Metrics", VIEW_TABLE, columns);
    g_autoptr(json_t) sets = catalogue_sets(catalogue);
    DOCUMENT_FOR_EACH(set, unused, sets) {
        g_autoptr(GPtrArray) metrics = catalogue_metrics(catalogue, set);
        POINTERS_FOR_EACH(const Metric, metric, metrics)
            TABLE_ADD_ROW(table, cell_text(set), cell_text(metric->name),
                          cell_text(document_string(metric->keys, "title")),
                          cell_number(document_flag(metric->keys, "default")), cell_text(metric->unit),
                          cell_text(metric->formula));
    }
    table->text_rows = table_row_count(table);
    return report;
}

const char *counters_irperf_state(const Machine *machine)
{
    const Pmu *registers = machine_find_pmu(machine, "msr");
    g_autofree char *terms = registers ? event_alias(registers, "irperf") : NULL;
    return terms ? "--enable-irperf changes nothing: the kernel has switched irperf on."
                 : "--enable-irperf changes nothing: the kernel offers no irperf on this machine.";
}
