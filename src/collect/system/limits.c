// The target's cgroup: its limits, what it used of them, and its pressure.
#include "base/files.h"
#include "collect/system/file_source.h"
#include "collect/system/sources.h"

// Version 1 gives "no limit" as a number near 2^63.
#define MEMORY_LIMIT_MAX (UINT64_C(1) << 60)

typedef struct {
    char *folder; // or NULL
    bool is_v1;
    uint64_t limit; // or ABSENT
} Group;

typedef struct {
    FileSource files;
    Group unified, accounting, cpu, memory;
} CgroupSource;

typedef uint64_t LimitReader(const char *folder, bool is_v1);

// In millionths of a CPU.
static uint64_t read_quota(const char *folder, bool is_v1)
{
    g_autofree char *quota = file_text("%s/%s", folder, is_v1 ? "cpu.cfs_quota_us" : "cpu.max");
    g_autofree char *period = is_v1 ? file_text("%s/cpu.cfs_period_us", folder) : NULL;
    uint64_t us[2];
    kernel_numbers(quota, us, 2);
    if (is_v1)
        us[1] = kernel_number(period);
    return us[0] == ABSENT || !us[1] ? ABSENT : us[0] * 1000000 / us[1];
}

static uint64_t read_memory_limit(const char *folder, bool is_v1)
{
    g_autofree char *hard = file_text("%s/%s", folder, is_v1 ? "memory.limit_in_bytes" : "memory.max");
    g_autofree char *soft = file_text("%s/memory.high", folder);
    uint64_t limit = MIN(kernel_number(hard), kernel_number(soft));
    return limit < MEMORY_LIMIT_MAX ? limit : ABSENT;
}

// A cgroup that was named is taken to have the same path in each hierarchy, as container runtimes arrange.
static char *target_folder(const SourceParts *parts, const Hierarchy *hierarchy)
{
    if (!parts)
        return cgroup_of_process(hierarchy, getpid());
    const Scope *scope = parts->scope;
    if (parts->plan->target == TARGET_CGROUP)
        return cgroup_find(hierarchy, scope->folder + strlen(scope->hierarchy.mount), NULL);
    return parts->pids->len ? cgroup_of_process(hierarchy, g_array_index(parts->pids, int, 0)) : NULL;
}

// The target's group or, if one above it has a tighter limit, that one. With no `parts`, Sonde's own.
static Group find_group(const SourceParts *parts, const char *controller, LimitReader *read_limit)
{
    g_auto(Hierarchy) hierarchy = { 0 };
    g_autofree char *folder =
        hierarchy_find_for(&hierarchy, controller) ? target_folder(parts, &hierarchy) : NULL;
    if (!folder || cgroup_is_root(&hierarchy, folder))
        return (Group){ .limit = ABSENT };
    Group group = { g_strdup(folder), hierarchy.is_v1, ABSENT };
    for (; read_limit && strlen(folder) >= strlen(hierarchy.mount); *strrchr(folder, '/') = '\0') {
        uint64_t limit = read_limit(folder, group.is_v1);
        if (limit < group.limit) {
            g_free(group.folder);
            group = (Group){ g_strdup(folder), group.is_v1, limit };
        }
    }
    return group;
}

uint64_t cgroup_own_memory_limit(void)
{
    Group group = find_group(NULL, "memory", read_memory_limit);
    g_free(group.folder);
    return group.limit;
}

// `v1` and `v2` are the file's names in each version.
static const char *read_file(CgroupSource *source, const Group *group, const char *v1, const char *v2)
{
    return group->folder ? file_source_read(&source->files, "%s/%s", group->folder, group->is_v1 ? v1 : v2)
                         : NULL;
}

static uint64_t keyed(const char *text, const char *key)
{
    uint64_t value;
    kernel_keyed(text, &key, &value, 1);
    return value;
}

static void read_cpu(CgroupSource *source, uint64_t *values)
{
    const char *text = read_file(source, &source->accounting, "cpuacct.usage", "cpu.stat");
    values[CGROUP_CPU] =
        source->accounting.is_v1 ? kernel_number(text) : known_times(keyed(text, "usage_usec"), NS_PER_US);

    const Group *group = &source->cpu;
    text = group->limit == ABSENT ? NULL : read_file(source, group, "cpu.stat", "cpu.stat");
    values[CGROUP_QUOTA] = group->limit;
    values[CGROUP_PERIODS] = keyed(text, "nr_periods");
    values[CGROUP_THROTTLED_PERIODS] = keyed(text, "nr_throttled");
    values[CGROUP_THROTTLED] =
        group->is_v1 ? keyed(text, "throttled_time") : known_times(keyed(text, "throttled_usec"), NS_PER_US);
}

static void read_memory(CgroupSource *source, uint64_t *values)
{
    const Group *group = &source->memory;
    uint64_t used = kernel_number(read_file(source, group, "memory.usage_in_bytes", "memory.current"));
    uint64_t spare = keyed(read_file(source, group, "memory.stat", "memory.stat"),
                           group->is_v1 ? "total_inactive_file" : "inactive_file");
    values[CGROUP_MEMORY] = used == ABSENT || spare == ABSENT ? ABSENT : used - MIN(used, spare);
    values[CGROUP_MEMORY_LIMIT] = group->limit;
    values[CGROUP_OOM_KILLS] =
        keyed(read_file(source, group, "memory.oom_control", "memory.events"), "oom_kill");
}

static void poll_cgroup(Source *base, const Tick *tick)
{
    CgroupSource *source = (CgroupSource *)base;
    uint64_t values[CGROUP_FIGURES];
    read_cpu(source, values);
    read_memory(source, values);
    subject_record(file_source_subject(&source->files, FAMILY_CGROUP, NULL, "cgroup"), tick, 0, values,
                   CGROUP_FIGURES);
    if (source->unified.folder)
        file_source_record_stalls(&source->files, tick, FAMILY_CGROUP_STALLS, source->unified.folder,
                                  ".pressure");
}

static void cgroup_source_free(Source *base)
{
    CgroupSource *source = (CgroupSource *)base;
    g_free(source->unified.folder);
    g_free(source->accounting.folder);
    g_free(source->cpu.folder);
    g_free(source->memory.folder);
    file_source_free(base);
}

Source *cgroup_source_new(const SourceParts *parts, G_GNUC_UNUSED GError **error)
{
    CgroupSource *source = file_source_new(sizeof *source, parts, poll_cgroup);
    source->files.source.destroy = cgroup_source_free;
    source->unified = find_group(parts, NULL, NULL);
    source->cpu = find_group(parts, "cpu", read_quota);
    source->memory = find_group(parts, "memory", read_memory_limit);
    bool is_named = parts->plan->target == TARGET_CGROUP;
    if (is_named)
        source->accounting = find_group(parts, source->unified.folder ? NULL : "cpuacct", NULL);
    // A group that holds more than the target matters only for its limit.
    if (!is_named && source->memory.limit == ABSENT)
        g_clear_pointer(&source->memory.folder, g_free);
    return &source->files.source;
}
