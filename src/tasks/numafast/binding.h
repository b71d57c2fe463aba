// Finds the nodes on which a process fits with the least distance between its threads and its pages.
#pragma once

#include "machine/numa.h"

// What a node has to give.
typedef struct {
    double idle_cpus;
    double free_bytes;
} Room;

// The arrays are by node. What it has now is free again once it moves.
typedef struct {
    double cpus_wanted;
    const double *cpus_used;
    const double *bytes;
} Demand;

typedef struct {
    GArray *cpu_nodes, *memory_nodes; // of guint: indexes, the nearest first
    double distance;                  // the mean, if threads and pages spread evenly over them
    double moved_bytes;
    double moved_cpus;
} Binding;

void binding_free(Binding *binding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binding, binding_free)

// Of equally near ones, that which moves the least memory. NULL if the machine has no room.
Binding *binding_find(const Numa *numa, const Room *rooms, const Demand *demand);

// Takes the room that it will use, and gives back what it leaves.
void binding_reserve(const Binding *binding, const Numa *numa, const Demand *demand, Room *rooms);
