#include "machine/topology.h"

#include "base/int_map.h"

#include <hwloc.h>

static const struct {
    const char *name;
    size_t offset;
} members[] = {
    { "cpu", offsetof(CpuPlace, cpu) },   { "core", offsetof(CpuPlace, core) },
    { "ccx", offsetof(CpuPlace, ccx) },   { "die", offsetof(CpuPlace, die) },
    { "node", offsetof(CpuPlace, node) }, { "package", offsetof(CpuPlace, package) },
};

static const CpuPlace unknown = { -1, -1, -1, -1, -1, -1 };

// hwloc takes these settings only from the environment, which the workload must find as it was.
static hwloc_topology_t load(const Machine *machine)
{
    char **users = environ;
    g_autofree char *root = g_strconcat("HWLOC_FSROOT=", machine->root, NULL);
    environ = (char *[]){ "HWLOC_PLUGINS_PATH=", "HWLOC_COMPONENTS=linux,stop", "HWLOC_HIDE_ERRORS=2",
                          *machine->root ? root : NULL, NULL };
    hwloc_topology_t tree = NULL;
    if (hwloc_topology_init(&tree) == 0) {
        hwloc_topology_set_all_types_filter(tree, HWLOC_TYPE_FILTER_KEEP_NONE);
        static const hwloc_obj_type_t kept[] = { HWLOC_OBJ_PACKAGE, HWLOC_OBJ_DIE, HWLOC_OBJ_L3CACHE,
                                                 HWLOC_OBJ_CORE };
        for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
            hwloc_topology_set_type_filter(tree, kept[i], HWLOC_TYPE_FILTER_KEEP_ALL);
        // Without groups, a node that is only a part of its package would be given all the package's CPUs.
        hwloc_topology_set_type_filter(tree, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
        hwloc_topology_set_flags(tree, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
        if (hwloc_topology_load(tree) != 0)
            g_clear_pointer(&tree, hwloc_topology_destroy);
    }
    environ = users;
    return tree;
}

// Nodes of memory alone may lie as near. The kernel numbers those that have CPUs first.
static hwloc_obj_t find(hwloc_topology_t tree, hwloc_obj_type_t type, int cpu)
{
    hwloc_obj_t found = NULL;
    for (hwloc_obj_t part = NULL; (part = hwloc_get_next_obj_by_type(tree, type, part));)
        if (hwloc_bitmap_isset(part->cpuset, (unsigned)cpu) && (!found || part->os_index < found->os_index))
            found = part;
    return found;
}

static int rank_of(hwloc_obj_t part, int otherwise)
{
    return part ? (int)part->logical_index : otherwise;
}

static int number_of(hwloc_obj_t part)
{
    return part && part->os_index != HWLOC_UNKNOWN_INDEX ? (int)part->os_index : rank_of(part, -1);
}

Topology *topology_read(const Machine *machine)
{
    Topology *topology = g_array_new(false, false, sizeof(CpuPlace));
    hwloc_topology_t tree = load(machine);
    ARRAY_FOR_EACH(const int, cpu, machine->cpus) {
        CpuPlace place = unknown;
        place.cpu = *cpu;
        if (tree) {
            hwloc_obj_t package = find(tree, HWLOC_OBJ_PACKAGE, *cpu);
            place.package = number_of(package);
            place.node = number_of(find(tree, HWLOC_OBJ_NUMANODE, *cpu));
            place.die = rank_of(find(tree, HWLOC_OBJ_DIE, *cpu), rank_of(package, -1));
            place.ccx = rank_of(find(tree, HWLOC_OBJ_L3CACHE, *cpu), -1);
            place.core = rank_of(find(tree, HWLOC_OBJ_CORE, *cpu), -1);
        }
        g_array_append_val(topology, place);
    }
    g_clear_pointer(&tree, hwloc_topology_destroy);
    return topology;
}

static int compare_cpus(const void *a, const void *b)
{
    return COMPARE(((const CpuPlace *)a)->cpu, ((const CpuPlace *)b)->cpu);
}

CpuPlace topology_place(const Topology *topology, int cpu)
{
    const CpuPlace *found = topology->len ? bsearch(&(CpuPlace){ cpu }, topology->data, topology->len,
                                                    sizeof *found, compare_cpus)
                                          : NULL;
    return found ? *found : unknown;
}

guint topology_count(const Topology *topology, size_t offset)
{
    g_auto(IntMap) seen = { 0 };
    ARRAY_FOR_EACH(const CpuPlace, place, topology)
        if (G_STRUCT_MEMBER(int, place, offset) >= 0)
            int_map_set(&seen, (uint64_t)G_STRUCT_MEMBER(int, place, offset), true);
    return (guint)seen.count;
}

bool idle_threads_count_cycles(const Machine *machine)
{
    if (g_strcmp0(machine->architecture, "aarch64") != 0 ||
        (machine->kernel && strverscmp(machine->kernel, "6.18") >= 0))
        return false;
    g_autoptr(Topology) topology = topology_read(machine);
    guint cores = topology_count(topology, offsetof(CpuPlace, core));
    return cores && cores < topology->len;
}

json_t *topology_to_json(const Topology *topology)
{
    json_t *json = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        json_t *column = json_array();
        ARRAY_FOR_EACH(const CpuPlace, place, topology)
            json_array_append_new(column, json_integer(G_STRUCT_MEMBER(int, place, members[i].offset)));
        json_object_set_new(json, members[i].name, column);
    }
    return json;
}

Topology *topology_from_json(const json_t *json)
{
    Topology *topology = g_array_new(false, false, sizeof(CpuPlace));
    for (size_t row = 0; row < json_array_size(json_object_get(json, "cpu")); row++) {
        CpuPlace place;
        for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
            const json_t *number = json_array_get(json_object_get(json, members[i].name), row);
            G_STRUCT_MEMBER(int, &place, members[i].offset) =
                number ? (int)CLAMP(json_integer_value(number), -1, G_MAXINT) : -1;
        }
        g_array_append_val(topology, place);
    }
    g_array_sort(topology, compare_cpus);
    return topology;
}

void topology_describe(const Machine *machine, json_t *details)
{
    g_autoptr(Topology) topology = topology_read(machine);
    json_object_set_new(details, "topology", topology_to_json(topology));
}
