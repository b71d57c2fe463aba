// OpenMP's parallel regions, and the barriers and locks inside them.
#include "tasks/hpc_perf/tables.h"

static int longer_region_first(const void *a, const void *b)
{
    return COMPARE((*(Region *const *)b)->time_s.sum, (*(Region *const *)a)->time_s.sum);
}

static void add_regions_table(const World *world)
{
    static const Column columns[] = {
        { "region", "Region", UNIT_TEXT, .key = true },
        { "time_s", "Time", UNIT_SECONDS, METHOD_COUNTED, .meaning = "The mean of all ranks." },
        { "imbalance_share", "Imbalance", UNIT_RATIO, METHOD_COUNTED,
          .meaning = "The share of its time in which the mean thread waits at barriers." },
        { "gain_s", "To be gained", UNIT_SECONDS, METHOD_COUNTED,
          .meaning = "The mean thread's waiting: the most that even work would save." },
        { "entries", "Entries", UNIT_COUNT, METHOD_COUNTED, .meaning = "By all ranks." },
        { "entry_s", "Each", UNIT_SECONDS, METHOD_COUNTED, .if_room = true },
        { "threads", "Threads", UNIT_COUNT, .if_room = true },
        { "uneven_s", "Uneven", UNIT_SECONDS, METHOD_COUNTED, .detail = true,
          .meaning = "By how much the busiest thread works longer than the mean, over all entries." },
        { "lock_wait_s", "Waited for locks", UNIT_SECONDS, METHOD_COUNTED, .detail = true },
        { "overhead_s", "Starting and waiting", UNIT_SECONDS, METHOD_COUNTED, .detail = true,
          .meaning = "The mean thread's time in starting the team and at barriers." },
        { "most_s", "Most", UNIT_SECONDS, METHOD_COUNTED, .detail = true,
          .meaning = "The time of any rank." },
        PLACE_COLUMNS,
        { 0 },
    };
    Table *table = report_add_table(world->report, "regions", "OpenMP regions", VIEW_TABLE, columns);
    table->text_rows = TEXT_ROWS;
    g_ptr_array_sort(world->regions, longer_region_first);
    POINTERS_FOR_EACH(const Region, region, world->regions)
        TABLE_ADD_ROW(
            table, cell_text(region->place.words), cell_number(world_mean(world, region->time_s.sum)),
            cell_number(region->barrier_s / region->time_s.sum),
            cell_number(world_mean(world, region->barrier_s)), cell_count(region->entries),
            cell_number(region->time_s.sum / (double)region->entries), cell_count(region->threads),
            cell_number(world_mean(world, region->uneven_s)), cell_number(world_mean(world, region->lock_s)),
            cell_number(world_mean(world, region->fork_s + region->barrier_s)),
            cell_number(spread_most(&region->time_s)), PLACE_CELLS(region->place));
}

static int longer_wait_first(const void *a, const void *b)
{
    return COMPARE((*(Site *const *)b)->time_s.sum, (*(Site *const *)a)->time_s.sum);
}

static void add_waits_table(const World *world)
{
    static const Column columns[] = {
        { "construct", "At", UNIT_TEXT, .key = true },
        { "place", "Site", UNIT_TEXT, .key = true },
        SPREAD_COLUMNS(METHOD_COUNTED),
        { "count", "Waits", UNIT_COUNT, METHOD_COUNTED, .meaning = "Of all threads of all ranks." },
        PLACE_COLUMNS,
        { 0 },
    };
    Table *table =
        report_add_table(world->report, "openmp_waits", "OpenMP's barriers and locks", VIEW_TABLE, columns);
    table->meaning =
        "A rank's time is summed over its threads. A barrier's is the imbalance since the one before.";
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    bool has_inner = false;
    POINTERS_FOR_EACH(Site, site, world->sites) {
        if (!site->anywhere || !site->time_s.ranks || site->kind < ACTIVITY_OMP_JOIN)
            continue;
        g_ptr_array_add(sites, site);
        has_inner |= site->kind != ACTIVITY_OMP_JOIN;
    }
    // The waits at the regions' ends are in their own table.
    table->text_rows = has_inner ? TEXT_ROWS : 0;
    g_ptr_array_sort(sites, longer_wait_first);
    POINTERS_FOR_EACH(const Site, site, sites)
        TABLE_ADD_ROW(table, cell_text(site->name), cell_text(site->place.words),
                      SPREAD_CELLS(world, site->time_s), cell_count(site->count), PLACE_CELLS(site->place));
}

void add_region_tables(const World *world)
{
    add_regions_table(world);
    add_waits_table(world);
}
