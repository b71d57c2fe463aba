#include "collect/roofs/measure.h"

#include "base/files.h"
#include "base/parse.h"
#include "collect/roofs/team.h"
#include "collect/system/cpu_times.h"
#include "collect/system/host.h"

#include <math.h>
#include <sched.h>
#include <sys/auxv.h>

// A shared host is slow for a while and then fast again, so a roof's best kernel is tried at several times.
enum { RETRIES = 2 };
// How many times the last cache's size is swept for DRAM. A cache that resists streams keeps its own size.
enum { DRAM_MULTIPLE = 8, DRAM_MULTIPLE_LEAST = 3 };
// Some firmware leaves out the last level.
#define LAST_CACHE_BYTES_LEAST (8 * MIB)
#define LAST_CACHE_BYTES_GUESS (64 * MIB)
#define WORTHWHILE_GAIN 1.2

// The widest set that the CPU has, and the next if that may be as fast.
typedef struct {
    const Kernels *wide, *narrow;
} Sets;

static Sets sets_of_cpu(void)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f"))
        return (Sets){ &kernels_avx512, &kernels_avx2 };
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return (Sets){ &kernels_avx2 };
    return __builtin_cpu_supports("avx") ? (Sets){ &kernels_avx, &kernels_sse2 } : (Sets){ &kernels_sse2 };
#else
    return getauxval(AT_HWCAP) & HWCAP_SVE ? (Sets){ &kernels_sve, &kernels_neon } : (Sets){ &kernels_neon };
#endif
}

// A level is swept with well over what the levels inside it hold, and well under its own share. Other
// machines may be using most of a virtual one's L3.
static Seat seat_of(const Machine *machine, int cpu, const GArray *team, uint64_t spare)
{
    Caches caches = caches_read(machine, cpu, team);
    Seat seat = { cpu };
    uint64_t inner = 0;
    bool knows_last = false;
    for (int level = 0; level < CACHE_LEVELS && caches.levels[level].bytes; level++) {
        const Cache *cache = &caches.levels[level];
        uint64_t share = cache->bytes / cache->sharers;
        uint64_t bytes = level == 0   ? share * 2 / 3
                         : level == 1 ? share / 2
                                      : MIN(4 * inner, inner + share / 2);
        seat.bytes[level] = 2 * bytes >= 3 * inner ? bytes : 0;
        inner += share;
        knows_last = cache->bytes >= LAST_CACHE_BYTES_LEAST;
    }
    inner += knows_last ? 0 : LAST_CACHE_BYTES_GUESS / team->len;
    if (spare >= DRAM_MULTIPLE_LEAST * inner)
        seat.bytes[LEVEL_DRAM] = MIN(spare, DRAM_MULTIPLE * inner);
    for (int level = 0; level < MEMORY_LEVELS; level++)
        seat.bytes[level] -= seat.bytes[level] % SWEEP_STEP_BYTES;
    return seat;
}

// The search for one team's roofs.
typedef struct {
    Team *team;
    Seat least; // no member has fewer bytes for a level
    Roof *roofs;
    Trial best[ROOF_COUNT];
} Search;

static double try_for(Search *search, RoofKind kind, const char *instructions, Trial trial)
{
    if (trial.sweep ? !search->least.bytes[trial.level] : !trial.arithmetic)
        return NAN;
    Roof found = { team_run(search->team, trial), trial.sweep ? search->least.bytes[trial.level] : 0 };
    g_strlcpy(found.instructions, instructions, sizeof found.instructions);
    if (!(search->roofs[kind].per_s >= found.per_s)) {
        search->roofs[kind] = found;
        search->best[kind] = trial;
    }
    return found.per_s;
}

// Returns the set's peak.
static double try_set(Search *search, const Kernels *set)
{
    double peak = NAN;
    for (int is_single = 0; is_single < 2; is_single++) {
        RoofKind top = is_single ? ROOF_FP32 : ROOF_FP64;
        peak = fmax(peak, try_for(search, top + 1, set->name, (Trial){ set->apart[is_single] }));
        peak = fmax(peak, try_for(search, top, set->name, (Trial){ set->fused[is_single] }));
    }
    for (int level = 0; level < MEMORY_LEVELS; level++) {
        try_for(search, roof_of_level(level), set->name, (Trial){ NULL, set->read, level });
        try_for(search, roof_of_level(level) + 1, set->name, (Trial){ NULL, set->add, level });
        try_for(search, roof_of_level(level) + 1, set->name, (Trial){ NULL, set->update, level });
    }
    return peak;
}

static void raise_to(Roof *roof, const Roof *special_case)
{
    if (!(roof->per_s >= special_case->per_s))
        *roof = *special_case;
}

