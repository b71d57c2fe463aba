#include "collect/import/accesses.h"

#include "base/parse.h"
#include "collect/perf_event.h"
#include "machine/numa.h"

bool imported_accesses_serve(const char *task)
{
    return g_strv_contains((const char *const[]){ "miss", "numafast", NULL }, task);
}

static bool is_ibs(const PerfHeader *header, guint index)
{
    const struct perf_event_attr *attribute = perf_header_attribute(header, index);
    Cursor pmus = perf_header_feature(header, FEATURE_PMUS);
    for (uint32_t count = cursor_u32(&pmus); count && !pmus.failed; count--) {
        uint32_t type = cursor_u32(&pmus);
        g_autofree char *name = perf_header_read_text(&pmus);
        if (type == attribute->type && g_strcmp0(name, "ibs_op") == 0)
            return true;
    }
    // There the kernel has IBS sample a precise event.
    return attribute->precise_ip && header->cpu_id && g_str_has_prefix(header->cpu_id, "AuthenticAMD");
}

// 0 unless it is an event of misses. Those of instructions and prefetches are none of a program's data.
static uint32_t flags_of_misses(const PerfHeader *header, guint index)
{
    // clang-format off
    static const struct {
        const char *pattern;
        uint32_t flags;
    } known[] = {
        { "*prefetch*", 0 }, { "*itlb*", 0 },
        { "*dtlb*miss*", ACCESS_TLB_MISS }, { "*dtlb_walk*", ACCESS_TLB_MISS },
        { "*node-*-misses*", ACCESS_REMOTE }, { "*remote_*", ACCESS_REMOTE },
        { "*llc-*-misses*", ACCESS_LLC_MISS }, { "*cache-misses*", ACCESS_LLC_MISS },
        { "*ll_cache_miss*", ACCESS_LLC_MISS }, { "*l3d_cache_refill*", ACCESS_LLC_MISS },
        { "*l3_miss*", ACCESS_LLC_MISS }, { "*longest_lat_cache.miss*", ACCESS_LLC_MISS },
    };
    // clang-format on
    g_autofree char *given = events_name(header, index), *name = g_ascii_strdown(given, -1);
    // Only on Intel's CPUs does the generic event mean the last level.
    bool is_intel = header->cpu_id && g_str_has_prefix(header->cpu_id, "GenuineIntel");
    if (!is_intel && strstr(name, "cache-misses"))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_pattern_match_simple(known[i].pattern, name))
            return known[i].flags;
    return 0;
}

static AccessEvent judge(const PerfHeader *header, guint index, int spe_attribute)
{
    const struct perf_event_attr *attribute = perf_header_attribute(header, index);
    uint64_t type = attribute->sample_type;
    if ((int)index == spe_attribute)
        return (AccessEvent){ .source = ACCESSES_SPE };
    if (type & (PERF_SAMPLE_RAW | PERF_SAMPLE_DATA_SRC) && is_ibs(header, index))
        return (AccessEvent){ .source = ACCESSES_IBS };
    // `perf record -d` asks any event for a source, and only Intel's events of loads and stores give one.
    uint32_t flags = flags_of_misses(header, index);
    bool is_raw = attribute->type >= PERF_TYPE_RAW && attribute->type != PERF_TYPE_BREAKPOINT;
    if (type & PERF_SAMPLE_DATA_SRC && attribute->precise_ip && is_raw && !flags)
        return (AccessEvent){ .source = ACCESSES_PEBS };
    if (flags)
        return (AccessEvent){ .source = ACCESSES_MISS_EVENTS, .implied = flags };
    Architecture architecture;
    bool decodes = type & PERF_SAMPLE_REGS_USER && events_measures_time(attribute) &&
                   events_architecture(header, &architecture) && architecture == OWN_ARCHITECTURE;
    return (AccessEvent){ .source = decodes ? ACCESSES_DECODED : ACCESSES_NONE };
}

