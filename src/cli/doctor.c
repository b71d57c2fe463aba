#include "cli/commands.h"
#include "cli/output.h"
#include "collect/probe.h"
#include "tasks/context.h"

static void add_obstacle(Report *report, const Feature *feature, Obstacle obstacle, guint row)
{
    static const char *const ids[] = {
        [NEED_PERF_EVENTS] = "no-perf-events",       [NEED_HARDWARE_COUNTERS] = "no-hardware-counters",
        [NEED_KERNEL_SAMPLES] = "no-kernel-samples", [NEED_KERNEL_SYMBOLS] = "no-kernel-symbols",
        [NEED_CPU_WIDE] = "no-whole-cpus",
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

static Report *diagnose(const Machine *machine)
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
    Report *report = report_new("doctor", "What Sonde can measure on this machine, as this user");
    g_autoptr(json_t) description = machine_to_json(machine);
    context_add_machine(description, report);
    report_add_fact(report, FACT_CONTEXT, (Column){ "paranoid", "perf_event_paranoid", UNIT_ID },
                    cell_number(machine->paranoid));

    Table *table = report_add_table(report, "features", "Tasks", VIEW_TABLE, columns);
    for (const Task *const *task = tasks; *task; task++) {
        for (const Feature *feature = (*task)->features; feature->what; feature++) {
            Obstacle obstacle = machine_obstacle(machine, feature->need);
            if (obstacle.cause)
                add_obstacle(report, feature, obstacle, table_row_count(table));
            TABLE_ADD_ROW(table, cell_text((*task)->name), cell_text(feature->what),
                          cell_number(!obstacle.cause), cell_text(stand_in(machine, feature)),
                          cell_text(obstacle.cause), cell_text(obstacle.fix));
        }
    }
    return report;
}

int run_doctor(char **words, GError **error)
{
    g_autoptr(GPtrArray) groups = command_params(NULL, NULL, ARGS_OF_REPORT);
    g_autoptr(Args) args = args_parse(groups, ARGS_OF_REPORT, words, error);
    if (!args)
        return 0;
    if (args_given(args, "help")) {
        print_help("sonde doctor [OPTIONS]",
                   "Say what this machine and user can measure. It changes no setting", groups,
                   ARGS_OF_REPORT, NULL);
        return 0;
    }
    if (*args_rest(args))
        return fail_usage(error, "doctor takes only options, and '%s' is none", *args_rest(args));

    g_autoptr(Machine) machine = machine_read(NULL, error);
    if (!machine)
        return 0;
    probe_machine(machine);
    g_autoptr(Report) report = diagnose(machine);
    output_write(report, args, (Destination){ 0 }, error);
    return 0;
}
