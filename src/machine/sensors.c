#include "machine/sensors.h"

#include "base/files.h"
#include "base/parse.h"

#define CPUS_FOLDER "%s/sys/devices/system/cpu"
#define KILO 1e3
#define MILLI 1e-3
#define MICRO 1e-6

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

// 0 if it cannot be read.
static uint64_t number_in(const char *folder, const char *file)
{
    g_autofree char *text = file_text("%s/%s", folder, file);
    uint64_t number;
    return text && parse_integer(text, &number) ? number : 0;
}

// The number that follows `prefix` in `text`, which may be NULL; or -1.
static int number_after(const char *text, const char *prefix)
{
    const char *at = text ? strstr(text, prefix) : NULL;
    at = at ? at + strlen(prefix) : "";
    return g_ascii_isdigit(*at) ? (int)MIN(g_ascii_strtoull(at, NULL, 10), G_MAXINT) : -1;
}

// It copies the name. The file is not read, as that may block.
static bool add(SensorSearch *search, Sensor sensor, const char *folder, const char *file)
{
    g_autofree char *path = g_strdup_printf("%s/%s", folder, file);
    if (access(path, R_OK) != 0)
        return false;
    sensor.path = g_steal_pointer(&path);
    sensor.name = g_strdup(sensor.name);
    g_array_append_val(search->found, sensor);
    return true;
}

static char *cpu_folder(const Machine *machine, int cpu, const char *name)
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

// For the one at `index` of `count` like devices, of which each socket has as many, in order.
static int cpu_by_turn(const Topology *topology, guint index, guint count)
{
    guint sockets = topology_count(topology, offsetof(CpuPlace, package));
    return sockets && count % sockets == 0 ? socket_cpu_at(topology, index / (count / sockets)) : -1;
}

bool sensors_find_cppc(SensorSearch *search)
{
    ARRAY_FOR_EACH(const int, cpu, search->cpus) {
        g_autofree char *folder = cpu_folder(search->machine, *cpu, "acpi_cppc");
        // The firmware of a Kunpeng 920 has the file, and no counters.
        g_autofree char *counters =
            cpu == (int *)search->cpus->data ? file_text("%s/feedback_ctrs", folder) : NULL;
        if (cpu == (int *)search->cpus->data && number_after(counters, "ref:") <= 0)
            return false;
        uint64_t nominal = number_in(folder, "nominal_perf");
        double hertz = (double)number_in(folder, "nominal_freq") * 1e6 *
                       (double)number_in(folder, "reference_perf") / (double)MAX(nominal, 1);
        Sensor sensor = { CPU_FREQUENCY, FROM_CPPC, .cpu = *cpu, SENSOR_FEEDBACK, hertz };
        if (!nominal || hertz == 0 || !add(search, sensor, folder, "feedback_ctrs"))
            return false;
    }
    return true;
}

bool sensors_find_cpufreq(SensorSearch *search)
{
    bool has_all = true;
    ARRAY_FOR_EACH(const int, cpu, search->cpus) {
        g_autofree char *folder = cpu_folder(search->machine, *cpu, "cpufreq");
        has_all &= add(search, (Sensor){ CPU_FREQUENCY, FROM_CPUFREQ, .cpu = *cpu, .scale = KILO }, folder,
                       "scaling_cur_freq");
    }
    return has_all;
}

static void find_of_cpu(SensorSearch *search, int cpu)
{
    g_autofree char *idle = cpu_folder(search->machine, cpu, "cpuidle");
    g_autoptr(GPtrArray) states = folder_names("%s", idle);
    POINTERS_FOR_EACH(const char, state, states) {
        g_autofree char *folder = g_build_filename(idle, state, NULL), *name = file_text("%s/name", folder);
        if (name)
            add(search, (Sensor){ IDLE_TIME, "cpuidle", name, .cpu = cpu, SENSOR_TOTAL, MICRO }, folder,
                "time");
    }
    g_autofree char *throttle = cpu_folder(search->machine, cpu, "thermal_throttle");
    Sensor count = { THROTTLINGS, "thermal_throttle", "core", .cpu = cpu, SENSOR_TOTAL, 1 };
    add(search, count, throttle, "core_throttle_count");
    count.name = "package";
    if (cpu == cpu_of_package(search->topology, topology_place(search->topology, cpu).package))
        add(search, count, throttle, "package_throttle_count");
}

