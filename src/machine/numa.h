// A machine's NUMA nodes. Their numbers may have gaps, and a node may lack CPUs or memory.
#pragma once

#include "base/int_map.h"
#include "machine/machine.h"

enum { NUMA_NODES_MAX = 1024, NUMA_LOCAL_DISTANCE = 10 };

typedef struct {
    int number;
    int package;  // of its CPUs, or of the nearest node that has some; -1 if unknown
    GArray *cpus; // of int
    uint64_t memory_bytes;
} NumaNode;

// Nodes go by their index in `nodes`.
typedef struct {
    GArray *nodes;  // of NumaNode
    int *distances; // row by row
    bool distances_are_assumed;
    IntMap by_cpu, by_number; // to 1 more than an index
} Numa;

// For a plan's details, under "numa": an array of what numa_describe_node() makes.
json_t *numa_describe(const Machine *machine);
// `cpus` is a list as in "0-3,8". It takes `distances`, to the nodes in their order, which may be NULL.
json_t *numa_describe_node(int number, const char *cpus, int package, uint64_t memory_bytes,
                           json_t *distances);

// What is missing or damaged has no nodes.
Numa *numa_from_json(const json_t *json);
void numa_free(Numa *numa);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Numa, numa_free)

static inline const NumaNode *numa_node(const Numa *numa, guint index)
{
    return &g_array_index(numa->nodes, NumaNode, index);
}

static inline int numa_distance(const Numa *numa, guint from, guint to)
{
    return numa->distances[from * numa->nodes->len + to];
}

// These give an index, or -1.
static inline int numa_of_cpu(const Numa *numa, uint32_t cpu)
{
    return (int)int_map_get(&numa->by_cpu, cpu) - 1;
}

static inline int numa_numbered(const Numa *numa, uint32_t number)
{
    return (int)int_map_get(&numa->by_number, number) - 1;
}
