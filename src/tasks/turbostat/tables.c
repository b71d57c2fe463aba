#include "tasks/turbostat/scene.h"

#include "base/parse.h"

#define MEGA 1e6

enum { CPU_ROWS = 128, SERIES_POINTS_MAX = 1000 };

// clang-format off
#define MHZ_COLUMN { "mhz", "Clock", UNIT_MEGAHERTZ, METHOD_COUNTED, .meaning = "The clock while busy." }
#define BUSY_COLUMN { "busy_share", "Busy", UNIT_RATIO, METHOD_COUNTED, .meaning = "The share of the time that was not idle." }
// clang-format on

// A column's method is the weakest of its cells' methods.
static Cell measured(Table *table, const char *column_id, Measure measure)
{
    Column *column = &table->columns[table_find_column(table, column_id)];
    column->method = MAX(column->method, measure.method);
    return cell_number(measure.value / (column->unit == UNIT_MEGAHERTZ ? MEGA : 1));
}

static Measure read_of(const Scene *scene, const char *quantity, int owner)
{
    return meters_read(scene->meters, scene->readings, quantity, owner);
}

void scene_add_sockets(const Scene *scene, Report *report)
{
    // clang-format off
    static const Column columns[] = {
        { "socket", "Socket", UNIT_ID, .key = true },
        MHZ_COLUMN,
        BUSY_COLUMN,
        { "watts", "Power", UNIT_WATTS, METHOD_COUNTED },
        { "celsius", "Temp", UNIT_CELSIUS, METHOD_SAMPLED },
        { "dram_watts", "DRAM", UNIT_WATTS, METHOD_COUNTED, .if_room = true, .meaning = "The power of the socket's memory." },
        { "joules", "Energy", UNIT_JOULES, METHOD_COUNTED, .if_room = true, .meaning = "Of the socket, whatever ran on it." },
        { "limit_watts", "Power limit", UNIT_WATTS, .if_room = true },
        { "limit_celsius", "Critical temperature", UNIT_CELSIUS, .detail = true },
        { "throttlings", "Throttlings", UNIT_COUNT, METHOD_COUNTED, .detail = true, .meaning = "How often the socket or one of its CPUs was slowed for heat." },
        { "heat_limited_share", "Held by heat", UNIT_RATIO, METHOD_SAMPLED, .detail = true, .meaning = "How much of the time the firmware said that heat limited the clock." },
        { "power_limited_share", "Held by power", UNIT_RATIO, METHOD_SAMPLED, .detail = true, .meaning = "The same for the limits on power and current." },
        { "watts_source", "Power from", UNIT_TEXT, .detail = true },
        { "celsius_source", "Temperature from", UNIT_TEXT, .detail = true },
        { 0 },
    };
    // clang-format on
    Table *table = report_add_table(report, "sockets", "Sockets", VIEW_TABLE, columns);
    g_autoptr(GArray) sockets = distinct_places(scene->meters->topology, offsetof(CpuPlace, package));
    ARRAY_FOR_EACH(const int, socket, sockets) {
        CpuState cpus = cpu_states_mean(scene->states, offsetof(CpuPlace, package), *socket);
        Measure watts = read_of(scene, SOCKET_POWER, *socket),
                celsius = read_of(scene, SOCKET_TEMPERATURE, *socket);
        double throttlings =
            read_of(scene, THROTTLINGS, *socket).value * seconds_of(scene->readings->span_ns);
        TABLE_ADD_ROW(
            table, cell_number(*socket), measured(table, "mhz", cpus.hertz),
            measured(table, "busy_share", cpus.busy), measured(table, "watts", watts),
            cell_number(celsius.value), measured(table, "dram_watts", read_of(scene, DRAM_POWER, *socket)),
            measured(table, "joules", measure_joules(watts, scene->readings)),
            cell_number(read_of(scene, SOCKET_POWER_LIMIT, *socket).value),
            cell_number(read_of(scene, SOCKET_TEMPERATURE_LIMIT, *socket).value),
            cell_number(round(throttlings)), cell_number(read_of(scene, HEAT_LIMITED, *socket).value),
            cell_number(read_of(scene, POWER_LIMITED, *socket).value), cell_text(watts.source),
            cell_text(celsius.source));
    }
}