// Where there are folders for the domains, those of the dies have no frequency.
static void find_uncore(SensorSearch *search)
{
    g_autofree char *top = g_strdup_printf(CPUS_FOLDER "/intel_uncore_frequency", search->machine->root);
    g_autoptr(GPtrArray) names = folder_names("%s", top);
    POINTERS_FOR_EACH(char, name, names) {
        g_autofree char *folder = g_build_filename(top, name, NULL);
        int package = number_after(name, "package_");
        int cpu =
            cpu_of_package(search->topology, package < 0 ? (int)number_in(folder, "package_id") : package);
        add(search, (Sensor){ UNCORE_FREQUENCY, "intel_uncore_frequency", name, .cpu = cpu, .scale = KILO },
            folder, "current_freq_khz");
    }
}

// A zone is intel-rapl:N, on AMD too, or intel-rapl:N:M within that. intel-rapl-mmio repeats them.
static void find_energy(SensorSearch *search)
{
    g_autofree char *top = g_strdup_printf("%s/sys/class/powercap", search->machine->root);
    g_autoptr(GPtrArray) zones = folder_names("%s", top);
    POINTERS_FOR_EACH(const char, zone, zones) {
        int number = number_after(zone, "intel-rapl:");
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
        int cpu = cpu_of_package(search->topology, number_after(outer, "package-"));
        Sensor energy = { quantity,
                          FROM_POWERCAP,
                          name,
                          .cpu = cpu,
                          SENSOR_TOTAL,
                          MICRO,
                          number_in(folder, "max_energy_range_uj") };
        if (quantity && !add(search, energy, folder, "energy_uj"))
            search->has_closed_energy |= errno == EACCES;
        if (is_package && number_in(folder, "constraint_0_power_limit_uw"))
            add(search, (Sensor){ SOCKET_POWER_LIMIT, FROM_POWERCAP, name, .cpu = cpu, .scale = MICRO },
                folder, "constraint_0_power_limit_uw");
    }
}

typedef struct {
    const char *driver;
    char *folder; // that holds its sensors
    char *device; // its name on its bus, by which like ones are in the order of their sockets
    int cpu;      // of the socket that this order gives it, or -1
} Chip;

static int cpu_of_core(const SensorSearch *search, int package_cpu, int core_id)
{
    int package = topology_place(search->topology, package_cpu).package;
    ARRAY_FOR_EACH(const CpuPlace, place, search->topology) {
        g_autofree char *folder =
            place->package == package ? cpu_folder(search->machine, place->cpu, "topology") : NULL;
        if (folder && number_in(folder, "core_id") == (uint64_t)core_id)
            return place->cpu;
    }
    return -1;
}

static void add_temperature(SensorSearch *search, const Chip *chip, const char *channel, Sensor sensor)
{
    g_autofree char *second = file_text("%s/temp2_label", chip->folder);
    // Tctl may be offset to drive the fans. Then the true temperature is there too, as Tdie.
    const char *of_socket = g_strcmp0(second, "Tdie") == 0 ? " Tdie" : " Tctl";
    int core_id = g_str_equal(chip->driver, "coretemp") ? number_after(sensor.name, " Core ") : -1;
    sensor.quantity = OTHER_TEMPERATURE;
    if (g_str_has_suffix(sensor.name, of_socket) || strstr(sensor.name, " Package id ") ||
        strstr(sensor.name, " Physical id ") || g_str_has_suffix(sensor.name, " soc"))
        sensor.quantity = SOCKET_TEMPERATURE;
    if (core_id >= 0) {
        sensor.quantity = CORE_TEMPERATURE;
        sensor.cpu = cpu_of_core(search, chip->cpu, core_id);
    }
    g_autofree char *input = g_strconcat(channel, "_input", NULL),
                    *limit = g_strconcat(channel, "_crit", NULL);
    add(search, sensor, chip->folder, input);
    if (g_str_equal(sensor.quantity, SOCKET_TEMPERATURE)) {
        sensor.quantity = SOCKET_TEMPERATURE_LIMIT;
        add(search, sensor, chip->folder, limit);
    }
}

