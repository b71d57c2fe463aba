#include "machine/sensor_search.h"

#include "base/parse.h"

static void sensor_clear(void *pointer)
{
    Sensor *sensor = pointer;
    g_free(sensor->name);
    g_free(sensor->path);
}

GArray *sensors_new(void)
{
    GArray *sensors = g_array_new(false, false, sizeof(Sensor));
    g_array_set_clear_func(sensors, sensor_clear);
    return sensors;
}

uint64_t sysfs_number(const char *folder, const char *file)
{
    g_autofree char *text = file_text("%s/%s", folder, file);
    uint64_t number;
    return text && parse_integer(text, &number) ? number : 0;
}

int sysfs_number_after(const char *text, const char *prefix)
{
    const char *at = text ? strstr(text, prefix) : NULL;
    at = at ? at + strlen(prefix) : "";
    return g_ascii_isdigit(*at) ? (int)MIN(g_ascii_strtoull(at, NULL, 10), G_MAXINT) : -1;
}

bool sensor_add(SensorSearch *search, Sensor sensor, const char *folder, const char *file)
{
    g_autofree char *path = g_strdup_printf("%s/%s", folder, file);
    if (access(path, R_OK) != 0)
        return false;
    sensor.path = g_steal_pointer(&path);
    sensor.name = g_strdup(sensor.name);
    g_array_append_val(search->found, sensor);
    return true;
}

char *sysfs_cpu_folder(const Machine *machine, int cpu, const char *name)
{
    return g_strdup_printf(CPUS_FOLDER "/cpu%d/%s", machine->root, cpu, name);
}

static int cpu_of_package(const Topology *topology, int package)
{
    ARRAY_FOR_EACH(const CpuPlace, place, topology)
        if (package >= 0 && place->package == package)
            return place->cpu;
    return -1;
}

int socket_cpu_at(const Topology *topology, guint rank)
{
    int package = -1;
    for (guint passed = 0; passed <= rank; passed++) {
        int next = G_MAXINT;
        ARRAY_FOR_EACH(const CpuPlace, place, topology)
            if (place->package > package)
                next = MIN(next, place->package);
        if ((package = next) == G_MAXINT)
            return -1;
    }
    return cpu_of_package(topology, package);
}

bool sensors_find_cppc(SensorSearch *search)
{
    // The firmware of a Kunpeng 920 has the file, and no counters.
    g_autofree char *first = file_text(CPUS_FOLDER "/cpu%d/acpi_cppc/feedback_ctrs", search->machine->root,
                                       g_array_index(search->cpus, int, 0));
    if (sysfs_number_after(first, "ref:") <= 0)
        return false;
    ARRAY_FOR_EACH(const int, cpu, search->cpus) {
        g_autofree char *folder = sysfs_cpu_folder(search->machine, *cpu, "acpi_cppc");
        uint64_t nominal = sysfs_number(folder, "nominal_perf");
        double hertz = (double)sysfs_number(folder, "nominal_freq") * 1e6 *
                       (double)sysfs_number(folder, "reference_perf") / (double)MAX(nominal, 1);
        Sensor sensor = { CPU_FREQUENCY, FROM_CPPC, .cpu = *cpu, SENSOR_FEEDBACK, hertz };
        if (!nominal || hertz == 0 || !sensor_add(search, sensor, folder, "feedback_ctrs"))
            return false;
    }
    return true;
}

bool sensors_find_cpufreq(SensorSearch *search)
{
    bool has_all = true;
    ARRAY_FOR_EACH(const int, cpu, search->cpus) {
        g_autofree char *folder = sysfs_cpu_folder(search->machine, *cpu, "cpufreq");
        has_all &= sensor_add(search, (Sensor){ CPU_FREQUENCY, FROM_CPUFREQ, .cpu = *cpu, .scale = KILO },
                              folder, "scaling_cur_freq");
    }
    return has_all;
}

