// All ranks of a job, summed up as its parts are read one after another.
//
// A program with OpenMP alone is a world of one rank. Times are on the job's clock, and texts are those of
// the report, so that equal ones have one address.
#pragma once

#include "machine/topology.h"
#include "recording/hpc_records.h"
#include "recording/parts.h"
#include "tasks/hpc_perf/spread.h"
#include "tasks/task.h"

enum { SIZE_CLASSES = 65 };

// A line of the program. Any part may be NULL or 0, and at HPC_SUMMARY all are.
typedef struct {
    const char *function, *module, *file;
    uint32_t line;
    const char *words; // as in "exchange at halo.c:88"
} Place;

// An MPI function or an OpenMP construct: at one place, or wherever it is.
typedef struct Site Site;
struct Site {
    guint index;
    const char *name;
    ActivityKind kind;
    Place place;
    const char *path; // the calls that lead to it, or NULL
    Site *anywhere;   // the sum over all places; NULL in that one
    uint64_t count, bytes;
    uint64_t small_messages; // that it sent, of under 1 KiB
    Spread time_s;
};

// A parallel region.
typedef struct {
    Place place;
    uint64_t entries;
    guint threads;
    Spread time_s;
    // These are summed over ranks, each with the mean of its threads.
    double barrier_s, lock_s, fork_s;
    double uneven_s; // by how much the busiest thread worked longer than the mean
} Region;

// What a rank's time goes to. They add up to its life.
typedef enum {
    SPENT_SERIAL, // work outside parallel regions
    SPENT_PARALLEL,
    SPENT_POINT_TO_POINT,
    SPENT_COLLECTIVE,
    SPENT_SYNCHRONISATION,
    SPENT_ONE_SIDED,
    SPENT_FILES,
    SPENT_SETUP,
    SPENT_BARRIERS,
    SPENT_LOCKS,
    SPENT_FORKS,
    SPENT_OUTSIDE, // until MPI_Init has returned, and from MPI_Finalize on
    SPENT_COUNT,
} Spent;

typedef struct {
    const Site *site; // one that is anywhere
    uint64_t count, bytes, spent_ns;
} CallSum;

typedef struct {
    uint32_t peer;
    bool is_inward; // the rank fetched it from the peer
    uint64_t messages, bytes;
} PeerSum;

typedef struct Trail Trail;

typedef struct {
    guint number;
    uint32_t pid;
    guint host_index;
    const char *host, *cpus;
    RankStage stage;
    bool ended_early;                           // its process ended between MPI_Init and MPI_Finalize
    const Site *last_call;                      // that it was in when it was last seen, or NULL
    uint64_t began_ns, from_ns, to_ns, seen_ns; // its life, and within that its run
    uint64_t peak_bytes;
    guint threads;               // of its largest team
    double threads_per_cpu;      // with those of the other ranks on its CPUs; NaN if unknown
    double threads_per_core;     // the same
    bool has_spare_cores;        // its host has a core for each thread of the job's there
    double crowded_s;            // that a CPU for each thread could save; NaN if unknown
    double spent_s[SPENT_COUNT]; // in a parallel region, the mean of its threads
    double regions_s;            // in parallel regions
    double team_work_s;          // in those, summed over threads
    double blocking_s;           // in sends and receives that block
    double other_mpi_s;          // by threads that are neither the main one nor of a team
    double cpu_wait_s;           // that its threads were seen to wait for a CPU; NaN if that was not watched
    double cpi;                  // NaN if it was not counted
    double critical_s;           // on the critical path; NaN if that is unknown
    GArray *calls;               // of CallSum
    GArray *peers;               // of PeerSum
    GArray *functions;           // see hot_functions.c
    const char *excess_place, *serial_place; // its functions that stand out, or NULL
    Trail *trail;                            // its events, at HPC_GRAPHIC
} Rank;

typedef struct {
    uint64_t messages, bytes;
} SizeSum;