static Measure uncore_of_node(const Scene *scene, CpuPlace place)
{
    Measure mean = measure_missing();
    guint count = 0;
    const GPtrArray *meters = meters_of(scene->meters, UNCORE_FREQUENCY, place.package);
    POINTERS_FOR_EACH(const Meter, meter, meters) {
        Measure part = meter_read(meter, scene->readings);
        if (part.source && (!meter->is_of_node || meter->place.node == place.node))
            mean = count++ ? (Measure){ mean.value + part.value, mean.source, mean.method } : part;
    }
    mean.value /= count;
    return mean;
}

static const char *cpus_of_node(const Scene *scene, int node, Report *report)
{
    g_autoptr(GArray) cpus = g_array_new(false, false, sizeof(int));
    ARRAY_FOR_EACH(const CpuState, state, scene->states)
        if (state->place.node == node)
            g_array_append_val(cpus, state->place.cpu);
    g_autofree char *text = number_list_to_text(cpus);
    return report_intern(report, text);
}

void scene_add_nodes(const Scene *scene, Report *report)
{
    static const Column columns[] = {
        { "node", "Node", UNIT_ID, .key = true },
        { "socket", "Socket", UNIT_ID },
        { "cpus", "CPUs", UNIT_TEXT },
        MHZ_COLUMN,
        BUSY_COLUMN,
        { "uncore_mhz", "Uncore", UNIT_MEGAHERTZ, METHOD_COUNTED,
          .meaning = "The clock of the L3 cache, mesh or fabric." },
        { 0 },
    };
    Table *table = report_add_table(report, "nodes", "NUMA nodes", VIEW_TABLE, columns);
    g_autoptr(GArray) nodes = distinct_places(scene->meters->topology, offsetof(CpuPlace, node));
    ARRAY_FOR_EACH(const int, node, nodes) {
        CpuState cpus = cpu_states_mean(scene->states, offsetof(CpuPlace, node), *node);
        if (cpus.place.cpu >= 0)
            TABLE_ADD_ROW(table, cell_number(*node), cell_id(cpus.place.package),
                          cell_text(cpus_of_node(scene, *node, report)), measured(table, "mhz", cpus.hertz),
                          measured(table, "busy_share", cpus.busy),
                          measured(table, "uncore_mhz", uncore_of_node(scene, cpus.place)));
    }
    if (nodes->len == 1 && !table_has_values(table, "uncore_mhz"))
        table->text_rows = 0;
}

static const json_t *policy_of(const Scene *scene, int cpu)
{
    for (size_t i = 0; i < json_array_size(scene->policies); i++)
        if (json_integer_value(json_object_get(json_array_get(scene->policies, i), "cpu")) == cpu)
            return json_array_get(scene->policies, i);
    return NULL;
}

static Cell cell_setting(const json_t *policy, const char *key)
{
    const json_t *value = json_object_get(policy, key);
    return json_is_boolean(value)  ? cell_number(json_is_true(value))
           : json_is_number(value) ? cell_number(json_number_value(value) / MEGA)
                                   : cell_text(json_string_value(value));
}

