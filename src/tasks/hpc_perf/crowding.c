// Ranks and threads that share CPUs or cores. Each rank's threads are taken to spread evenly over its CPUs.
#include "base/parse.h"
#include "tasks/hpc_perf/world.h"

// Loads are in fixed point, by host and CPU or core.
enum { ONE_THREAD = 1 << 20 };

typedef struct {
    IntMap teams, mains, cores;
    IntMap hosts; // by host: the threads of all its ranks
} Loads;

static uint64_t cpu_key(const Rank *rank, int cpu)
{
    return int_map_pair(rank->host_index, (uint32_t)cpu);
}

static const Topology *topology_of(const World *world, const Rank *rank)
{
    return g_hash_table_lookup(world->topologies, rank->host);
}

static int core_of(const World *world, const Rank *rank, int cpu)
{
    const Topology *topology = topology_of(world, rank);
    return topology ? topology_place(topology, cpu).core : -1;
}

static void add_load(const World *world, const Rank *rank, const GArray *cpus, Loads *loads)
{
    // The ranks of MPI run at once, but a script's OpenMP programs may follow one another.
    double presence = world->has_mpi || world->ranks->len == 1
                          ? 1
                          : fmin(rank_run_s(rank) / seconds_of(world->to_ns - world->from_ns), 1);
    uint64_t each = (uint64_t)(presence * ONE_THREAD / cpus->len);
    int_map_add(&loads->hosts, rank->host_index, rank->threads);
    ARRAY_FOR_EACH(const int, cpu, cpus) {
        int_map_add(&loads->teams, cpu_key(rank, *cpu), each * rank->threads);
        int_map_add(&loads->mains, cpu_key(rank, *cpu), each);
        int_map_add(&loads->cores, cpu_key(rank, core_of(world, rank, *cpu)), each * rank->threads);
    }
}

static double mean_load(uint64_t sum, const GArray *cpus)
{
    return round(100.0 * (double)sum / ONE_THREAD / cpus->len) / 100;
}

static double lost_share(double load)
{
    return load > 1 ? 1 - 1 / load : 0;
}

static void judge(const World *world, Rank *rank, const GArray *cpus, const Loads *loads)
{
    uint64_t teams = 0, mains = 0, cores = 0;
    bool knows_cores = true;
    ARRAY_FOR_EACH(const int, cpu, cpus) {
        int core = core_of(world, rank, *cpu);
        knows_cores &= core >= 0;
        teams += int_map_get(&loads->teams, cpu_key(rank, *cpu));
        mains += int_map_get(&loads->mains, cpu_key(rank, *cpu));
        cores += int_map_get(&loads->cores, cpu_key(rank, core));
    }
    rank->threads_per_cpu = mean_load(teams, cpus);
    rank->crowded_s = rank->regions_s * lost_share(rank->threads_per_cpu) +
                      (rank_run_s(rank) - rank->regions_s) * lost_share(mean_load(mains, cpus));
    if (!knows_cores)
        return;
    rank->threads_per_core = mean_load(cores, cpus);
    rank->has_spare_cores = int_map_get(&loads->hosts, rank->host_index) <=
                            topology_count(topology_of(world, rank), offsetof(CpuPlace, core));
}

void world_find_crowding(const World *world)
{
    Loads loads = { 0 };
    g_autoptr(GHashTable) lists = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    POINTERS_FOR_EACH(const Rank, rank, world->ranks) {
        GArray *cpus = g_hash_table_lookup(lists, rank->cpus);
        if (!cpus && rank->cpus && (cpus = parse_number_list(rank->cpus)))
            g_hash_table_insert(lists, (void *)rank->cpus, cpus);
        if (cpus && cpus->len)
            add_load(world, rank, cpus, &loads);
    }
    POINTERS_FOR_EACH(Rank, rank, world->ranks) {
        const GArray *cpus = g_hash_table_lookup(lists, rank->cpus);
        if (cpus && cpus->len)
            judge(world, rank, cpus, &loads);
    }
    int_map_clear(&loads.teams);
    int_map_clear(&loads.mains);
    int_map_clear(&loads.cores);
    int_map_clear(&loads.hosts);
}
