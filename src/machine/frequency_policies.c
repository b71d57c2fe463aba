#include "machine/sensor_search.h"

static void set_text(json_t *policy, const char *key, const char *folder, const char *file)
{
    g_autofree char *text = file_text("%s/%s", folder, file);
    if (text)
        json_object_set_new(policy, key, document_text(text));
}

static void set_hertz(json_t *policy, const char *key, const char *folder, const char *file)
{
    uint64_t kilohertz = sysfs_number(folder, file);
    if (kilohertz)
        json_object_set_new(policy, key, json_real((double)kilohertz * KILO));
}

static json_t *read_policy(const Machine *machine, int cpu)
{
    g_autofree char *folder = sysfs_cpu_folder(machine, cpu, "cpufreq");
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
                     sysfs_number(folder, "scaling_min_freq") < sysfs_number(folder, "scaling_max_freq");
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
