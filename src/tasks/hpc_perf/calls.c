// MPI's calls: by function, by rank and by site.
#include "tasks/hpc_perf/tables.h"

// About as much passes in the time of a message's latency: a microsecond, at 8 GB/s.
#define BYTES_PER_LATENCY 8192.0

// What any one call could gain is bounded by the rank that has least to gain, as the others would wait for
// it.
typedef struct {
    double overlap_s;       // by blocking sends and receives going on during work
    double small_message_s; // for each small message that need not be sent
} Gains;

static Gains gains_of(const World *world)
{
    double overlap_s = INFINITY, point_to_point_s = INFINITY;
    POINTERS_FOR_EACH(const Rank, rank, world->ranks) {
        overlap_s = fmin(overlap_s, fmin(rank->blocking_s, rank_compute_s(rank)));
        point_to_point_s = fmin(point_to_point_s, rank->spent_s[SPENT_POINT_TO_POINT]);
    }
    double cost = 0; // in small messages
    for (int bits = 0; bits < SIZE_CLASSES; bits++)
        cost += (double)world->sizes[bits].messages + (double)world->sizes[bits].bytes / BYTES_PER_LATENCY;
    return (Gains){ overlap_s, point_to_point_s / cost };
}

static bool is_in_run(const Site *site)
{
    return spent_on(site->kind) != SPENT_OUTSIDE;
}

// MPI_Init and MPI_Finalize come last, as they are no part of the run.
static int more_time_first(const void *a, const void *b)
{
    const Site *first = *(Site *const *)a, *second = *(Site *const *)b;
    return is_in_run(first) != is_in_run(second) ? COMPARE(is_in_run(second), is_in_run(first))
                                                 : COMPARE(second->time_s.sum, first->time_s.sum);
}

static GPtrArray *mpi_sites(const World *world, bool with_places)
{
    GPtrArray *sites = g_ptr_array_new();
    POINTERS_FOR_EACH(Site, site, world->sites)
        if (activity_is_mpi(site->kind) && site->time_s.ranks && (site->anywhere != NULL) == with_places)
            g_ptr_array_add(sites, site);
    g_ptr_array_sort(sites, more_time_first);
    return sites;
}

// clang-format off
#define SITE_COLUMNS                                                                                          \
    { "count", "Calls", UNIT_COUNT, METHOD_COUNTED, .meaning = "By all ranks." },                             \
    { "bytes", "Bytes", UNIT_BYTES, METHOD_COUNTED,                                                           \
      .meaning = "What the calls sent or wrote; of those that sent nothing, what they received or read." },  \
    { "share", "Share", UNIT_RATIO, METHOD_COUNTED, .if_room = true, .meaning = "The mean, over the run." },  \
    { "small_count", "Small", UNIT_COUNT, METHOD_COUNTED, .detail = true,                                     \
      .meaning = "Its messages of under 1 KiB; or its calls, if it is a collective of less on average." },    \
    { "small_per_s", "Small a second", UNIT_PER_SECOND, METHOD_COUNTED, .detail = true,                       \
      .meaning = "Of a rank that makes the call." },                                                          \
    { "overlap_gain_s", "Gain by overlap", UNIT_SECONDS, METHOD_MODELLED, .detail = true,                     \
      .meaning = "If all blocking sends and receives went on during work." },                                \
    { "batching_gain_s", "Gain by batching", UNIT_SECONDS, METHOD_MODELLED, .detail = true,                   \
      .meaning = "If those small ones cost nothing." }
// clang-format on

// A collective's sizes are known only by their mean, and no others' at HPC_SUMMARY.
static double small_count(const World *world, const Site *site)
{
    if (activity_is_collective(site->kind))
        return site->bytes / KIB < site->count ? (double)site->count : 0;
    return world->level >= HPC_DETAIL ? (double)site->small_messages : NAN;
}

static double batching_gain_s(const World *world, const Site *site, Gains gains)
{
    if (!(small_count(world, site) > 0))
        return NAN;
    return activity_is_collective(site->kind) ? spread_least(&site->time_s, world->ranks->len)
                                              : small_count(world, site) * gains.small_message_s;
}