static void find_of_cpu(SensorSearch *search, int cpu)
{
    g_autofree char *idle = sysfs_cpu_folder(search->machine, cpu, "cpuidle");
    g_autoptr(GPtrArray) states = folder_names("%s", idle);
    POINTERS_FOR_EACH(const char, state, states) {
        g_autofree char *folder = g_build_filename(idle, state, NULL), *name = file_text("%s/name", folder);
        if (name)
            sensor_add(search, (Sensor){ IDLE_TIME, "cpuidle", name, .cpu = cpu, SENSOR_TOTAL, MICRO },
                       folder, "time");
    }
    g_autofree char *throttle = sysfs_cpu_folder(search->machine, cpu, "thermal_throttle");
    Sensor count = { THROTTLINGS, "thermal_throttle", "core", .cpu = cpu, SENSOR_TOTAL, 1 };
    sensor_add(search, count, throttle, "core_throttle_count");
    count.name = "package";
    if (cpu == cpu_of_package(search->topology, topology_place(search->topology, cpu).package))
        sensor_add(search, count, throttle, "package_throttle_count");
}

// Where there are folders for the domains, those of the dies have no frequency.
static void find_uncore(SensorSearch *search)
{
    g_autofree char *top = g_strdup_printf(CPUS_FOLDER "/intel_uncore_frequency", search->machine->root);
    g_autoptr(GPtrArray) names = folder_names("%s", top);
    POINTERS_FOR_EACH(char, name, names) {
        g_autofree char *folder = g_build_filename(top, name, NULL);
        int package = sysfs_number_after(name, "package_");
        int cpu =
            cpu_of_package(search->topology, package < 0 ? (int)sysfs_number(folder, "package_id") : package);
        sensor_add(search,
                   (Sensor){ UNCORE_FREQUENCY, "intel_uncore_frequency", name, .cpu = cpu, .scale = KILO },
                   folder, "current_freq_khz");
    }
}

// A zone is intel-rapl:N, on AMD too, or intel-rapl:N:M within that. intel-rapl-mmio repeats them.
static void find_energy(SensorSearch *search)
{
    g_autofree char *top = g_strdup_printf("%s/sys/class/powercap", search->machine->root);
    g_autoptr(GPtrArray) zones = folder_names("%s", top);
    POINTERS_FOR_EACH(const char, zone, zones) {
        int number = sysfs_number_after(zone, "intel-rapl:");
        g_autofree char *folder = g_build_filename(top, zone, NULL), *kind = file_text("%s/name", folder);
        g_autofree char *outer = file_text("%s/intel-rapl:%d/name", top, number);
        if (!kind || !outer)
            continue;
        bool is_package = g_str_has_prefix(kind, "package-");
        const char *quantity = is_package                  ? SOCKET_POWER
                               : g_str_equal(kind, "dram") ? DRAM_POWER
                               : g_str_equal(kind, "psys") ? OTHER_POWER
                                                           : NULL;
        g_autofree char *name = g_str_equal(kind, outer) ? g_strdup(kind) : g_strjoin(" ", outer, kind, NULL);
        int cpu = cpu_of_package(search->topology, sysfs_number_after(outer, "package-"));
        Sensor energy = { quantity,
                          FROM_POWERCAP,
                          name,
                          .cpu = cpu,
                          SENSOR_TOTAL,
                          MICRO,
                          sysfs_number(folder, "max_energy_range_uj") };
        if (quantity && !sensor_add(search, energy, folder, "energy_uj"))
            search->has_closed_energy |= errno == EACCES;
        if (is_package && sysfs_number(folder, "constraint_0_power_limit_uw"))
            sensor_add(search,
                       (Sensor){ SOCKET_POWER_LIMIT, FROM_POWERCAP, name, .cpu = cpu, .scale = MICRO },
                       folder, "constraint_0_power_limit_uw");
    }
}

void sensors_find_others(SensorSearch *search)
{
    find_energy(search);
    ARRAY_FOR_EACH(const int, cpu, search->cpus)
        find_of_cpu(search, *cpu);
    find_uncore(search);
    sensors_find_chips(search);
}
