// SPDX-License-Identifier: GPL-2.0-only
// Devices are plugged, and dials set, by lines written to /proc/lab. A device reads all that it tells from
// dials.
//
// Nothing is freed: the perf core keeps pointers to a PMU that is gone, and a guest lives for minutes.
#pragma once

#include <linux/module.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

// Two numbers under a name. Each reader says what they mean.
struct dial {
    struct hlist_node link;
    u64 first, second;
    u64 set_ns; // 0 while it is not set
    char name[];
};

void dial_set(const char *name, u64 first, u64 second);
void dials_forget(void);
// NULL if it is not set.
__printf(1, 2) const struct dial *dial_find(const char *format, ...);
// The first number, grown by the second for each second since they were set; 0 if they are not.
__printf(1, 2) u64 dial_read(const char *format, ...);

struct lab_device {
    struct list_head link;
    const struct lab_kind *kind;
    const char *name;
    const char *argument;
    const struct attribute_group **files; // ends with NULL
    void *own;
};

struct lab_kind {
    const char *name;
    int (*plug)(struct lab_device *device);
    void (*unplug)(struct lab_device *device);
};

extern const struct lab_kind pmu_kind, hwmon_kind, thermal_kind, cpufreq_kind, powercap_kind, hsmp_kind,
    spe_kind;

struct lab_load {
    u64 instruction, address, physical;
    u16 cycles;
    bool is_other_node, is_other_socket;
};

struct lab_ibs {
    u32 caps;
    u64 registers[9];
} __packed;

struct perf_sample_data;

// False unless the interrupted program has marked one.
bool lab_find_load(struct pt_regs *registers, struct lab_load *load);
// `load` may be NULL.
void lab_describe_as_ibs(const struct lab_load *load, struct lab_ibs *ibs);
void lab_describe_as_pebs(const struct lab_load *load, struct perf_sample_data *data);

// NULL if it is not plugged.
struct lab_device *lab_find_device(const char *name);

// Memory that is never freed, or refused.
static inline void *lab_alloc(size_t size)
{
    return kzalloc(size, GFP_KERNEL | __GFP_NOFAIL);
}

static inline char *lab_copy(const char *text)
{
    return strcpy(lab_alloc(strlen(text) + 1), text);
}
