// The sensors of hwmon and of thermal zones.
#include "machine/sensor_search.h"

#include "base/int_map.h"

// For the one at `index` of `count` like devices, of which each socket has as many, in order.
static int cpu_by_turn(const Topology *topology, guint index, guint count)
{
    guint sockets = topology_count(topology, offsetof(CpuPlace, package));
    return sockets && count % sockets == 0 ? socket_cpu_at(topology, index / (count / sockets)) : -1;
}

typedef struct {
    const char *driver;
    char *folder;        // that holds its sensors
    char *device;        // its name on its bus, by which like ones are in the order of their sockets
    int cpu;             // of the socket that this order gives it, or -1
    IntMap cpus_by_core; // of coretemp: each core's first CPU, plus 1
} Chip;

// Its channels go by the kernel's numbers for the cores, which have gaps.
static void find_cores(const SensorSearch *search, Chip *chip)
{
    int package = topology_place(search->topology, chip->cpu).package;
    ARRAY_FOR_EACH(const CpuPlace, place, search->topology) {
        if (package < 0 || place->package != package)
            continue;
        g_autofree char *folder = sysfs_cpu_folder(search->machine, place->cpu, "topology");
        uint64_t core_id = sysfs_number(folder, "core_id");
        if (!int_map_get(&chip->cpus_by_core, core_id))
            int_map_set(&chip->cpus_by_core, core_id, (uint64_t)place->cpu + 1);
    }
}

static void add_temperature(SensorSearch *search, const Chip *chip, const char *channel, Sensor sensor)
{
    g_autofree char *second = file_text("%s/temp2_label", chip->folder);
    // Tctl may be offset to drive the fans. Then the true temperature is there too, as Tdie.
    const char *of_socket = g_strcmp0(second, "Tdie") == 0 ? " Tdie" : " Tctl";
    int core_id = g_str_equal(chip->driver, "coretemp") ? sysfs_number_after(sensor.name, " Core ") : -1;
    sensor.quantity = OTHER_TEMPERATURE;
    if (g_str_has_suffix(sensor.name, of_socket) || strstr(sensor.name, " Package id ") ||
        strstr(sensor.name, " Physical id ") || g_str_has_suffix(sensor.name, " soc"))
        sensor.quantity = SOCKET_TEMPERATURE;
    if (core_id >= 0) {
        sensor.quantity = CORE_TEMPERATURE;
        sensor.cpu = (int)int_map_get(&chip->cpus_by_core, (uint64_t)core_id) - 1;
    }
    g_autofree char *input = g_strconcat(channel, "_input", NULL),
                    *limit = g_strconcat(channel, "_crit", NULL);
    sensor_add(search, sensor, chip->folder, input);
    if (g_str_equal(sensor.quantity, SOCKET_TEMPERATURE)) {
        sensor.quantity = SOCKET_TEMPERATURE_LIMIT;
        sensor_add(search, sensor, chip->folder, limit);
    }
}

static void add_power(SensorSearch *search, const Chip *chip, const char *file, Sensor sensor)
{
    sensor.quantity = g_str_equal(chip->driver, "amd_hsmp_hwmon") ? SOCKET_POWER : OTHER_POWER;
    g_autofree char *about = file_text("%s/power1_oem_info", chip->folder);
    int socket = sysfs_number_after(about, "Socket ");
    // ACPI's meter is the server's, but on NVIDIA's Grace, which has several for each socket.
    if (g_str_equal(chip->driver, "power_meter")) {
        sensor.quantity = socket < 0                               ? SERVER_POWER
                          : g_str_has_prefix(about, "Grace Power") ? SOCKET_POWER
                                                                   : OTHER_POWER;
        sensor.cpu = socket < 0 ? -1 : socket_cpu_at(search->topology, (guint)socket);
        sensor.name = socket < 0 ? sensor.name : about;
    }
    sensor_add(search, sensor, chip->folder, file);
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
    int_map_clear(&chip->cpus_by_core);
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
            if (g_str_equal(chip->driver, "coretemp"))
                find_cores(search, chip);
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
        if (!type || (g_str_equal(type, "critical") && sensor_add(search, zone, folder, file)))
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
        if (sensor_add(search, zone, folder, "temp") && is_of_socket)
            add_critical_trip(search, zone, folder);
    }
}

void sensors_find_chips(SensorSearch *search)
{
    find_hwmon(search);
    find_zones(search, "x86_pkg_temp", true);
    find_zones(search, "cpu*", true);
    // A Kunpeng server has one for each socket. On a PC it is of the board.
    find_zones(search, "acpitz", g_strcmp0(search->machine->vendor, "0x48") == 0);
}
