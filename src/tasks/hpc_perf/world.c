#include "tasks/hpc_perf/world.h"

#include "base/parse.h"
#include "base/text.h"
#include "tasks/hpc_perf/trace.h"

static void rank_free(void *pointer)
{
    Rank *rank = pointer;
    g_array_unref(rank->calls);
    g_array_unref(rank->peers);
    g_clear_pointer(&rank->functions, g_array_unref);
    g_clear_pointer(&rank->trail, trail_free);
    g_free(rank);
}

World *world_new(Report *report)
{
    World *world = g_new(World, 1);
    *world = (World){
        .report = report,
        .level = HPC_GRAPHIC,
        .ranks = g_ptr_array_new_with_free_func(rank_free),
        .sites = g_ptr_array_new_with_free_func(g_free),
        .regions = g_ptr_array_new_with_free_func(g_free),
        .sites_by_key =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .regions_by_place = g_hash_table_new(NULL, NULL),
        .topologies = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
    };
    return world;
}

void world_free(World *world)
{
    g_hash_table_unref(world->topologies);
    g_hash_table_unref(world->regions_by_place);
    g_hash_table_unref(world->sites_by_key);
    g_ptr_array_unref(world->regions);
    g_ptr_array_unref(world->sites);
    int_map_clear(&world->by_number);
    g_ptr_array_unref(world->ranks);
    g_free(world);
}

Spent spent_on(ActivityKind kind)
{
    switch (kind) {
    case ACTIVITY_INIT:
    case ACTIVITY_FINALIZE:
        return SPENT_OUTSIDE;
    case ACTIVITY_SEND ... ACTIVITY_POLL:
        return SPENT_POINT_TO_POINT;
    case ACTIVITY_ONE_TO_ALL ... ACTIVITY_SOME_TO_SOME:
        return SPENT_COLLECTIVE;
    case ACTIVITY_BARRIER:
    case ACTIVITY_WINDOW_SYNC:
        return SPENT_SYNCHRONISATION;
    case ACTIVITY_ONE_SIDED:
        return SPENT_ONE_SIDED;
    case ACTIVITY_FILE:
        return SPENT_FILES;
    case ACTIVITY_OMP_FORK:
        return SPENT_FORKS;
    case ACTIVITY_OMP_WORK:
    case ACTIVITY_OMP_TASK:
        return SPENT_PARALLEL;
    case ACTIVITY_OMP_JOIN ... ACTIVITY_OMP_TASK_WAIT:
        return SPENT_BARRIERS;
    case ACTIVITY_OMP_LOCK:
        return SPENT_LOCKS;
    default:
        return SPENT_SETUP;
    }
}

static int compare_ranks(const void *a, const void *b)
{
    return COMPARE((*(Rank *const *)a)->number, (*(Rank *const *)b)->number);
}

void world_finish(World *world)
{
    g_ptr_array_sort(world->ranks, compare_ranks);
    world->from_ns = world->ranks->len ? UINT64_MAX : 0;
    POINTERS_FOR_EACH(const Rank, rank, world->ranks) {
        world->size = MAX(world->size, rank->number + 1);
        world->from_ns = MIN(world->from_ns, rank->began_ns);
        world->to_ns = MAX(world->to_ns, rank->seen_ns);
    }
}

double world_run_s(const World *world)
{
    double longest = 0;
    POINTERS_FOR_EACH(const Rank, rank, world->ranks)
        longest = fmax(longest, rank_run_s(rank));
    return longest;
}

bool rank_is_chosen(const Rank *rank, const Args *args)
{
    return !args_given(args, "rank") || number_list_contains(args_numbers(args, "rank"), (int)rank->number);
}

Place place_new(Report *report, const char *function, const char *module, const char *file, uint32_t line)
{
    Place place = { report_intern(report, function), report_intern(report, module),
                    report_intern(report, line ? file : NULL), file ? line : 0 };
    // GCC names a region's code after its function. With a line, the number tells nothing more.
    const char *outlined = strstr(function, "._omp_fn.");
    int length = (int)(outlined ? (size_t)(outlined - function) : strlen(function));
    place.words = place.file
                      ? report_printf(report, "%.*s at %s", length, function, place_in_brief(&place, report))
                      : place.function;
    return place;
}

const char *place_in_brief(const Place *place, Report *report)
{
    return place->file ? report_printf(report, "%s:%u", text_basename(place->file), place->line)
                       : place->function;
}

const char *site_words(const Site *site, Report *report)
{
    const char *place = place_in_brief(&site->place, report);
    return place ? report_printf(report, "%s %s %s", site->name, site->place.file ? "at" : "in", place)
                 : site->name;
}
