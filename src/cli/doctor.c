// `sonde doctor`.
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/verify.h"
#include "collect/probe.h"
#include "isa/instruction.h"
#include "metrics/placement.h"
#include "tasks/context.h"
#include "tasks/counting/counting.h"

// clang-format off
static const ParamGroup doctor_params = { "Checks", (const Param[]){
    { "verify", 0, PARAM_FLAG, NULL, "Run work of known totals, and say which metrics read right. Exits with 1 if one is wrong" },
    { "config", 0, PARAM_TEXT_LIST, "LIST", "Files of events and metrics to add" },
    { "cpu-model", 0, PARAM_TEXT, "NAME", "Use this CPU's metrics, as in zen4 or kunpeng920" },
    { 0 },
} };
// clang-format on

static void add_obstacle(Report *report, const Feature *feature, Obstacle obstacle, guint row)
{
    static const char *const ids[] = {
        [NEED_PERF_EVENTS] = "no-perf-events",       [NEED_HARDWARE_COUNTERS] = "no-hardware-counters",
        [NEED_KERNEL_SAMPLES] = "no-kernel-samples", [NEED_KERNEL_SYMBOLS] = "no-kernel-symbols",
        [NEED_CPU_WIDE] = "no-whole-cpus",           [NEED_TRACEPOINTS] = "no-tracepoints",
    };
    // One cause may stand in the way of several features.
    const char *evidence = report_printf(report, "Cause: %s.", obstacle.cause);
    ARRAY_FOR_EACH(const Finding, finding, report->findings)
        if (finding->evidence == evidence)
            return;
    Severity severity = feature->need == NEED_PERF_EVENTS ? SEVERITY_HIGH : SEVERITY_LOW;
    report_add_finding(report, (Finding){ ids[feature->need], severity, feature->what, evidence, obstacle.fix,
                                          "features", row });
}

// The stand-ins for lesser needs are themselves perf events.
static const char *stand_in(const Machine *machine, const Feature *feature)
{
    bool works = feature->need == NEED_PERF_EVENTS || !machine_obstacle(machine, NEED_PERF_EVENTS).cause;
    return works && machine_obstacle(machine, feature->need).cause ? feature->otherwise : NULL;
}

static bool needs_decoder(const Machine *machine, const Feature *feature)
{
    return feature->decodes == DECODES_ALWAYS || (feature->decodes == DECODES_WITHOUT_COUNTERS &&
                                                  machine_obstacle(machine, NEED_HARDWARE_COUNTERS).cause);
}

static void add_core_pmus(const Machine *machine, Table *table)
{
    POINTERS_FOR_EACH(const Pmu, pmu, machine->pmus)
        if (pmu->is_core)
            TABLE_ADD_ROW(table, cell_text(KIND_CORE), cell_text(pmu->name), cell_count(1),
                          pmu->counters ? cell_number(pmu->counters) : cell_missing(),
                          cell_text(machine->has_watchdog
                                        ? "the NMI watchdog holds one: sudo sysctl kernel.nmi_watchdog=0"
                                        : NULL));
    if (!machine_has_core_pmu(machine))
        TABLE_ADD_ROW(table, cell_text(KIND_CORE), cell_missing(), cell_count(0), cell_missing(),
                      cell_missing());
}

static const char *why_absent(const Machine *machine, const json_t *kind)
{
    if (document_flag(kind, "lacking"))
        return "this CPU has none";
    return machine->is_virtual ? "virtual machines seldom have it" : document_string(kind, "absent");
}

static void add_pmus(const Machine *machine, const Catalogue *catalogue, Report *report)
{
    static const Column columns[] = {
        { "kind", "Kind", UNIT_TEXT, .key = true },
        { "names", "Named", UNIT_TEXT, .key = true },
        { "found", "Here", UNIT_COUNT },
        { "counters", "Counters", UNIT_COUNT, METHOD_COUNTED,
          .meaning = "How many general counters work at once, by trial." },
        { "remark", "Remark", UNIT_TEXT },
        { 0 },
    };
    Table *table = report_add_table(report, "pmus", "PMUs that this CPU's metrics use", VIEW_TABLE, columns);
    add_core_pmus(machine, table);
    DOCUMENT_FOR_EACH(name, kind, (json_t *)catalogue_pmus(catalogue)) {
        guint found = 0, cores = 0;
        POINTERS_FOR_EACH(const Pmu, pmu, machine->pmus) {
            bool fits = event_spec_is_for(&(EventSpec){ .kind = (char *)name }, catalogue, pmu);
            found += fits;
            cores += fits && pmu->is_core;
        }
        if (!cores && !g_str_equal(name, KIND_CORE) && document_string(kind, "names"))
            TABLE_ADD_ROW(table, cell_text(name), cell_text(document_string(kind, "names")),
                          cell_count(found), cell_missing(),
                          cell_text(found ? NULL : why_absent(machine, kind)));
    }
}