// Returns the vector width past which little is gained.
static guint search_roofs(Search *search)
{
    Sets sets = sets_of_cpu();
    try_for(search, ROOF_FP64_SCALAR, kernels_scalar.name, (Trial){ kernels_scalar.apart[0] });
    try_for(search, ROOF_FP32_SCALAR, kernels_scalar.name, (Trial){ kernels_scalar.apart[1] });
    double narrow_peak = sets.narrow ? try_set(search, sets.narrow) : NAN;
    try_set(search, sets.wide);

    Roof *roofs = search->roofs;
    for (int retry = 0; retry < RETRIES; retry++)
        for (RoofKind kind = 0; kind < ROOF_COUNT; kind++)
            try_for(search, kind, roofs[kind].instructions, search->best[kind]);
    raise_to(&roofs[ROOF_FP64], &roofs[ROOF_FP64_VECTOR]);
    raise_to(&roofs[ROOF_FP32], &roofs[ROOF_FP32_VECTOR]);
    for (int level = 0; level < MEMORY_LEVELS; level++)
        raise_to(&roofs[roof_of_level(level) + 1], &roofs[roof_of_level(level)]);
    return (WORTHWHILE_GAIN * narrow_peak > roofs[ROOF_FP32].per_s ? sets.narrow : sets.wide)->vector_bytes();
}

static bool measure_team(const Machine *machine, const GArray *cpus, Roof *found, Roofs *roofs,
                         GError **error)
{
    uint64_t spare = host_spare_bytes() / cpus->len;
    g_autofree Seat *seats = g_new(Seat, cpus->len);
    Search search = { .roofs = found };
    for (guint i = 0; i < cpus->len; i++) {
        seats[i] = seat_of(machine, g_array_index(cpus, int, i), cpus, spare);
        for (int level = 0; level < MEMORY_LEVELS; level++)
            search.least.bytes[level] = MIN(seats[i].bytes[level], i ? search.least.bytes[level] : SIZE_MAX);
    }
    g_autoptr(Team) team = search.team = team_new(seats, cpus->len, error);
    if (!team)
        return false;
    guint vector_bytes = search_roofs(&search);
    roofs->vector_bytes = roofs->vector_bytes ? MIN(roofs->vector_bytes, vector_bytes) : vector_bytes;
    roofs->other_load = MAX(roofs->other_load, team_lost_share(team));
    return true;
}

// The time that all CPUs have spent on anything but Sonde, from an arbitrary start. Load on a CPU that is not
// measured still takes bandwidth, cache and power.
static double others_seconds(void)
{
    g_autoptr(GArray) times = cpu_times_read();
    uint64_t busy_ns = 0;
    ARRAY_FOR_EACH(const CpuTimes, cpu, times)
        busy_ns += cpu->ns[CPU_USER] + cpu->ns[CPU_SYSTEM] + cpu->ns[CPU_INTERRUPTS] + cpu->ns[CPU_STOLEN];
    return seconds_of(busy_ns) - (double)clock() / CLOCKS_PER_SEC;
}

// Of cores that differ, the fastest; and otherwise the one that the scheduler has found free.
static int choose_lone_cpu(const GArray *cpus)
{
    int chosen = -1, current = sched_getcpu();
    uint64_t best = 0;
    ARRAY_FOR_EACH(const int, cpu, cpus) {
        g_autofree char *text = file_text("/sys/devices/system/cpu/cpu%d/cpufreq/cpuinfo_max_freq", *cpu);
        uint64_t khz = text ? g_ascii_strtoull(text, NULL, 10) : 0;
        if (chosen < 0 || khz > best || (khz == best && *cpu == current)) {
            chosen = *cpu;
            best = khz;
        }
    }
    return chosen;
}

// Noise only ever lowers a roof. No thread does better for having company, nor do all do worse than one.
static void reconcile(Roofs *roofs)
{
    for (RoofKind kind = 0; kind < ROOF_COUNT; kind++) {
        double *one = &roofs->one[kind].per_s, *all = &roofs->all[kind].per_s;
        if (*one < *all / roofs->threads)
            *one = *all / roofs->threads;
        else if (*all < *one)
            *all = *one;
    }
}

bool roofs_measure(const Machine *machine, const GArray *cpus, Roofs *roofs, GError **error)
{
    *roofs = roofs_none();
    roofs->threads = cpus->len;
    roofs->has_fma = sets_of_cpu().wide->fused[0];
    g_autoptr(GArray) lone = g_array_new(false, false, sizeof(int));
    int cpu = choose_lone_cpu(cpus);
    g_array_append_val(lone, cpu);
    Caches caches = caches_read(machine, cpu, lone);
    for (int level = 0; level < CACHE_LEVELS; level++)
        roofs->cache_bytes[level] = caches.levels[level].bytes;

    uint64_t start_ns = monotonic_ns();
    double others_before_s = others_seconds();
    if (!measure_team(machine, lone, roofs->one, roofs, error) ||
        (cpus->len > 1 && !measure_team(machine, cpus, roofs->all, roofs, error)))
        return false;
    if (cpus->len == 1)
        memcpy(roofs->all, roofs->one, sizeof roofs->all);
    reconcile(roofs);
    double others_share =
        (others_seconds() - others_before_s) / seconds_of(monotonic_ns() - start_ns) / machine->cpus->len;
    roofs->other_load = MAX(roofs->other_load, others_share);
    roofs->measured_s = g_get_real_time() / G_USEC_PER_SEC;
    return true;
}