static void add_power(SensorSearch *search, const Chip *chip, const char *file, Sensor sensor)
{
    sensor.quantity = g_str_equal(chip->driver, "amd_hsmp_hwmon") ? SOCKET_POWER : OTHER_POWER;
    g_autofree char *about = file_text("%s/power1_oem_info", chip->folder);
    int socket = number_after(about, "Socket ");
    // ACPI's meter is the server's, but on NVIDIA's Grace, which has several for each socket.
    if (g_str_equal(chip->driver, "power_meter")) {
        sensor.quantity = socket < 0                               ? SERVER_POWER
                          : g_str_has_prefix(about, "Grace Power") ? SOCKET_POWER
                                                                   : OTHER_POWER;
        sensor.cpu = socket < 0 ? -1 : socket_cpu_at(search->topology, (guint)socket);
        sensor.name = socket < 0 ? sensor.name : about;
    }
    add(search, sensor, chip->folder, file);
}

static void find_of_chip(SensorSearch *search, const Chip *chip)
{
    g_autoptr(GPtrArray) files = folder_names("%s", chip->folder);
    POINTERS_FOR_EACH(const char, file, files) {
        g_autofree char *channel = g_strndup(file, strcspn(file, "_"));
        const char *attribute = file + strlen(channel);
        if (!g_str_equal(attribute, "_input") && !g_str_equal(attribute, "_average"))
            continue;
        g_autofree char *label = file_text("%s/%s_label", chip->folder, channel);
        g_autofree char *name = g_strjoin(" ", chip->device, label ? label : channel, NULL);
        if (g_str_has_prefix(channel, "temp"))
            add_temperature(search, chip, channel,
                            (Sensor){ NULL, FROM_HWMON, name, .cpu = chip->cpu, .scale = MILLI });
        if (g_str_has_prefix(channel, "power"))
            add_power(search, chip, file,
                      (Sensor){ NULL, FROM_HWMON, name, .cpu = chip->cpu, .scale = MICRO });
    }
}

static void chip_clear(void *pointer)
{
    Chip *chip = pointer;
    g_free(chip->folder);
    g_free(chip->device);
}

static int compare_chips(const void *a, const void *b)
{
    return strverscmp(((const Chip *)a)->device, ((const Chip *)b)->device);
}

// Older drivers keep their files in the device's folder.
static GArray *chips_of_driver(const Machine *machine, const GPtrArray *names, const char *driver)
{
    GArray *chips = g_array_new(false, false, sizeof(Chip));
    g_array_set_clear_func(chips, chip_clear);
    POINTERS_FOR_EACH(const char, name, names) {
        g_autofree char *own = g_strdup_printf("%s/sys/class/hwmon/%s", machine->root, name);
        g_autofree char *device = g_build_filename(own, "device", NULL),
                        *link = g_file_read_link(device, NULL);
        g_autofree char *own_driver = file_text("%s/name", own);
        g_autofree char *its_driver = own_driver ? g_strdup(own_driver) : file_text("%s/name", device);
        if (g_strcmp0(its_driver, driver) != 0)
            continue;
        Chip chip = { driver, g_strdup(own_driver ? own : device), g_path_get_basename(link ? link : own) };
        g_array_append_val(chips, chip);
    }
    g_array_sort(chips, compare_chips);
    return chips;
}

static void find_hwmon(SensorSearch *search)
{
    // Only these are read, as a question to another driver may wake a disk or a GPU.
    static const struct {
        const char *name;
        bool is_of_socket;
    } drivers[] = {
        { "coretemp", true }, { "k10temp", true },   { "zenpower", true }, { "amd_hsmp_hwmon", true },
        { "smpro", true },    { "apm_xgene", true }, { "power_meter" },    { "scmi_sensors" },
        { "jc42" },           { "spd5118" },
    };
    g_autoptr(GPtrArray) names = folder_names("%s/sys/class/hwmon", search->machine->root);
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        g_autoptr(GArray) chips = chips_of_driver(search->machine, names, drivers[i].name);
        for (guint index = 0; index < chips->len; index++) {
            Chip *chip = &g_array_index(chips, Chip, index);
            chip->cpu = drivers[i].is_of_socket ? cpu_by_turn(search->topology, index, chips->len) : -1;
            g_free(chip->device);
            chip->device = g_strdup_printf("%s.%u", chip->driver, index);
            find_of_chip(search, chip);
        }
    }
}