// A bitmap of blocks for each node.
static MemoryBlocks read_blocks(Cursor bytes)
{
    enum { BITS = 64, BLOCKS_MAX = 1 << 22 };
    bool is_known_version = cursor_u64(&bytes) == 1;
    MemoryBlocks blocks = { cursor_u64(&bytes) };
    for (uint64_t count = cursor_u64(&bytes); count && is_known_version && !bytes.failed; count--) {
        uint32_t node = (uint32_t)cursor_u64(&bytes);
        cursor_u64(&bytes); // the bitmap's size, which it repeats
        for (uint64_t first = 0, size = cursor_u64(&bytes); first < size && !bytes.failed; first += BITS)
            for (uint64_t word = cursor_u64(&bytes); word && blocks.nodes.count < BLOCKS_MAX;
                 word &= word - 1)
                memory_blocks_add(&blocks, first + (uint64_t)__builtin_ctzll(word), node);
    }
    return blocks;
}

ImportedAccesses imported_accesses_choose(const char *task, const PerfHeader *header, const GArray *events,
                                          int spe_attribute)
{
    ImportedAccesses accesses = {
        .plan = { .finds_nodes = true, .finds_objects = true, .drops_hits = g_str_equal(task, "numafast") },
        .blocks = read_blocks(perf_header_feature(header, FEATURE_MEMORY_BLOCKS)),
    };
    AccessOrigin *origin = &accesses.origin;
    g_autofree AccessEvent *all = g_new(AccessEvent, events->len);
    for (guint i = 0; i < events->len; i++) {
        all[i] = judge(header, i, spe_attribute);
        all[i].event = g_array_index(events, ImportedEvent, i).event;
        const struct perf_event_attr *attribute = perf_header_attribute(header, i);
        if (!all[i].source || (origin->source && origin->source <= all[i].source))
            continue;
        *origin = (AccessOrigin){ all[i].source, .period = attribute->freq ? 0 : attribute->sample_period };
        origin->want = all[i].implied & ACCESS_TLB_MISS ? WANT_TLB_MISSES
                       : all[i].implied & ACCESS_REMOTE ? WANT_REMOTE
                                                        : WANT_LLC_MISSES;
    }
    // A second event of the same misses, or of time, would count them twice.
    uint32_t taken = 0;
    for (guint i = 0; i < events->len && origin->source; i++) {
        if (all[i].source != origin->source || all[i].implied & taken)
            continue;
        access_plan_add(&accesses.plan, all[i]);
        taken |= all[i].implied;
        if (origin->source == ACCESSES_DECODED)
            break;
    }
    return accesses;
}

void imported_accesses_clear(ImportedAccesses *accesses)
{
    int_map_clear(&accesses->blocks.nodes);
}

// The topology starts with each package's CPUs.
static int package_of(const PerfHeader *header, const char *node_cpus)
{
    g_autoptr(GArray) own = node_cpus ? parse_number_list(node_cpus) : NULL;
    Cursor bytes = perf_header_feature(header, FEATURE_CPU_TOPOLOGY);
    uint32_t count = own && own->len ? cursor_u32(&bytes) : 0;
    for (uint32_t package = 0; package < MIN(count, NUMA_NODES_MAX) && !bytes.failed; package++) {
        g_autofree char *list = perf_header_read_text(&bytes);
        g_autoptr(GArray) cpus = list ? parse_number_list(list) : NULL;
        if (cpus && number_list_contains(cpus, g_array_index(own, int, 0)))
            return (int)package;
    }
    return -1;
}

void imported_accesses_describe(const ImportedAccesses *accesses, const PerfHeader *header, json_t *details)
{
    access_origin_save(accesses->origin, details);
    json_t *nodes = json_array();
    Cursor bytes = perf_header_feature(header, FEATURE_NODES);
    for (uint32_t count = cursor_u32(&bytes); count && json_array_size(nodes) < NUMA_NODES_MAX; count--) {
        int number = (int)cursor_u32(&bytes);
        uint64_t total_kib = cursor_u64(&bytes);
        cursor_u64(&bytes); // what was free
        g_autofree char *cpus = perf_header_read_text(&bytes);
        if (bytes.failed)
            break;
        json_array_append_new(
            nodes, numa_describe_node(number, cpus, package_of(header, cpus), total_kib * KIB, NULL));
    }
    json_object_set_new(details, "numa", nodes);
}
