#include "tasks/turbostat/scene.h"

// The distinct texts, in order and with commas between them.
static void mention(GPtrArray *texts, const char *text)
{
    if (text && !g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
        g_ptr_array_add(texts, (void *)text);
}

static void add_list(Report *report, FactGroup group, Column column, GPtrArray *texts)
{
    g_ptr_array_add(texts, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)texts->pdata);
    report_add_fact(report, group, column, cell_text(*list ? list : NULL));
    g_ptr_array_set_size(texts, 0);
}

static void add_measure(Report *report, Column column, Measure measure)
{
    column.method = MAX(measure.method, METHOD_COUNTED);
    column.detail |= isnan(measure.value);
    report_add_fact(report, FACT_HEADLINE, column, cell_number(measure.value));
}

static void add_source(Report *report, const char *id, const char *title, Measure measure)
{
    report_add_fact(report, FACT_TRUST, (Column){ id, title, UNIT_TEXT }, cell_text(measure.source));
}

static void add_sources(const Scene *scene, CpuState cpus, MachineState machine, Report *report)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    ARRAY_FOR_EACH(const CpuState, state, scene->states)
        mention(texts, state->hertz.source);
    add_list(report, FACT_TRUST, (Column){ "mhz_source", "Clock from", UNIT_TEXT }, texts);
    add_source(report, "busy_source", "Busy share from", cpus.busy);
    add_source(report, "socket_watts_source", "Socket power from", machine.sockets_watts);
    add_source(report, "dram_watts_source", "DRAM power from", machine.dram_watts);
    add_source(report, "server_watts_source", "Server power from", machine.server_watts);
    add_source(report, "celsius_source", "Temperature from", machine.celsius);

    static const Column settings[] = { { "governor", "Governor", UNIT_TEXT },
                                       { "driver", "Frequency driver", UNIT_TEXT } };
    for (size_t setting = 0; setting < G_N_ELEMENTS(settings); setting++) {
        for (size_t i = 0; i < json_array_size(scene->policies); i++)
            mention(texts, document_string(json_array_get(scene->policies, i), settings[setting].id));
        add_list(report, FACT_CONTEXT, settings[setting], texts);
    }
}

void scene_add_facts(const Scene *scene, bool is_brief, Report *report)
{
    const Readings *readings = scene->readings;
    CpuState cpus = cpu_states_mean(scene->states, SIZE_MAX, 0);
    MachineState machine = machine_state_read(scene->meters, readings);
    cpus.hertz.value /= 1e6;
    // clang-format off
    add_measure(report, (Column){ "mhz", "Clock", UNIT_MEGAHERTZ, .meaning = "The CPUs' mean clock while busy." }, cpus.hertz);
    add_measure(report, (Column){ "busy_share", "Busy", UNIT_RATIO }, cpus.busy);
    add_measure(report, (Column){ "stolen_share", "Stolen", UNIT_RATIO, .detail = !(cpus.stolen >= 0.01), .meaning = "The share of the time in which the hypervisor ran something else." }, (Measure){ cpus.stolen, .method = METHOD_SAMPLED });
    add_measure(report, (Column){ "socket_watts", "Socket power", UNIT_WATTS, .meaning = "Of all sockets." }, machine.sockets_watts);
    add_measure(report, (Column){ "dram_watts", "DRAM power", UNIT_WATTS }, machine.dram_watts);
    add_measure(report, (Column){ "server_watts", "Server power", UNIT_WATTS }, machine.server_watts);
    add_measure(report, (Column){ "socket_joules", "Socket energy", UNIT_JOULES, .detail = is_brief, .meaning = "Of all sockets, whatever ran on them." }, measure_joules(machine.sockets_watts, readings));
    add_measure(report, (Column){ "dram_joules", "DRAM energy", UNIT_JOULES, .detail = is_brief }, measure_joules(machine.dram_watts, readings));
    add_measure(report, (Column){ "server_joules", "Server energy", UNIT_JOULES, .detail = is_brief }, measure_joules(machine.server_watts, readings));
    add_measure(report, (Column){ "celsius", "Hottest socket", UNIT_CELSIUS }, machine.celsius);
    add_measure(report, (Column){ "inlet_celsius", "Inlet", UNIT_CELSIUS }, meters_read(scene->meters, readings, INLET_TEMPERATURE, -1));
    add_measure(report, (Column){ "outlet_celsius", "Outlet", UNIT_CELSIUS }, meters_read(scene->meters, readings, OUTLET_TEMPERATURE, -1));
    // clang-format on
    if (!is_brief)
        add_sources(scene, cpus, machine, report);
}

static bool has_source(const Scene *scene, const char *source)
{
    ARRAY_FOR_EACH(const CpuState, state, scene->states)
        if (g_strcmp0(state->hertz.source, source) == 0)
            return true;
    return false;
}

void scene_add_notes(const Scene *scene, Report *report)
{
    if (has_source(scene, FROM_CHAIN))
        report_add_note(report,
                        "The timed chain is a stand-in: Sonde timed a short run of dependent instructions "
                        "on each CPU. That gives the clock at those moments, and not under the workload's "
                        "own instructions.");
    if (has_source(scene, FROM_CPUFREQ))
        report_add_note(report,
                        "cpufreq gives the driver's figure, which with some drivers is the clock that was "
                        "asked for, and not the one delivered.");
    MachineState machine = machine_state_read(scene->meters, scene->readings);
    if (machine.sockets_watts.is_thin || machine.dram_watts.is_thin || machine.server_watts.is_thin)
        report_add_note(report,
                        "Energy is missing where the power has fewer than three samples, or samples for "
                        "less than half of the time.");
    const char *lacking = machine.sockets_watts.source ? machine.celsius.source ? NULL : "temperature"
                          : machine.celsius.source     ? "power"
                                                       : "power or temperature";
    bool is_virtual = json_is_true(json_object_get(scene->readings->recording->session->machine, "virtual"));
    if (lacking && scene->readings->span_ns)
        report_add_note(report, "No sensor gave the sockets' %s%s.", lacking,
                        is_virtual ? ": a hypervisor keeps them from its guests" : "");
}