static void add_critical_trip(SensorSearch *search, Sensor zone, const char *folder)
{
    for (int trip = 0;; trip++) {
        g_autofree char *type = file_text("%s/trip_point_%d_type", folder, trip);
        g_autofree char *file = g_strdup_printf("trip_point_%d_temp", trip);
        zone.quantity = SOCKET_TEMPERATURE_LIMIT;
        if (!type || (g_str_equal(type, "critical") && add(search, zone, folder, file)))
            return;
    }
}

static void find_zones(SensorSearch *search, const char *type, bool is_of_socket)
{
    g_autofree char *top = g_strdup_printf("%s/sys/class/thermal", search->machine->root);
    g_autoptr(GPtrArray) names = folder_names("%s", top), zones = g_ptr_array_new();
    POINTERS_FOR_EACH(char, name, names) {
        g_autofree char *its_type = file_text("%s/%s/type", top, name);
        if (its_type && g_str_has_prefix(name, "thermal_zone") && g_pattern_match_simple(type, its_type))
            g_ptr_array_add(zones, name);
    }
    is_of_socket &= zones->len == topology_count(search->topology, offsetof(CpuPlace, package));
    for (guint index = 0; index < zones->len; index++) {
        g_autofree char *folder = g_build_filename(top, zones->pdata[index], NULL);
        Sensor zone = { is_of_socket ? SOCKET_TEMPERATURE : OTHER_TEMPERATURE, FROM_THERMAL_ZONE,
                        zones->pdata[index],
                        .cpu = is_of_socket ? socket_cpu_at(search->topology, index) : -1, .scale = MILLI };
        if (add(search, zone, folder, "temp") && is_of_socket)
            add_critical_trip(search, zone, folder);
    }
}

void sensors_find_others(SensorSearch *search)
{
    find_energy(search);
    ARRAY_FOR_EACH(const int, cpu, search->cpus)
        find_of_cpu(search, *cpu);
    find_uncore(search);
    find_hwmon(search);
    find_zones(search, "x86_pkg_temp", true);
    find_zones(search, "cpu*", true);
    // A Kunpeng server has one for each socket. On a PC it is of the board.
    find_zones(search, "acpitz", g_strcmp0(search->machine->vendor, "0x48") == 0);
}

static void set_text(json_t *policy, const char *key, const char *folder, const char *file)
{
    g_autofree char *text = file_text("%s/%s", folder, file);
    if (text)
        json_object_set_new(policy, key, document_text(text));
}

static void set_hertz(json_t *policy, const char *key, const char *folder, const char *file)
{
    uint64_t kilohertz = number_in(folder, file);
    if (kilohertz)
        json_object_set_new(policy, key, json_real((double)kilohertz * KILO));
}

static json_t *read_policy(const Machine *machine, int cpu)
{
    g_autofree char *folder = cpu_folder(machine, cpu, "cpufreq");
    json_t *policy = json_object();
    set_text(policy, "driver", folder, "scaling_driver");
    set_text(policy, "governor", folder, "scaling_governor");
    set_text(policy, "preference", folder, "energy_performance_preference");
    set_hertz(policy, "max_hz", folder, "cpuinfo_max_freq");
    set_hertz(policy, "limit_hz", folder, "scaling_max_freq");
    // Under these drivers, the governor of the same name follows the load.
    const char *driver = document_string(policy, "driver");
    bool is_pinned = g_strcmp0(document_string(policy, "governor"), "powersave") == 0 &&
                     g_strcmp0(driver, "intel_pstate") != 0 && g_strcmp0(driver, "amd-pstate-epp") != 0 &&
                     number_in(folder, "scaling_min_freq") < number_in(folder, "scaling_max_freq");
    json_object_set_new(policy, "pinned_low", json_boolean(is_pinned));
    return policy;
}

json_t *frequency_policies(const Machine *machine, const GArray *cpus)
{
    g_autofree char *boost = file_text(CPUS_FOLDER "/cpufreq/boost", machine->root);
    g_autofree char *no_turbo = file_text(CPUS_FOLDER "/intel_pstate/no_turbo", machine->root);
    json_t *policies = json_array();
    ARRAY_FOR_EACH(const int, cpu, cpus) {
        json_t *policy = read_policy(machine, *cpu);
        json_object_set_new(policy, "cpu", json_integer(*cpu));
        if (boost || no_turbo)
            json_object_set_new(policy, "boost", json_boolean(boost ? *boost == '1' : *no_turbo == '0'));
        if (json_object_get(policy, "governor"))
            json_array_append(policies, policy);
        json_decref(policy);
    }
    return policies;
}
