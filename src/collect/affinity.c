#include "collect/affinity.h"

#include <sched.h>

// The kernel's own limit is 8,192.
typedef cpu_set_t Mask[8192 / CPU_SETSIZE];

static bool set(pid_t tid, const int *cpus, guint count)
{
    Mask mask = { 0 };
    for (guint i = 0; i < count; i++)
        CPU_SET_S((size_t)cpus[i], sizeof mask, mask);
    return sched_setaffinity(tid, sizeof mask, mask) == 0;
}

bool affinity_set(pid_t tid, const GArray *cpus)
{
    return set(tid, &g_array_index(cpus, int, 0), cpus->len);
}

bool affinity_set_one(pid_t tid, int cpu)
{
    return set(tid, &cpu, 1);
}

GArray *affinity_get(pid_t tid)
{
    Mask mask = { 0 };
    GArray *cpus = g_array_new(false, false, sizeof(int));
    sched_getaffinity(tid, sizeof mask, mask);
    for (int cpu = 0; cpu < (int)sizeof mask * 8; cpu++)
        if (CPU_ISSET_S((size_t)cpu, sizeof mask, mask))
            g_array_append_val(cpus, cpu);
    return cpus;
}