void scene_add_cpus(const Scene *scene, Report *report)
{
    // clang-format off
    static const Column columns[] = {
        { "cpu", "CPU", UNIT_ID, .key = true },
        { "core", "Core", UNIT_ID, .meaning = "Numbered through the machine. The threads of a core share its clock." },
        { "node", "Node", UNIT_ID },
        { "socket", "Socket", UNIT_ID, .detail = true },
        MHZ_COLUMN,
        BUSY_COLUMN,
        { "mhz_source", "Clock from", UNIT_TEXT },
        { "celsius", "Temp", UNIT_CELSIUS, METHOD_SAMPLED, .if_room = true },
        { "stolen_share", "Stolen", UNIT_RATIO, METHOD_SAMPLED, .detail = true, .meaning = "The share of the time in which the hypervisor ran something else." },
        { "governor", "Governor", UNIT_TEXT, .detail = true },
        { "preference", "Energy preference", UNIT_TEXT, .detail = true },
        { "pinned_low", "Held lowest", UNIT_FLAG, .detail = true, .meaning = "Whether the governor always asks for the lowest frequency." },
        { "limit_mhz", "Limit", UNIT_MEGAHERTZ, .detail = true, .meaning = "The most that the governor may ask for." },
        { "max_mhz", "Highest", UNIT_MEGAHERTZ, .detail = true, .meaning = "The most that the hardware offers." },
        { "boost", "Boost", UNIT_FLAG, .detail = true },
        { "follows_load", "Follows load", UNIT_FLAG, .detail = true, .meaning = "Whether the governor is another than performance." },
        { 0 },
    };
    // clang-format on
    Table *table = report_add_table(report, "cpus", "CPUs", VIEW_TABLE, columns);
    table->text_rows = CPU_ROWS;
    ARRAY_FOR_EACH(const CpuState, state, scene->states) {
        CpuPlace place = state->place;
        const json_t *policy = policy_of(scene, place.cpu);
        const char *governor = document_string(policy, "governor");
        TABLE_ADD_ROW(table, cell_number(place.cpu), cell_id(place.core), cell_id(place.node),
                      cell_id(place.package), measured(table, "mhz", state->hertz),
                      measured(table, "busy_share", state->busy), cell_text(state->hertz.source),
                      cell_number(place.core < 0 ? NAN : read_of(scene, CORE_TEMPERATURE, place.core).value),
                      cell_number(state->stolen), cell_text(governor), cell_setting(policy, "preference"),
                      cell_setting(policy, "pinned_low"), cell_setting(policy, "limit_hz"),
                      cell_setting(policy, "max_hz"), cell_setting(policy, "boost"),
                      governor ? cell_number(!g_str_equal(governor, "performance")) : cell_missing());
    }
}

void scene_add_uncore(const Scene *scene, Report *report)
{
    static const Column columns[] = {
        { "unit_name", "Unit", UNIT_TEXT, .key = true },
        { "socket", "Socket", UNIT_ID, .key = true },
        { "node", "Node", UNIT_ID },
        { "mhz", "Clock", UNIT_MEGAHERTZ, METHOD_COUNTED },
        { "source", "From", UNIT_TEXT },
        { 0 },
    };
    Table *table = report_add_table(report, "uncore", "Uncore clocks", VIEW_TABLE, columns);
    table->text_rows = CPU_ROWS;
    ARRAY_FOR_EACH(const Meter, meter, scene->meters->all)
        if (g_str_equal(meter->quantity, UNCORE_FREQUENCY))
            TABLE_ADD_ROW(table, cell_text(meter->name), cell_id(meter->place.package),
                          cell_id(meter->is_of_node ? meter->place.node : -1),
                          measured(table, "mhz", meter_read(meter, scene->readings)),
                          cell_text(meter->source));
}

typedef struct {
    const char *name;
    double sum;
    guint count;
} IdleState;

static IdleState *idle_state_named(GArray *states, const char *name)
{
    ARRAY_FOR_EACH(IdleState, state, states)
        if (g_strcmp0(state->name, name) == 0)
            return state;
    g_array_append_vals(states, &(IdleState){ name }, 1);
    return &g_array_index(states, IdleState, states->len - 1);
}

void scene_add_idle(const Scene *scene, Report *report)
{
    static const Column columns[] = {
        { "cpu", "CPU", UNIT_ID, .key = true },
        { "state", "State", UNIT_TEXT, .key = true },
        { "share", "Time", UNIT_RATIO, METHOD_COUNTED,
          .meaning = "The share of the time in which the kernel asked for this state." },
        { 0 },
    };
    Table *means = report_add_table(report, "idle_states", "Idle states", VIEW_TABLE, columns + 1);
    Table *by_cpu = report_add_table(report, "cpu_idle_states", "Idle states by CPU", VIEW_MATRIX, columns);
    by_cpu->text_rows = 0;
    g_autoptr(GArray) states = g_array_new(false, false, sizeof(IdleState));
    ARRAY_FOR_EACH(const CpuState, cpu, scene->states) {
        const GPtrArray *meters = meters_of(scene->meters, IDLE_TIME, cpu->place.cpu);
        POINTERS_FOR_EACH(const Meter, meter, meters) {
            Measure measure = meter_read(meter, scene->readings);
            if (!measure.source)
                continue;
            // The kernel books a sleep when it ends, with the part from before the window.
            double share = MIN(measure.value, 1);
            TABLE_ADD_ROW(by_cpu, cell_number(cpu->place.cpu), cell_text(meter->name), cell_number(share));
            IdleState *state = idle_state_named(states, meter->name);
            state->sum += share;
            state->count++;
        }
    }
    ARRAY_FOR_EACH(const IdleState, state, states)
        TABLE_ADD_ROW(means, cell_text(state->name), cell_number(state->sum / state->count));
}

