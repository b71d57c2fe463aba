#include "collect/accesses/occupants.h"

#include "base/int_map.h"

enum { STAYS_MAX = 256, CPUS_MAX = 8192 };

typedef struct {
    uint64_t since_ns;
    uint32_t pid, tid;
} Stay;

typedef struct {
    Stay stays[STAYS_MAX]; // the latest, in a circle
    uint64_t count;
} History;

struct Occupants {
    GPtrArray *histories; // of History *, by CPU
    IntMap processes;     // a thread to 1 more than its process
};

Occupants *occupants_new(void)
{
    Occupants *occupants = g_new0(Occupants, 1);
    occupants->histories = g_ptr_array_new_with_free_func(g_free);
    return occupants;
}

void occupants_free(Occupants *occupants)
{
    g_ptr_array_unref(occupants->histories);
    int_map_clear(&occupants->processes);
    g_free(occupants);
}

static void add_stay(Occupants *occupants, uint32_t cpu, Stay stay)
{
    GPtrArray *all = occupants->histories;
    g_ptr_array_set_size(all, (int)MAX(all->len, cpu + 1));
    History *history = all->pdata[cpu] = all->pdata[cpu] ? all->pdata[cpu] : g_new0(History, 1);
    if (!history->count || history->stays[(history->count - 1) % STAYS_MAX].tid != stay.tid)
        history->stays[history->count++ % STAYS_MAX] = stay;
}

void occupants_update(Occupants *occupants, const PerfRecord *record)
{
    uint32_t type = record->type;
    bool is_switch = type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE;
    bool is_running = is_switch ? !(record->misc & PERF_RECORD_MISC_SWITCH_OUT)
                                : type == PERF_RECORD_SAMPLE || type == PERF_RECORD_ITRACE_START;
    bool names_thread = is_running || is_switch || type == PERF_RECORD_COMM || type == PERF_RECORD_FORK;
    if (!names_thread || record->tid == TASK_ID_NONE)
        return;
    int_map_set(&occupants->processes, record->tid, (uint64_t)record->pid + 1);
    if (is_running && record->cpu < CPUS_MAX)
        add_stay(occupants, record->cpu, (Stay){ record->time_ns, record->pid, record->tid });
}

// NULL if its history does not reach back so far.
static const Stay *find_stay(const Occupants *occupants, uint32_t cpu, uint64_t time_ns)
{
    const History *history = cpu < occupants->histories->len ? occupants->histories->pdata[cpu] : NULL;
    for (uint64_t back = 1; history && back <= MIN(history->count, STAYS_MAX); back++) {
        const Stay *stay = &history->stays[(history->count - back) % STAYS_MAX];
        if (stay->since_ns <= time_ns)
            return stay;
    }
    return NULL;
}

bool occupants_name(Occupants *occupants, PerfRecord *sample)
{
    if (sample->tid != TASK_ID_NONE) {
        uint64_t process = int_map_get(&occupants->processes, sample->tid);
        sample->pid = process ? (uint32_t)(process - 1) : 0;
        return process || !sample->tid;
    }
    const Stay *stay = find_stay(occupants, sample->cpu, sample->time_ns);
    if (stay) {
        sample->pid = stay->pid;
        sample->tid = stay->tid;
    }
    return stay;
}