#define SITE_CELLS(world, site, gains, run_s)                                      \
    cell_count((site)->count), cell_count((site)->bytes),                          \
        cell_if(is_in_run(site), world_mean(world, (site)->time_s.sum) / (run_s)), \
        cell_number(small_count(world, site)),                                     \
        cell_number(small_count(world, site) / (site)->time_s.ranks / (run_s)),    \
        cell_if(activity_blocks_for_peer((site)->kind), (gains).overlap_s),        \
        cell_number(batching_gain_s(world, site, gains))

static void add_functions_table(const World *world, Gains gains)
{
    static const Column columns[] = {
        { "call", "Call", UNIT_TEXT, .key = true },
        SPREAD_COLUMNS(METHOD_COUNTED),
        SITE_COLUMNS,
        { 0 },
    };
    Table *table = report_add_table(world->report, "mpi_functions", "MPI functions", VIEW_TABLE, columns);
    table->text_rows = TEXT_ROWS;
    double run_s = world_run_s(world);
    g_autoptr(GPtrArray) sites = mpi_sites(world, false);
    POINTERS_FOR_EACH(const Site, site, sites)
        TABLE_ADD_ROW(table, cell_text(site->name), SPREAD_CELLS(world, site->time_s),
                      SITE_CELLS(world, site, gains, run_s));
}

static void add_sites_table(const World *world, Gains gains)
{
    static const Column columns[] = {
        { "call", "Call", UNIT_TEXT, .key = true },
        { "place", "Site", UNIT_TEXT, .key = true },
        SPREAD_COLUMNS(METHOD_COUNTED),
        SITE_COLUMNS,
        PLACE_COLUMNS,
        { "callers", "Called through", UNIT_CALL_PATH, .key = true, .if_room = true },
        { 0 },
    };
    Table *table = report_add_table(world->report, "sites", "MPI call sites", VIEW_TABLE, columns);
    table->text_rows = TEXT_ROWS;
    double run_s = world_run_s(world);
    g_autoptr(GPtrArray) sites = mpi_sites(world, true);
    POINTERS_FOR_EACH(const Site, site, sites)
        if (is_in_run(site))
            TABLE_ADD_ROW(table, cell_text(site->name), cell_text(site->place.words),
                          SPREAD_CELLS(world, site->time_s), SITE_CELLS(world, site, gains, run_s),
                          PLACE_CELLS(site->place), cell_text(site->path));
}

static int longer_call_first(const void *a, const void *b)
{
    return COMPARE(((const CallSum *)b)->spent_ns, ((const CallSum *)a)->spent_ns);
}

static void add_calls_table(const World *world, const Args *args)
{
    static const Column columns[] = {
        { "rank", "Rank", UNIT_ID, .key = true },
        { "call", "Call", UNIT_TEXT, .key = true },
        { "time_s", "Time", UNIT_SECONDS, METHOD_COUNTED, .meaning = "Of all its threads." },
        { "count", "Calls", UNIT_COUNT, METHOD_COUNTED },
        { "bytes", "Bytes", UNIT_BYTES, METHOD_COUNTED },
        { 0 },
    };
    Table *table = report_add_table(world->report, "calls", "MPI functions by rank", VIEW_TABLE, columns);
    table->text_rows = args_given(args, "rank") ? G_MAXUINT : 0;
    POINTERS_FOR_EACH(const Rank, rank, world->ranks) {
        if (!rank_is_chosen(rank, args))
            continue;
        g_array_sort(rank->calls, longer_call_first);
        ARRAY_FOR_EACH(const CallSum, call, rank->calls)
            TABLE_ADD_ROW(table, cell_count(rank->number), cell_text(call->site->name),
                          cell_duration(call->spent_ns), cell_count(call->count), cell_count(call->bytes));
    }
}

void add_call_tables(const World *world, const Args *args)
{
    Gains gains = gains_of(world);
    add_functions_table(world, gains);
    add_calls_table(world, args);
    if (world->level >= HPC_DETAIL)
        add_sites_table(world, gains);
}