static void add_features(const Machine *machine, Report *report)
{
    static const Column columns[] = {
        { "task", "Task", UNIT_TEXT, .key = true },
        { "feature", "Measures", UNIT_TEXT, .key = true },
        { "available", "Here", UNIT_FLAG },
        { "instead", "Instead", UNIT_TEXT },
        { "cause", "Cause", UNIT_TEXT, .detail = true },
        { "fix", "Fix", UNIT_TEXT, .detail = true },
        { 0 },
    };
    Table *table = report_add_table(report, "features", "Tasks", VIEW_TABLE, columns);
    const char *lack = decoder_open(ISA_NATIVE, 0, &(Decoder){ 0 });
    for (const Task *const *task = tasks; *task; task++) {
        for (const Feature *feature = (*task)->features; feature->what; feature++) {
            Obstacle obstacle = machine_obstacle(machine, feature->need);
            if (obstacle.cause)
                add_obstacle(report, feature, obstacle, table_row_count(table));
            bool is_undecoded = lack && needs_decoder(machine, feature);
            if (is_undecoded && !obstacle.cause)
                obstacle.cause = lack;
            TABLE_ADD_ROW(table, cell_text((*task)->name), cell_text(feature->what),
                          cell_number(!obstacle.cause),
                          cell_text(is_undecoded ? NULL : stand_in(machine, feature)),
                          cell_text(obstacle.cause), cell_text(obstacle.fix));
        }
    }
    table->text_rows = table_row_count(table);
    if (lack)
        report_add_note(
            report,
            "Where the hardware gives nothing, roofline, miss and numafast will lack their figures: %s.",
            lack);
}

static Report *describe(const Machine *machine, const Catalogue *catalogue, const char *title)
{
    Report *report = report_new("doctor", title);
    g_autoptr(json_t) description = machine_to_json(machine);
    context_add_machine(description, report);
    report_add_fact(report, FACT_CONTEXT, (Column){ "config", "Config", UNIT_TEXT },
                    cell_text(catalogue_text(catalogue, "model")));
    report_add_fact(report, FACT_CONTEXT, (Column){ "paranoid", "perf_event_paranoid", UNIT_ID },
                    cell_number(machine->paranoid));
    return report;
}

static int examine(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Catalogue) catalogue = counting_catalogue(args, machine, error);
    if (!catalogue)
        return 0;
    bool verifies = args_given(args, "verify"), has_wrong = false;
    g_autoptr(Report) report = describe(machine, catalogue,
                                        verifies ? "Metrics against known work"
                                                 : "What Sonde can measure on this machine, as this user");
    if (!verifies) {
        add_features(machine, report);
        add_pmus(machine, catalogue, report);
    } else if (!verify_metrics(args, machine, catalogue, report, &has_wrong, error)) {
        return 0;
    }
    output_write(report, args, (Destination){ 0 }, error);
    return has_wrong;
}

static int run_doctor(const Request *request, GError **error)
{
    g_autoptr(Machine) machine = output_check(request->args, error) ? machine_read(NULL, error) : NULL;
    if (!machine)
        return 0;
    probe_machine(machine);
    return examine(request->args, machine, error);
}

const Command doctor_command = {
    .name = "doctor",
    .summary = "Say what this machine and user can measure, and how to get the rest",
    .description = "Say what this machine and user can measure. It changes no setting",
    .usage = "[OPTIONS]",
    .kind = ARGS_OF_REPORT,
    .takes_only_options = true,
    .own = &doctor_params,
    .shared = { &output_params },
    .run = run_doctor,
};