typedef struct {
    Report *report;
    HpcLevel level;
    guint size;         // how many ranks there should be
    GPtrArray *ranks;   // of Rank *: those that are known, in order
    IntMap by_number;   // to Rank *
    GPtrArray *sites;   // of Site *, by index
    GPtrArray *regions; // of Region *
    GHashTable *sites_by_key, *regions_by_place;
    GHashTable *topologies;      // by host
    SizeSum sizes[SIZE_CLASSES]; // as in MessageSizeRecord
    const char *library;
    bool has_mpi, has_openmp;
    uint64_t from_ns, to_ns; // from the first rank's start to the last one's end
} World;

// One part of the recording, while it is open.
typedef struct {
    Recording *recording;
    const Part *described;
    guint host_index;
    const char *host;
    GPtrArray *ranks; // of Rank *
    // By activity. One of a process that is left out has no rank.
    Site **sites;
    Rank **owners;
    uint64_t *open_ns; // all its time, if its thread was in it when the recording was cut short; or else 0
} RankPart;

// Its level is the highest, until a part has a lower one.
World *world_new(Report *report);
void world_free(World *world);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(World, world_free)

// Adds the part's ranks with their totals, and fills in its `ranks` and what follows them. A process with no
// rank of MPI's takes `number`; with RANK_NONE, each takes the next.
bool world_add_part(World *world, RankPart *part, uint32_t number, GError **error);
void rank_part_clear(RankPart *part);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RankPart, rank_part_clear)

// Call it after the last part.
void world_finish(World *world);
// Then this tells each rank how it shares CPUs and cores.
void world_find_crowding(const World *world);

// NULL if it is missing.
static inline Rank *world_rank(const World *world, uint32_t number)
{
    return (Rank *)int_map_get(&world->by_number, number);
}

static inline uint64_t rank_part_time(const RankPart *part, uint64_t ns)
{
    return part_time_ns(part->described, ns);
}

Spent spent_on(ActivityKind kind);

static inline bool activity_is_mpi(ActivityKind kind)
{
    return kind < ACTIVITY_OMP_FORK;
}

static inline bool activity_is_collective(ActivityKind kind)
{
    return kind >= ACTIVITY_BARRIER && kind <= ACTIVITY_SOME_TO_SOME;
}

static inline bool activity_blocks_for_peer(ActivityKind kind)
{
    return kind >= ACTIVITY_SEND && kind <= ACTIVITY_EXCHANGE;
}

static inline double rank_spent_s(const Rank *rank, Spent first, Spent last)
{
    double sum = 0;
    for (Spent spent = first; spent <= last; spent++)
        sum += rank->spent_s[spent];
    return sum;
}

static inline double rank_compute_s(const Rank *rank)
{
    return rank_spent_s(rank, SPENT_SERIAL, SPENT_PARALLEL);
}

static inline double rank_mpi_s(const Rank *rank)
{
    return rank_spent_s(rank, SPENT_POINT_TO_POINT, SPENT_SETUP);
}

static inline double rank_openmp_s(const Rank *rank)
{
    return rank_spent_s(rank, SPENT_BARRIERS, SPENT_FORKS);
}

static inline double rank_outside_mpi_s(const Rank *rank)
{
    return rank_compute_s(rank) + rank_openmp_s(rank);
}

static inline double rank_run_s(const Rank *rank)
{
    return seconds_of(rank->to_ns - rank->from_ns);
}

// The longest run of a rank: the time that efficiencies and gains are shares of.
double world_run_s(const World *world);

// The mean over the ranks of a sum over them.
static inline double world_mean(const World *world, double sum)
{
    return sum / world->ranks->len;
}

// Whether --rank, if it is given, names it.
bool rank_is_chosen(const Rank *rank, const Args *args);

// `words` and the rest, for the function and line that the profile has found.
Place place_new(Report *report, const char *function, const char *module, const char *file, uint32_t line);

// As in "halo.c:88", or else the function; NULL if neither is known.
const char *place_in_brief(const Place *place, Report *report);

// As in "MPI_Recv at halo.c:88".
const char *site_words(const Site *site, Report *report);
