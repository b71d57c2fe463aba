#include "tasks/turbostat/state.h"

#include "base/parse.h"

// The kernel gives busy time in steps of 10 ms, and a CPU that idles by polling counts cycles too.
#define LEAST_SPAN_NS (50 * NS_PER_MS)
#define LEAST_BUSY_S 0.2
#define LEAST_BUSY_SHARE 0.2

static CpuState read_cpu(const Meters *meters, const Subject *times, CpuPlace place, const Readings *readings)
{
    CpuState state = { place, meters_read(meters, readings, CPU_FREQUENCY, place.cpu),
                       meters_read(meters, readings, BUSY_SHARE, place.cpu), NAN };
    if (times && readings->span_ns >= LEAST_SPAN_NS) {
        CpuShares shares = cpu_shares(readings, times, 1);
        state.stolen = shares.stolen;
        if (!state.busy.source && !isnan(shares.busy))
            state.busy = (Measure){ shares.busy, "/proc/stat", METHOD_SAMPLED };
    }
    Measure cycles = meters_read(meters, readings, CYCLE_RATE, place.cpu);
    double busy = state.busy.value;
    if (state.hertz.method != METHOD_COUNTED && cycles.source && busy >= LEAST_BUSY_SHARE &&
        busy * seconds_of(readings->span_ns) >= LEAST_BUSY_S)
        state.hertz = (Measure){ cycles.value / busy, cycles.source, state.busy.method };
    return state;
}

GArray *cpu_states_read(const Meters *meters, const Subjects *times, const GArray *cpus,
                        const Readings *readings)
{
    g_auto(IntMap) numbers = { 0 };
    for (guint i = 0; i < times->len; i++)
        int_map_set(&numbers, (uint32_t)g_array_index(times, Subject, i).cpu, i + 1);
    GArray *states = g_array_new(false, false, sizeof(CpuState));
    ARRAY_FOR_EACH(const CpuPlace, place, meters->topology) {
        if (!number_list_contains(cpus, place->cpu))
            continue;
        uint64_t number = int_map_get(&numbers, (uint32_t)place->cpu);
        CpuState state =
            read_cpu(meters, number ? &g_array_index(times, Subject, number - 1) : NULL, *place, readings);
        g_array_append_val(states, state);
    }
    return states;
}

// A sum is as good as its worst part.
static void add_measure(Measure *sum, Measure part, double weight)
{
    if (!part.source)
        return;
    if (!sum->source)
        *sum = (Measure){ 0, part.source };
    sum->value += part.value * weight;
    sum->method = MAX(sum->method, part.method);
    sum->is_thin |= part.is_thin;
}

static int member_of(const CpuPlace *place, size_t offset)
{
    return G_STRUCT_MEMBER(const int, place, offset);
}

CpuState cpu_states_mean(const GArray *states, size_t offset, int number)
{
    // So that CPUs which were all idle still have a mean.
    const double least_weight = 1e-6;
    CpuState mean = { { -1, -1, -1, -1, -1, -1 }, measure_missing(), measure_missing() };
    double weights = 0, with_busy = 0, with_stolen = 0;
    ARRAY_FOR_EACH(const CpuState, state, states) {
        if (offset != SIZE_MAX && member_of(&state->place, offset) != number)
            continue;
        if (mean.place.cpu < 0)
            mean.place = state->place;
        double weight = state->hertz.source ? fmax(state->busy.value, least_weight) : 0;
        add_measure(&mean.hertz, state->hertz, weight);
        add_measure(&mean.busy, state->busy, 1);
        mean.stolen += isnan(state->stolen) ? 0 : state->stolen;
        weights += weight;
        with_busy += state->busy.source != NULL;
        with_stolen += !isnan(state->stolen);
    }
    mean.hertz.value /= weights;
    mean.busy.value /= with_busy;
    mean.stolen /= with_stolen;
    return mean;
}

GArray *distinct_places(const Topology *topology, size_t offset)
{
    GArray *numbers = g_array_new(false, false, sizeof(int));
    ARRAY_FOR_EACH(const CpuPlace, place, topology) {
        int number = member_of(place, offset);
        if (number >= 0 && !number_list_contains(numbers, number))
            g_array_sort(g_array_append_val(numbers, number), compare_ints);
    }
    return numbers;
}

// A sum that lacks a socket would be too low. Then the BMC's stands in, if it gives one.
static Measure sum_of_sockets(const Meters *meters, const Readings *readings, const GArray *sockets,
                              const char *of_one, const char *of_all)
{
    Measure sum = measure_missing();
    guint count = 0;
    ARRAY_FOR_EACH(const int, socket, sockets) {
        Measure part = meters_read(meters, readings, of_one, *socket);
        add_measure(&sum, part, 1);
        count += part.source != NULL;
    }
    return count && count == sockets->len ? sum : meters_read(meters, readings, of_all, -1);
}

MachineState machine_state_read(const Meters *meters, const Readings *readings)
{
    g_autoptr(GArray) sockets = distinct_places(meters->topology, offsetof(CpuPlace, package));
    MachineState state = { sum_of_sockets(meters, readings, sockets, SOCKET_POWER, ALL_SOCKETS_POWER),
                           sum_of_sockets(meters, readings, sockets, DRAM_POWER, ALL_DRAM_POWER),
                           meters_read(meters, readings, SERVER_POWER, -1), measure_missing() };
    ARRAY_FOR_EACH(const int, socket, sockets) {
        Measure celsius = meters_read(meters, readings, SOCKET_TEMPERATURE, *socket);
        if (!state.celsius.source || celsius.value > state.celsius.value)
            state.celsius = celsius;
    }
    return state;
}

Measure measure_joules(Measure watts, const Readings *readings)
{
    watts.value *= seconds_of(readings->span_ns);
    return watts.is_thin ? measure_missing() : watts;
}
