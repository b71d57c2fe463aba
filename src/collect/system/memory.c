// The memory of the machine, and of each NUMA node.
#include "collect/system/file_source.h"
#include "collect/system/host.h"
#include "collect/system/sources.h"

#define NODES "/sys/devices/system/node"

typedef struct {
    FileSource files;
    GArray *nodes; // of int, or NULL
} NodesSource;

static void poll_memory(Source *base, const Tick *tick)
{
    // clang-format off
    static const char *const keys[MEMORY_FIGURES] = {
        "MemTotal", "MemAvailable", "Cached", "Dirty", "AnonPages", "AnonHugePages", "Hugetlb", "SwapTotal", "SwapFree",
        "pgfault", "pgmajfault", "pswpin", "pswpout", "allocstall*", "compact_stall", "oom_kill", "thp_fault_alloc",
        "thp_fault_fallback", "numa_hint_faults", "numa_hint_faults_local", "numa_pages_migrated",
    };
    // clang-format on
    static const MemoryFigure in_pages[] = { MEMORY_SWAPPED_IN, MEMORY_SWAPPED_OUT, MEMORY_NUMA_MIGRATED };
    FileSource *source = (FileSource *)base;
    uint64_t values[MEMORY_FIGURES];
    kernel_keyed(file_source_need(source, "the use of memory", "/proc/meminfo"), keys, values, MEMORY_FAULTS);
    kernel_keyed(file_source_need(source, "paging", "/proc/vmstat"), keys + MEMORY_FAULTS,
                 values + MEMORY_FAULTS, MEMORY_FIGURES - MEMORY_FAULTS);
    for (size_t i = 0; i < G_N_ELEMENTS(in_pages); i++)
        values[in_pages[i]] = known_times(values[in_pages[i]], (uint64_t)getpagesize());
    subject_record(file_source_subject(source, FAMILY_MEMORY, NULL, "/proc"), tick, 0, values,
                   MEMORY_FIGURES);
}

Source *memory_source_new(const SourceParts *parts, G_GNUC_UNUSED GError **error)
{
    return file_source_new(sizeof(FileSource), parts, poll_memory);
}

static void poll_nodes(Source *base, const Tick *tick)
{
    static const char *const keys[NODE_FIGURES] = {
        "MemTotal", "MemFree",   "FilePages",    "AnonPages",  "AnonHugePages",
        "numa_hit", "numa_miss", "numa_foreign", "local_node", "other_node",
    };
    NodesSource *source = (NodesSource *)base;
    for (guint i = 0; source->nodes && i < source->nodes->len; i++) {
        char node[16];
        g_snprintf(node, sizeof node, "%d", g_array_index(source->nodes, int, i));
        uint64_t values[NODE_FIGURES];
        kernel_keyed(file_source_read(&source->files, NODES "/node%s/meminfo", node), keys, values,
                     NODE_HITS);
        kernel_keyed(file_source_read(&source->files, NODES "/node%s/numastat", node), keys + NODE_HITS,
                     values + NODE_HITS, NODE_FIGURES - NODE_HITS);
        subject_record(file_source_subject(&source->files, FAMILY_NODES, node, "sysfs"), tick, 0, values,
                       NODE_FIGURES);
    }
}

static void nodes_source_free(Source *source)
{
    g_clear_pointer(&((NodesSource *)source)->nodes, g_array_unref);
    file_source_free(source);
}

Source *nodes_source_new(const SourceParts *parts, G_GNUC_UNUSED GError **error)
{
    NodesSource *source = file_source_new(sizeof *source, parts, poll_nodes);
    source->nodes = host_nodes();
    source->files.source.destroy = nodes_source_free;
    if (!source->nodes)
        writer_note(parts->writer, "This kernel knows no NUMA nodes.");
    return &source->files.source;
}
