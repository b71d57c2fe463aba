#include "tasks/hpc_perf/hot_functions.h"

#include "base/text.h"
#include "tasks/c_library.h"
#include "tasks/hpc_perf/tables.h"
#include "tasks/profile/profile.h"

// A function is named for an amount of time if it has this much of it. A rank may also sleep, or read.
#define STANDS_OUT_SHARE 0.2

// What a stack passes through.
enum { IN_MPI = 1, IN_REGION = 2, IN_RUNTIME = 4 };

typedef struct {
    Place place; // of its hottest instruction
    double hottest_s;
    bool is_own; // the program's, and no stand-in
    uint64_t samples;
    Spread time_s;
} HotFunction;

// An element of a rank's `functions`.
typedef struct {
    const HotFunction *function;
    float time_s, serial_s;
} FunctionTime;

struct HotFunctions {
    const World *world;
    GPtrArray *all; // of HotFunction *
    GHashTable *by_name;
    double lost_samples;
};

HotFunctions *hot_functions_new(const World *world)
{
    HotFunctions *functions = g_new(HotFunctions, 1);
    *functions = (HotFunctions){ world, g_ptr_array_new_with_free_func(g_free),
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    return functions;
}

void hot_functions_free(HotFunctions *functions)
{
    g_hash_table_unref(functions->by_name);
    g_ptr_array_unref(functions->all);
    g_free(functions);
}

// `outer` is what the frame's callers pass through. The C library and the kernel work for whoever called
// them.
static guint8 layers_of_frame(const Recording *recording, Id frame, guint8 outer)
{
    static const char *const mpi[] = { "libmpi.*",     "libmpi_*",     "libmpich*", "libmpifort*",
                                       "libopen-pal*", "libopen-rte*", "libpmix*",  "libuc*",
                                       "libfabric*",   "mca_*",        NULL };
    static const char *const openmp[] = { "libgomp*", "libomp*", "libiomp*", NULL };
    const SymbolRecord *symbol = recording_symbol(recording, recording_frame(recording, frame)->symbol);
    const ModuleRecord *module = recording_module(recording, symbol->module);
    const char *path = recording_text(recording, module->path), *file = path ? text_basename(path) : NULL;
    const char *name = recording_text(recording, symbol->name);
    if (text_matches_any(file, mpi) ||
        text_matches_any(name, (const char *const[]){ "MPI_*", "PMPI_*", NULL }))
        return outer | IN_MPI;
    if (text_matches_any(file, openmp))
        return outer | IN_REGION | IN_RUNTIME;
    return module->kind == MODULE_KERNEL || is_c_library(path) ? outer : outer & ~IN_RUNTIME;
}

// By stack. A parent comes before its children.
static guint8 *layers_of_stacks(const Recording *recording)
{
    guint8 *layers = g_new0(guint8, recording_id_limit(recording, RECORD_STACK));
    for (Id id = 1; id < recording_id_limit(recording, RECORD_STACK); id++) {
        const StackRecord *stack = recording_stack(recording, id);
        layers[id] = layers_of_frame(recording, stack->frame, layers[stack->parent]);
    }
    return layers;
}

static HotFunction *intern(HotFunctions *functions, const char *name, const char *module)
{
    char *key = g_strconcat(name, "\n", module, NULL);
    HotFunction *function = g_hash_table_lookup(functions->by_name, key);
    if (function) {
        g_free(key);
        return function;
    }
    function = g_new(HotFunction, 1);
    *function = (HotFunction){ place_new(functions->world->report, name, module, NULL, 0), .is_own = module };
    g_ptr_array_add(functions->all, function);
    g_hash_table_insert(functions->by_name, key, function);
    return function;
}

static void add_time(Rank *rank, HotFunction *function, double time_s, bool is_serial, IntMap *indexes)
{
    spread_add(&function->time_s, rank->number, time_s);
    FunctionTime *own =
        int_map_element(indexes, (uintptr_t)function, rank->functions, &(FunctionTime){ function });
    own->time_s += (float)time_s;
    own->serial_s += is_serial ? (float)time_s : 0;
}

// `stacks` are the rank's own among the profile's.
static void add_profile(HotFunctions *functions, const Profile *profile, const Tallies *stacks,
                        const guint8 *layers, Rank *rank)
{
    g_auto(IntMap) indexes = { 0 };
    rank->functions = g_array_new(false, false, sizeof(FunctionTime));
    ARRAY_FOR_EACH(const Tally, tally, stacks->all) {
        double time_s = tally->weight * profile->seconds_per_weight;
        Level level = profile_innermost(profile, (Id)tally->id);
        HotFunction *function = layers[tally->id] & IN_MPI ? intern(functions, "[MPI]", NULL)
                                : layers[tally->id] & IN_RUNTIME
                                    ? intern(functions, "[OpenMP]", NULL)
                                    : intern(functions, level.function->name, level.function->module);
        function->samples += tally->samples;
        add_time(rank, function, time_s, !(layers[tally->id] & IN_REGION), &indexes);
        if (function->is_own && time_s > function->hottest_s) {
            function->hottest_s = time_s;
            function->place =
                place_new(functions->world->report, level.function->name, level.function->module,
                          recording_text(profile->recording, level.file), level.line);
        }
    }
    if (stacks == &profile->stacks)
        ARRAY_FOR_EACH(const Unsampled, gap, profile->unsampled)
            add_time(rank, intern(functions, gap->name, NULL), gap->weight * profile->seconds_per_weight,
                     false, &indexes);
}

// Ranks that share a part, as when a script launched them.
typedef struct {
    const RankPart *part;
    IntMap by_pid;   // to 1 more than an index of the part's ranks
    Tallies *stacks; // by that index
} Sharers;

static void add_to_owner(const SampleRecord *sample, void *context)
{
    const Sharers *sharers = context;
    const RankPart *part = sharers->part;
    uint64_t known = int_map_get(&sharers->by_pid, recording_thread(part->recording, sample->thread)->pid);
    const Rank *rank = known ? part->ranks->pdata[known - 1] : NULL;
    uint64_t time_ns = rank_part_time(part, sample->time_ns);
    if (rank && time_ns >= rank->from_ns && time_ns < rank->to_ns)
        tallies_add(&sharers->stacks[known - 1], sample->stack, (double)sample->weight, 1);
}

static bool add_sharers(HotFunctions *functions, const RankPart *part, const Profile *profile,
                        const guint8 *layers, GError **error)
{
    g_autofree Tallies *stacks = g_new(Tallies, part->ranks->len);
    Sharers sharers = { part, .stacks = stacks };
    for (guint i = 0; i < part->ranks->len; i++) {
        stacks[i] = tallies_new();
        int_map_set(&sharers.by_pid, ((const Rank *)part->ranks->pdata[i])->pid, i + 1);
    }
    bool is_read = recording_read_samples(part->recording, 0, UINT64_MAX, add_to_owner, &sharers, error);
    for (guint i = 0; i < part->ranks->len; i++) {
        add_profile(functions, profile, &stacks[i], layers, part->ranks->pdata[i]);
        tallies_clear(&stacks[i]);
    }
    int_map_clear(&sharers.by_pid);
    return is_read;
}

// Of each rank's run. One that has its part to itself also gets the time of what it starts, and of what was
// not sampled.
bool hot_functions_add_part(HotFunctions *functions, const RankPart *part, const Args *args, GError **error)
{
    if (!part->recording->session->events->len || !part->ranks->len)
        return true;
    CheckpointRecord totals = recording_totals(part->recording, 0, UINT64_MAX);
    functions->lost_samples += (double)totals.lost;
    Rank *first = part->ranks->pdata[0];
    bool is_alone = part->ranks->len == 1;
    // That is counted over its whole life, so all the time before and after the run is taken off.
    if (is_alone && part->recording->session->cpu_counted)
        first->cpu_wait_s =
            fmax(seconds_of(totals.runnable_ns) - first->threads * first->spent_s[SPENT_OUTSIDE], 0);

    Query query = { part->recording, args, is_alone ? part_own_time_ns(part->described, first->from_ns) : 0,
                    is_alone ? part_own_time_ns(part->described, first->to_ns) : UINT64_MAX };
    g_autoptr(Profile) profile = profile_new(&query, 0, error);
    if (!profile || !isfinite(profile->seconds_per_weight))
        return profile;
    g_autofree guint8 *layers = layers_of_stacks(part->recording);
    if (!is_alone)
        return add_sharers(functions, part, profile, layers, error);
    add_profile(functions, profile, &profile->stacks, layers, first);
    return true;
}

void hot_functions_finish(HotFunctions *functions)
{
    const World *world = functions->world;
    double mean_s = 0;
    POINTERS_FOR_EACH(const Rank, rank, world->ranks)
        mean_s += world_mean(world, rank_compute_s(rank));
    POINTERS_FOR_EACH(Rank, rank, world->ranks) {
        double excess_s = STANDS_OUT_SHARE * fabs(rank_compute_s(rank) - mean_s);
        double serial_s = STANDS_OUT_SHARE * rank->spent_s[SPENT_SERIAL];
        for (guint i = 0; rank->functions && i < rank->functions->len; i++) {
            const FunctionTime *own = &g_array_index(rank->functions, FunctionTime, i);
            if (!own->function->is_own)
                continue;
            if (own->time_s - world_mean(world, own->function->time_s.sum) > excess_s) {
                excess_s = own->time_s - world_mean(world, own->function->time_s.sum);
                rank->excess_place = own->function->place.words;
            }
            if (own->serial_s > serial_s) {
                serial_s = own->serial_s;
                rank->serial_place = own->function->place.words;
            }
        }
    }
}

static int more_time_first(const void *a, const void *b)
{
    return COMPARE((*(HotFunction *const *)b)->time_s.sum, (*(HotFunction *const *)a)->time_s.sum);
}

void hot_functions_add_table(HotFunctions *functions)
{
    static const Column columns[] = {
        { "function", "Function", UNIT_FUNCTION, .key = true },
        { "module", "Module", UNIT_PATH, .key = true, .if_room = true },
        SPREAD_COLUMNS(METHOD_SAMPLED),
        { "self_share", "Share", UNIT_RATIO, METHOD_SAMPLED, .meaning = "Of all ranks' CPU time." },
        { "samples", "Samples", UNIT_COUNT, .detail = true },
        { "file", "File", UNIT_PATH, .detail = true },
        { "line", "Line", UNIT_ID, .detail = true, .meaning = "That of its hottest instruction." },
        { 0 },
    };
    const World *world = functions->world;
    if (!functions->all->len)
        return;
    Table *table = report_add_table(world->report, "functions", "Hot functions", VIEW_TABLE, columns);
    table->meaning = "A rank's CPU time in each during its run, over all its threads. [MPI] and [OpenMP] are "
                     "all of the time in those libraries, where waiting mostly spins.";
    table->text_rows = TEXT_ROWS;
    g_ptr_array_sort(functions->all, more_time_first);
    double all_s = 0;
    uint64_t samples = 0;
    POINTERS_FOR_EACH(const HotFunction, function, functions->all) {
        all_s += function->time_s.sum;
        samples += function->samples;
    }
    POINTERS_FOR_EACH(const HotFunction, function, functions->all)
        TABLE_ADD_ROW(table, cell_text(function->place.function), cell_text(function->place.module),
                      SPREAD_CELLS(world, function->time_s), cell_number(function->time_s.sum / all_s),
                      cell_count(function->samples), cell_text(function->place.file),
                      cell_if(function->place.line, function->place.line));
    report_add_fact(world->report, FACT_TRUST, (Column){ "samples", "Samples", UNIT_COUNT },
                    cell_count(samples));
    report_add_fact(world->report, FACT_TRUST,
                    (Column){ "lost_samples", "Lost", UNIT_COUNT, .detail = !functions->lost_samples },
                    cell_number(functions->lost_samples));
}
