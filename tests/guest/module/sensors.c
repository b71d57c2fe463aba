// SPDX-License-Identifier: GPL-2.0-only
// Sensors, each registered with the kernel's own core for its kind.
#include "lab.h"

#include <linux/cpufreq.h>
#include <linux/hwmon.h>
#include <linux/platform_device.h>
#include <linux/powercap.h>
#include <linux/thermal.h>

// The chip that the argument names, on a device of its own. Its files are those that it was plugged with.
static int hwmon_plug(struct lab_device *device)
{
    struct platform_device *parent =
        platform_device_register_simple(device->name, PLATFORM_DEVID_NONE, NULL, 0);
    if (IS_ERR(parent))
        return PTR_ERR(parent);
    device->own = hwmon_device_register_with_groups(&parent->dev, device->argument, NULL, device->files);
    return PTR_ERR_OR_ZERO(device->own);
}

static void hwmon_unplug(struct lab_device *device)
{
    struct device *chip = device->own, *parent = chip->parent;
    hwmon_device_unregister(chip);
    platform_device_unregister(to_platform_device(parent));
}

const struct lab_kind hwmon_kind = { "hwmon", hwmon_plug, hwmon_unplug };

static int thermal_read(struct thermal_zone_device *zone, int *millidegrees)
{
    *millidegrees = dial_read("%s:temp", ((struct lab_device *)zone->devdata)->name);
    return 0;
}

// A zone whose type is the argument. Its dial is NAME:temp.
static int thermal_plug(struct lab_device *device)
{
    static struct thermal_zone_device_ops operations = { .get_temp = thermal_read };
    device->own = thermal_zone_device_register(device->argument, 0, 0, device, &operations, NULL, 0, 0);
    return PTR_ERR_OR_ZERO(device->own) ?: thermal_zone_device_enable(device->own);
}

static void thermal_unplug(struct lab_device *device)
{
    thermal_zone_device_unregister(device->own);
}

const struct lab_kind thermal_kind = { "thermal", thermal_plug, thermal_unplug };

static int cpufreq_init(struct cpufreq_policy *policy)
{
    policy->min = policy->cpuinfo.min_freq = dial_read("cpufreq:least");
    policy->max = policy->cpuinfo.max_freq = dial_read("cpufreq:most");
    policy->policy = CPUFREQ_POLICY_PERFORMANCE;
    return 0;
}

static int cpufreq_verify(struct cpufreq_policy_data *policy)
{
    cpufreq_verify_within_cpu_limits(policy);
    return 0;
}

static int cpufreq_accept(struct cpufreq_policy *policy)
{
    return 0;
}

static unsigned cpufreq_read(unsigned cpu)
{
    return dial_read("cpufreq:%u", cpu);
}

// A driver that the argument names, with the governors `performance` and `powersave`. Its dials, in kHz, are
// cpufreq:least, cpufreq:most and cpufreq:CPU.
static int cpufreq_plug(struct lab_device *device)
{
    struct cpufreq_driver *driver = device->own = lab_alloc(sizeof *driver);
    *driver = (struct cpufreq_driver){
        .init = cpufreq_init, .verify = cpufreq_verify, .setpolicy = cpufreq_accept, .get = cpufreq_read
    };
    strscpy(driver->name, device->argument, sizeof driver->name);
    return cpufreq_register_driver(driver);
}

static void cpufreq_unplug(struct lab_device *device)
{
    cpufreq_unregister_driver(device->own);
}

const struct lab_kind cpufreq_kind = { "cpufreq", cpufreq_plug, cpufreq_unplug };

#ifdef CONFIG_POWERCAP
struct lab_zone {
    struct powercap_zone zone;
    const char *name;
};

static u64 zone_dial(struct powercap_zone *zone, const char *dial)
{
    return dial_read("%s:%s", container_of(zone, struct lab_zone, zone)->name, dial);
}

static int zone_range(struct powercap_zone *zone, u64 *microjoules)
{
    *microjoules = zone_dial(zone, "range");
    return 0;
}

static int zone_energy(struct powercap_zone *zone, u64 *microjoules)
{
    *microjoules = zone_dial(zone, "energy") % (zone_dial(zone, "range") + 1);
    return 0;
}

static int zone_limit(struct powercap_zone *zone, int constraint, u64 *microwatts)
{
    *microwatts = zone_dial(zone, "limit");
    return 0;
}

static int zone_window(struct powercap_zone *zone, int constraint, u64 *microseconds)
{
    *microseconds = USEC_PER_SEC;
    return 0;
}

static int zone_refuse(struct powercap_zone *zone, int constraint, u64 value)
{
    return -EACCES;
}

static const char *zone_constraint(struct powercap_zone *zone, int constraint)
{
    return "long_term";
}

// Without it the core would free the zone.
static int zone_keep(struct powercap_zone *zone)
{
    return 0;
}

static struct powercap_control_type *rapl;

// A zone of intel-rapl, named as the last part of NAME, inside the zone that the argument names, if any. Its
// dials are NAME:energy, NAME:range and NAME:limit, in microjoules and microwatts.
static int powercap_plug(struct lab_device *device)
{
    static const struct powercap_zone_ops operations = { .get_energy_uj = zone_energy,
                                                         .get_max_energy_range_uj = zone_range,
                                                         .release = zone_keep };
    static const struct powercap_zone_constraint_ops constraint = {
        .get_power_limit_uw = zone_limit,
        .set_power_limit_uw = zone_refuse,
        .get_time_window_us = zone_window,
        .set_time_window_us = zone_refuse,
        .get_name = zone_constraint,
    };
    rapl = rapl ?: powercap_register_control_type(NULL, "intel-rapl", NULL);
    if (IS_ERR(rapl))
        return PTR_ERR(rapl);
    const struct lab_device *parent = lab_find_device(device->argument);
    struct lab_zone *zone = lab_alloc(sizeof *zone);
    zone->name = device->name;
    device->own = powercap_register_zone(&zone->zone, rapl, kbasename(device->name),
                                         parent ? parent->own : NULL, &operations, 1, &constraint);
    return PTR_ERR_OR_ZERO(device->own);
}

static void powercap_unplug(struct lab_device *device)
{
    powercap_unregister_zone(rapl, device->own);
}

const struct lab_kind powercap_kind = { "powercap", powercap_plug, powercap_unplug };
#endif
