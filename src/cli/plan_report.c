#include "cli/plan_report.h"

#include "base/parse.h"
#include "collect/probe.h"
#include "machine/sensors.h"
#include "recording/perf_command.h"
#include "tasks/context.h"
#include "tasks/counting/counting.h"

#include <inttypes.h>

static const char *list_cpus(Report *report, const GArray *wanted, const GArray *served)
{
    g_autoptr(GString) list = g_string_new(NULL);
    ARRAY_FOR_EACH(const int, cpu, wanted)
        if (number_list_contains(served, *cpu))
            g_string_append_printf(list, "%s%d", list->len ? "," : "", *cpu);
    return report_intern(report, list->str);
}

static Cell hex_cell(Report *report, uint64_t number)
{
    return cell_text(report_printf(report, "0x%" PRIx64, number));
}

static void add_counters(const Plan *plan, Table *table)
{
    Report *report = table->report;
    guint number = table_row_count(table);
    POINTERS_FOR_EACH(const CounterGroup, group, plan->counter_groups) {
        const char *cpus = list_cpus(report, group->cpus, group->cpus);
        ARRAY_FOR_EACH(const Counter, counter, group->counters) {
            bool knows_modes = counter->user || counter->kernel;
            TABLE_ADD_ROW(table, cell_text(counter->name), cell_text(group->pmu->name),
                          cell_count(counter->type), hex_cell(report, counter->config[0]), cell_count(number),
                          knows_modes ? cell_number(counter->user) : cell_missing(),
                          knows_modes ? cell_number(counter->kernel) : cell_missing(), cell_text(cpus),
                          hex_cell(report, counter->config[1]));
        }
        number++;
    }
    table->text_rows = table_row_count(table);
}

static void add_sensors(const Plan *plan, Report *report)
{
    static const Column columns[] = {
        { "path", "File", UNIT_PATH, .key = true },
        { "quantity", "Measures", UNIT_TEXT },
        { "cpu", "CPU", UNIT_ID },
        { 0 },
    };
    Table *table = report_add_table(report, "sensors", "Sensors", VIEW_TABLE, columns);
    ARRAY_FOR_EACH(const Sensor, sensor, plan->sensors)
        TABLE_ADD_ROW(table, cell_text(sensor->path), cell_text(sensor->quantity),
                      sensor->cpu < 0 ? cell_missing() : cell_number(sensor->cpu));
}

// The others need more than counts, which is all that perf stat gives.
static bool reports_perf_stat(const Task *task)
{
    g_autoptr(GPtrArray) groups = task_params(task, ARGS_OF_REPORT, NULL);
    return g_ptr_array_find(groups, &counting_params, NULL);
}

Report *plan_report(const Task *task, const Plan *plan, const Machine *machine)
{
    g_autofree char *target = plan_describe_target(plan, machine);
    g_autofree char *title = g_strdup_printf("%s plan: %s", task->title, target);
    Report *report = report_new(task->name, title);
    g_autoptr(json_t) description = machine_to_json(machine);
    context_add_machine(description, report);

    const Fact facts[] = {
        { { "frequency_hz", "Rate", UNIT_HERTZ, .detail = !plan->events->len },
          .value = plan->events->len ? cell_count(plan->frequency_hz) : cell_missing() },
        { { "poll_s", "Read every", UNIT_SECONDS, .detail = !plan->poll_ns },
          .value = plan->poll_ns ? cell_duration(plan->poll_ns) : cell_missing() },
        { { "stacks", "Stacks", UNIT_FLAG, .detail = !plan_samples(plan) },
          .value = cell_number(plan->stacks) },
        { { "delay_s", "Delay", UNIT_SECONDS }, .value = cell_duration(plan->delay_ns) },
        { { "duration_s", "Duration", UNIT_SECONDS },
          .value = plan->duration_ns ? cell_duration(plan->duration_ns) : cell_missing() },
        { { "max_bytes", "Size limit", UNIT_BYTES }, .value = cell_count(plan->max_bytes) },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        report_add_fact(report, FACT_HEADLINE, facts[i].column, facts[i].value);

    g_autofree char *perf_command = reports_perf_stat(task) ? perf_command_line(plan) : NULL;
    if (perf_command)
        report_add_fact(
            report, FACT_CONTEXT,
            (Column){
                "perf_command", "With perf", UNIT_TEXT, .detail = true,
                .meaning =
                    "Counts the same where Sonde is not installed. 'sonde report -i' reads its output." },
            cell_text(perf_command));

    static const Column columns[] = {
        { "event", "Event", UNIT_TEXT, .key = true },
        { "pmu", "PMU", UNIT_TEXT, .key = true },
        { "type", "Type", UNIT_ID },
        { "config", "Config", UNIT_TEXT },
        { "group", "Group", UNIT_ID },
        { "user", "User", UNIT_FLAG },
        { "kernel", "Kernel", UNIT_FLAG },
        { "cpus", "CPUs", UNIT_ID_LIST },
        { "config1", "Config1", UNIT_TEXT, .detail = true },
        { 0 },
    };
    Table *table = report_add_table(report, "events", "Events", VIEW_TABLE, columns);
    POINTERS_FOR_EACH(const Event, event, plan->events)
        ARRAY_FOR_EACH(const EventCode, code, event->codes)
            TABLE_ADD_ROW(table, cell_text(event->name), cell_text(code->pmu), cell_count(code->type),
                          hex_cell(report, code->config[0]), cell_count(table_row_count(table)),
                          cell_number(event->user), cell_number(event->kernel),
                          cell_text(list_cpus(report, plan->cpus, code->cpus)),
                          hex_cell(report, code->config[1]));
    add_counters(plan, table);
    if (plan->sensors)
        add_sensors(plan, report);
    POINTERS_FOR_EACH(const char, note, plan->notes)
        report_add_note(report, "%s", note);
    g_autoptr(json_t) reasons = json_object();
    DOCUMENT_FOR_EACH(event, reason, json_object_get(plan->details, "missing"))
        json_object_set(reasons, json_string_value(reason), reason);
    DOCUMENT_FOR_EACH(reason, unused, reasons)
        report_add_note(report, "Some events are left out: %s", reason);
    return report;
}

Report *event_list_report(const Machine *machine)
{
    static const Column columns[] = {
        { "event", "Event", UNIT_TEXT, .key = true },
        { "pmu", "PMU", UNIT_TEXT },
        { "config", "Config", UNIT_TEXT },
        { 0 },
    };
    Report *report = report_new("list", "What can be sampled here, with -e");
    Table *table = report_add_table(report, "events", "Events", VIEW_TABLE, columns);
    g_autoptr(GPtrArray) names = event_known_names(machine);
    POINTERS_FOR_EACH(const char, name, names) {
        g_autoptr(Event) event = event_parse(machine, name, NULL);
        if (!event || (!*machine->root && !probe_event(event)))
            continue;
        const EventCode *code = &g_array_index(event->codes, EventCode, 0);
        TABLE_ADD_ROW(table, cell_text(name), cell_text(code->pmu), hex_cell(report, code->config[0]));
    }
    Obstacle obstacle = machine_obstacle(machine, NEED_HARDWARE_COUNTERS);
    if (obstacle.cause)
        report_add_note(report, "There are no hardware events: %s. %s", obstacle.cause, obstacle.fix);
    else
        report_add_note(report,
                        "Raw codes work too, as in r11 or PMU/event=0x11/. Add :u or :k for one mode.");
    return report;
}