void scene_add_sensors(const Scene *scene, Report *report)
{
    static const Column columns[] = {
        { "sensor", "Sensor", UNIT_TEXT, .key = true },
        { "source", "From", UNIT_TEXT, .key = true },
        { "socket", "Socket", UNIT_ID, .key = true },
        { "quantity", "Quantity", UNIT_TEXT, .key = true, .detail = true },
        { "unit", "Unit", UNIT_TEXT, .detail = true },
        { "value", "Mean", UNIT_OF_ROW, METHOD_COUNTED },
        { "most", "Highest", UNIT_OF_ROW, METHOD_SAMPLED, .if_room = true },
        { 0 },
    };
    Table *table = report_add_table(report, "sensors", "Sensors", VIEW_TABLE, columns);
    table->text_rows = 24;
    ARRAY_FOR_EACH(const Meter, meter, scene->meters->all) {
        bool is_power = g_str_has_suffix(meter->quantity, "_power");
        bool is_listed = is_power || (g_str_has_suffix(meter->quantity, "_temperature") &&
                                      !g_str_equal(meter->quantity, CORE_TEMPERATURE));
        Measure mean = is_listed ? meter_read(meter, scene->readings) : measure_missing();
        if (!mean.source)
            continue;
        double most = mean.method == METHOD_SAMPLED
                          ? (double)scene->readings->sums[meter->series].most *
                                recording_series(scene->readings->recording, meter->series)->scale
                          : NAN;
        TABLE_ADD_ROW(table, cell_text(meter->name), cell_text(meter->source), cell_id(meter->place.package),
                      cell_text(meter->quantity), cell_text(unit_name(is_power ? UNIT_WATTS : UNIT_CELSIUS)),
                      measured(table, "value", mean), cell_number(most));
    }
}

typedef struct {
    const Scene *scene;
    Table *table;
} Plot;

static void add_point(const Readings *readings, void *context)
{
    const Plot *plot = context;
    const Scene *scene = plot->scene;
    Table *table = plot->table;
    g_autoptr(GArray) states = cpu_states_read(scene->meters, scene->times, scene->cpus, readings);
    CpuState cpus = cpu_states_mean(states, SIZE_MAX, 0);
    MachineState machine = machine_state_read(scene->meters, readings);
    TABLE_ADD_ROW(table, cell_duration(readings->from_ns), measured(table, "mhz", cpus.hertz),
                  measured(table, "busy_share", cpus.busy),
                  measured(table, "socket_watts", machine.sockets_watts),
                  measured(table, "dram_watts", machine.dram_watts), cell_number(machine.server_watts.value),
                  cell_number(machine.celsius.value));
}

bool scene_add_series(const Query *query, const Scene *scene, Report *report, GError **error)
{
    static const Column columns[] = {
        { "time_s", "Time", UNIT_SECONDS, .key = true },
        MHZ_COLUMN,
        BUSY_COLUMN,
        { "socket_watts", "Sockets", UNIT_WATTS, METHOD_COUNTED },
        { "dram_watts", "DRAM", UNIT_WATTS, METHOD_COUNTED },
        { "server_watts", "Server", UNIT_WATTS, METHOD_SAMPLED },
        { "celsius", "Hottest socket", UNIT_CELSIUS, METHOD_SAMPLED },
        { 0 },
    };
    Plot plot = { scene, report_add_table(report, "over_time", "Over time", VIEW_SERIES, columns) };
    plot.table->text_rows = 0;
    uint64_t step_ns = readings_step_ns(query->recording, query->from_ns, query->to_ns, SERIES_POINTS_MAX);
    return readings_by_window(query->recording, query->from_ns, query->to_ns, step_ns, add_point, &plot,
                              error);
}
