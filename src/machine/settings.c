#include "machine/settings.h"

#include "base/files.h"

#define CPUS "/sys/devices/system/cpu/"
#define HUGE_PAGES "/sys/kernel/mm/transparent_hugepage/"

typedef struct {
    const char *name;
    const char *path;
    const char *folder; // if set, `path` is in each folder here
    const char *needs;  // that has a file of this name
} Setting;

static const Setting settings[] = {
    { "governor", "scaling_governor", CPUS "cpufreq" },
    { "frequency_driver", "scaling_driver", CPUS "cpufreq" },
    { "energy_preference", "energy_performance_preference", CPUS "cpufreq" },
    { "boost", CPUS "cpufreq/boost" },
    { "no_turbo", CPUS "intel_pstate/no_turbo" },
    { "idle_driver", CPUS "cpuidle/current_driver" },
    { "smt", CPUS "smt/control" },
    { "isolated_cpus", CPUS "isolated" },
    { "clock_source", "/sys/devices/system/clocksource/clocksource0/current_clocksource" },
    { "transparent_huge_pages", HUGE_PAGES "enabled" },
    { "huge_page_defrag", HUGE_PAGES "defrag" },
    { "reserved_huge_pages", "/proc/sys/vm/nr_hugepages" },
    { "online_node_ids", "/sys/devices/system/node/online" },
    { "numa_balancing", "/proc/sys/kernel/numa_balancing" },
    { "zone_reclaim_mode", "/proc/sys/vm/zone_reclaim_mode" },
    { "swappiness", "/proc/sys/vm/swappiness" },
    { "dirty_ratio", "/proc/sys/vm/dirty_ratio" },
    { "io_scheduler", "queue/scheduler", "/sys/block", "device" },
    { "default_irq_mask", "/proc/irq/default_smp_affinity" },
    { "listen_backlog", "/proc/sys/net/core/somaxconn" },
    { "tcp_congestion_control", "/proc/sys/net/ipv4/tcp_congestion_control" },
};

// Of a choice such as "always [madvise] never", the one in force. NULL if there is nothing.
static char *read_value(const char *folder, const char *path)
{
    g_autofree char *text = file_text("%s%s", folder, path);
    const char *chosen = text ? strchr(text, '[') : NULL;
    if (chosen)
        return g_strndup(chosen + 1, strcspn(chosen + 1, "]"));
    return text && *text ? g_steal_pointer(&text) : NULL;
}

// The different values, with commas between them.
static char *read_values(const char *root, const Setting *setting)
{
    g_autoptr(GPtrArray) names = folder_names("%s%s", root, setting->folder);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    POINTERS_FOR_EACH(const char, name, names) {
        g_autofree char *folder = g_strdup_printf("%s%s/%s/", root, setting->folder, name);
        g_autofree char *needed = g_strconcat(folder, setting->needs, NULL);
        g_autofree char *value =
            g_file_test(needed, G_FILE_TEST_EXISTS) ? read_value(folder, setting->path) : NULL;
        if (value && !g_ptr_array_find_with_equal_func(values, value, g_str_equal, NULL))
            g_ptr_array_add(values, g_steal_pointer(&value));
    }
    g_ptr_array_add(values, NULL);
    return values->len > 1 ? g_strjoinv(", ", (char **)values->pdata) : NULL;
}

json_t *settings_read(const Machine *machine)
{
    json_t *found = json_object();
    for (const Setting *setting = settings; setting < settings + G_N_ELEMENTS(settings); setting++) {
        g_autofree char *value =
            setting->folder ? read_values(machine->root, setting) : read_value(machine->root, setting->path);
        if (value)
            json_object_set_new(found, setting->name, document_text(value));
    }
    return found;
}
