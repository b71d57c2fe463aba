#include "tasks/numafast/binding.h"

// CPU use is a mean, with Sonde's own in it. Memory needs some to spare.
#define CPUS_SLACK 0.5
#define MEMORY_MARGIN 1.05

typedef struct {
    const Numa *numa;
    guint centre;
} Neighbourhood;

void binding_free(Binding *binding)
{
    g_array_unref(binding->cpu_nodes);
    g_array_unref(binding->memory_nodes);
    g_free(binding);
}

static int nearer_first(const void *a, const void *b, void *context)
{
    const Neighbourhood *near = context;
    return COMPARE(numa_distance(near->numa, near->centre, *(const guint *)a),
                   numa_distance(near->numa, near->centre, *(const guint *)b));
}

static double sum_of(const double *values, guint count)
{
    double sum = 0;
    for (guint i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

static double mean_distance(const Numa *numa, const Binding *binding)
{
    double sum = 0;
    ARRAY_FOR_EACH(const guint, source, binding->cpu_nodes)
        ARRAY_FOR_EACH(const guint, target, binding->memory_nodes)
            sum += numa_distance(numa, *source, *target);
    return sum / binding->cpu_nodes->len / binding->memory_nodes->len;
}

// Takes nodes from `centre` outwards until it fits. NULL if it never does.
static Binding *grow_from(const Numa *numa, const Room *rooms, const Demand *demand, guint centre)
{
    guint count = numa->nodes->len;
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < count; i++)
        g_array_append_val(order, (guint){ (centre + i) % count });
    g_array_sort_with_data(order, nearer_first, &(Neighbourhood){ numa, centre });

    g_autoptr(Binding) binding = g_new(Binding, 1);
    *binding = (Binding){ g_array_new(false, false, sizeof(guint)), g_array_new(false, false, sizeof(guint)),
                          .moved_bytes = sum_of(demand->bytes, count),
                          .moved_cpus = sum_of(demand->cpus_used, count) };
    double lacking_cpus = demand->cpus_wanted - CPUS_SLACK,
           lacking_bytes = binding->moved_bytes * MEMORY_MARGIN;
    ARRAY_FOR_EACH(const guint, node, order) {
        if (numa_node(numa, *node)->cpus->len && (lacking_cpus > 0 || !binding->cpu_nodes->len)) {
            g_array_append_val(binding->cpu_nodes, *node);
            lacking_cpus -= rooms[*node].idle_cpus + demand->cpus_used[*node];
            binding->moved_cpus -= demand->cpus_used[*node];
        }
        if (numa_node(numa, *node)->memory_bytes && (lacking_bytes > 0 || !binding->memory_nodes->len)) {
            g_array_append_val(binding->memory_nodes, *node);
            lacking_bytes -= rooms[*node].free_bytes + demand->bytes[*node];
            binding->moved_bytes -= demand->bytes[*node];
        }
    }
    if (lacking_cpus > 0 || lacking_bytes > 0 || !binding->memory_nodes->len)
        return NULL;
    binding->distance = mean_distance(numa, binding);
    return g_steal_pointer(&binding);
}

static bool is_better(const Binding *a, const Binding *b)
{
    if (a->distance != b->distance)
        return a->distance < b->distance;
    return a->moved_bytes != b->moved_bytes ? a->moved_bytes < b->moved_bytes : a->moved_cpus < b->moved_cpus;
}

Binding *binding_find(const Numa *numa, const Room *rooms, const Demand *demand)
{
    Binding *best = NULL;
    for (guint centre = 0; centre < numa->nodes->len; centre++) {
        g_autoptr(Binding) next =
            numa_node(numa, centre)->cpus->len ? grow_from(numa, rooms, demand, centre) : NULL;
        if (next && (!best || is_better(next, best))) {
            g_clear_pointer(&best, binding_free);
            best = g_steal_pointer(&next);
        }
    }
    return best;
}

void binding_reserve(const Binding *binding, const Numa *numa, const Demand *demand, Room *rooms)
{
    guint count = numa->nodes->len;
    for (guint node = 0; node < count; node++) {
        rooms[node].idle_cpus += demand->cpus_used[node];
        rooms[node].free_bytes += demand->bytes[node];
    }
    ARRAY_FOR_EACH(const guint, node, binding->cpu_nodes)
        rooms[*node].idle_cpus -= demand->cpus_wanted / binding->cpu_nodes->len;
    ARRAY_FOR_EACH(const guint, node, binding->memory_nodes)
        rooms[*node].free_bytes -= sum_of(demand->bytes, count) / binding->memory_nodes->len;
}
