#include "machine/numa.h"

#include "base/files.h"
#include "base/parse.h"

#include <stdlib.h>

#define NODES_FOLDER "%s/sys/devices/system/node"

// Where nothing tells, as is usual within a socket and between two.
enum { ASSUMED_DIE_DISTANCE = 12, ASSUMED_SOCKET_DISTANCE = 32, DISTANCE_MAX = 255 };

json_t *numa_describe_node(int number, const char *cpus, int package, uint64_t memory_bytes,
                           json_t *distances)
{
    return json_pack("{si so si sI so*}", "node", number, "cpus", document_text(cpus), "package", package,
                     "memory_bytes", (json_int_t)memory_bytes, "distances", distances);
}

static int compare_node_names(const void *a, const void *b)
{
    return COMPARE(strtol(*(char *const *)a + strlen("node"), NULL, 10),
                   strtol(*(char *const *)b + strlen("node"), NULL, 10));
}

static json_t *read_distances(const Machine *machine, const char *name)
{
    g_autofree char *text = file_text(NODES_FOLDER "/%s/distance", machine->root, name);
    json_t *distances = json_array();
    for (char *at = text; at && g_ascii_isdigit(*(at += strspn(at, " ")));)
        json_array_append_new(distances, json_integer(strtol(at, &at, 10)));
    return distances;
}

static json_t *describe_node(const Machine *machine, const char *name, int number)
{
    g_autoptr(GArray) cpus = g_array_new(false, false, sizeof(int));
    g_autofree char *listed = file_text(NODES_FOLDER "/%s/cpulist", machine->root, name);
    g_autoptr(GArray) all = listed ? parse_number_list(listed) : NULL;
    ARRAY_FOR_EACH(const int, cpu, machine->cpus)
        if (all && number_list_contains(all, *cpu))
            g_array_append_val(cpus, *cpu);
    g_autofree char *package = cpus->len
                                   ? file_text("%s/sys/devices/system/cpu/cpu%d/topology/physical_package_id",
                                               machine->root, g_array_index(cpus, int, 0))
                                   : NULL;
    g_autofree char *memory = file_text(NODES_FOLDER "/%s/meminfo", machine->root, name);
    const char *total = memory ? strstr(memory, "MemTotal:") : NULL;
    g_autofree char *online = number_list_to_text(cpus);
    return numa_describe_node(number, online, package ? (int)strtol(package, NULL, 10) : -1,
                              total ? strtoull(total + strlen("MemTotal:"), NULL, 10) * KIB : 0,
                              read_distances(machine, name));
}

json_t *numa_describe(const Machine *machine)
{
    g_autoptr(GPtrArray) names = folder_names(NODES_FOLDER, machine->root);
    uint64_t number;
    for (guint i = names->len; i-- > 0;)
        if (!g_str_has_prefix(names->pdata[i], "node") ||
            !parse_integer((char *)names->pdata[i] + strlen("node"), &number))
            g_ptr_array_remove_index(names, i);
    g_ptr_array_sort(names, compare_node_names);
    json_t *nodes = json_array();
    POINTERS_FOR_EACH(const char, name, names)
        json_array_append_new(nodes,
                              describe_node(machine, name, (int)strtol(name + strlen("node"), NULL, 10)));

    // A kernel built without NUMA shows none.
    g_autofree char *cpus = number_list_to_text(machine->cpus);
    if (!names->len)
        json_array_append_new(nodes,
                              numa_describe_node(0, cpus, -1, 0, json_pack("[i]", NUMA_LOCAL_DISTANCE)));
    return nodes;
}

static int integer_within(const json_t *value, int least, int most)
{
    return (int)CLAMP(json_integer_value(value), least, most);
}

static void add_node(Numa *numa, const json_t *json)
{
    const char *cpus = document_string(json, "cpus");
    NumaNode node = {
        .number = integer_within(json_object_get(json, "node"), 0, G_MAXINT),
        .package = integer_within(json_object_get(json, "package"), -1, G_MAXINT),
        .cpus = cpus ? parse_number_list(cpus) : NULL,
        .memory_bytes = (uint64_t)json_integer_value(json_object_get(json, "memory_bytes")),
    };
    node.cpus = node.cpus ? node.cpus : g_array_new(false, false, sizeof(int));
    g_array_append_val(numa->nodes, node);
    int_map_set(&numa->by_number, (uint64_t)node.number, numa->nodes->len);
    ARRAY_FOR_EACH(const int, cpu, node.cpus)
        int_map_set(&numa->by_cpu, (uint64_t)*cpu, numa->nodes->len);
}

static void fill_distances(Numa *numa, const json_t *json)
{
    guint count = numa->nodes->len;
    numa->distances = g_new0(int, count *count + 1);
    for (guint from = 0; from < count; from++)
        numa->distances_are_assumed |=
            json_array_size(json_object_get(json_array_get(json, from), "distances")) != count;
    for (guint from = 0; from < count; from++) {
        const json_t *row = json_object_get(json_array_get(json, from), "distances");
        for (guint to = 0; to < count; to++) {
            int package = numa_node(numa, from)->package;
            int assumed = from == to                                                ? NUMA_LOCAL_DISTANCE
                          : package >= 0 && package == numa_node(numa, to)->package ? ASSUMED_DIE_DISTANCE
                                                                                    : ASSUMED_SOCKET_DISTANCE;
            numa->distances[from * count + to] =
                numa->distances_are_assumed ? assumed
                                            : integer_within(json_array_get(row, to), 1, DISTANCE_MAX);
        }
    }
}

static void place_nodes_without_cpus(Numa *numa)
{
    for (guint bare = 0; bare < numa->nodes->len && !numa->distances_are_assumed; bare++) {
        NumaNode *node = &g_array_index(numa->nodes, NumaNode, bare);
        int least = G_MAXINT;
        for (guint other = 0; other < numa->nodes->len && !node->cpus->len; other++) {
            if (numa_node(numa, other)->cpus->len && numa_distance(numa, other, bare) < least) {
                least = numa_distance(numa, other, bare);
                node->package = numa_node(numa, other)->package;
            }
        }
    }
}

Numa *numa_from_json(const json_t *json)
{
    Numa *numa = g_new0(Numa, 1);
    numa->nodes = g_array_new(false, false, sizeof(NumaNode));
    for (size_t i = 0; i < MIN(json_array_size(json), NUMA_NODES_MAX); i++)
        add_node(numa, json_array_get(json, i));
    fill_distances(numa, json);
    place_nodes_without_cpus(numa);
    return numa;
}

void numa_free(Numa *numa)
{
    ARRAY_FOR_EACH(const NumaNode, node, numa->nodes)
        g_array_unref(node->cpus);
    g_array_unref(numa->nodes);
    g_free(numa->distances);
    int_map_clear(&numa->by_cpu);
    int_map_clear(&numa->by_number);
    g_free(numa);
}
