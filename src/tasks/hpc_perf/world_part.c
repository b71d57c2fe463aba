// From the records of one part to ranks, sites and regions.
#include "recording/hpc_events.h"
#include "tasks/hpc_perf/world.h"
#include "tasks/locks/callers.h"

enum { RANKS_MAX = 1 << 22, SMALL_MESSAGE_BITS = 10 };

typedef struct {
    uint64_t count, bytes, spent_ns;
    bool is_under_way;
} Use;

typedef struct {
    World *world;
    RankPart *part;
    Callers callers;
    GArray *processes; // of RankRecord: the last of each
    IntMap by_pid;     // to 1 more than an index of those, and later to Rank *
    Use *uses;         // by activity
} Reader;

static void keep_process(const void *record, void *context)
{
    Reader *reader = context;
    const RankRecord *process = record;
    *(RankRecord *)int_map_element(&reader->by_pid, process->pid, reader->processes, process) = *process;
}

static void add_rank(Reader *reader, const RankRecord *process, guint number)
{
    World *world = reader->world;
    RankPart *part = reader->part;
    const Recording *recording = part->recording;
    uint64_t began_ns = process->began_ns, seen_ns = MAX(process->seen_ns, began_ns);
    uint64_t from_ns = process->stage == STAGE_INITIALISING ? seen_ns : process->initialised_ns;
    from_ns = CLAMP(from_ns, began_ns, seen_ns);
    bool has_run_out =
        process->finalising_ns || process->stage == STAGE_FINALISING || process->stage == STAGE_FINALISED;
    uint64_t to_ns = has_run_out ? CLAMP(process->finalising_ns, from_ns, seen_ns) : seen_ns;
    bool has_ended = recording->cut_short || g_strcmp0(recording->session->end_cause, "workload exited") == 0;

    Rank *rank = g_new(Rank, 1);
    *rank = (Rank){
        .number = number,
        .pid = process->pid,
        .host_index = part->host_index,
        .host = part->host,
        .cpus = report_intern(world->report, recording_text(recording, process->cpus)),
        .stage = MIN(process->stage, STAGE_ABORTED),
        .ended_early =
            process->stage == STAGE_ABORTED ||
            (has_ended && (process->stage == STAGE_INITIALISING || process->stage == STAGE_RUNNING)),
        .began_ns = rank_part_time(part, began_ns),
        .from_ns = rank_part_time(part, from_ns),
        .to_ns = rank_part_time(part, to_ns),
        .seen_ns = rank_part_time(part, seen_ns),
        .peak_bytes = process->peak_bytes,
        .threads = 1,
        .threads_per_cpu = NAN,
        .threads_per_core = NAN,
        .crowded_s = NAN,
        .cpu_wait_s = NAN,
        .cpi = NAN,
        .critical_s = NAN,
        .calls = g_array_new(false, true, sizeof(CallSum)),
        .peers = g_array_new(false, true, sizeof(PeerSum)),
    };
    g_ptr_array_add(world->ranks, rank);
    g_ptr_array_add(part->ranks, rank);
    int_map_set(&world->by_number, number, (uintptr_t)rank);
    int_map_set(&reader->by_pid, process->pid, (uintptr_t)rank);
    world->size = MAX(world->size, MIN(process->ranks, RANKS_MAX));
    world->has_mpi |= process->stage != STAGE_NO_MPI;
    if (process->library)
        world->library = report_intern(world->report, recording_text(recording, process->library));
}

// Those with a rank of MPI's, and then those that ran longest.
static int compare_claims(const void *a, const void *b)
{
    const RankRecord *first = a, *second = b;
    int by_rank = COMPARE(first->rank == RANK_NONE, second->rank == RANK_NONE);
    return by_rank ? by_rank : COMPARE(second->seen_ns - second->began_ns, first->seen_ns - first->began_ns);
}

static void add_ranks(Reader *reader, uint32_t number)
{
    World *world = reader->world;
    int_map_clear(&reader->by_pid);
    g_array_sort(reader->processes, compare_claims);
    bool has_mpi_ranks = false;
    ARRAY_FOR_EACH(const RankRecord, process, reader->processes) {
        has_mpi_ranks |= process->rank != RANK_NONE;
        uint32_t wanted = has_mpi_ranks ? process->rank : number != RANK_NONE ? number : world->ranks->len;
        if (wanted < RANKS_MAX && !world_rank(world, wanted))
            add_rank(reader, process, wanted);
        else
            report_add_note(world->report, "More processes used MPI or OpenMP than the job has ranks. Those "
                                           "that ran for less time are left out.");
    }
}

static Place place_of(Reader *reader, Id frame)
{
    if (!frame)
        return (Place){ 0 };
    Levels levels = functions_of_frame(reader->callers.functions, frame);
    const Level *level = &levels.levels[levels.count - 1];
    return place_new(reader->world->report, level->function->name, level->function->module,
                     recording_text(reader->part->recording, level->file), level->line);
}

static Site *intern_site(World *world, Site wanted)
{
    const void *key[] = { wanted.name, wanted.place.words, wanted.place.file, wanted.path, wanted.anywhere };
    g_autoptr(GBytes) bytes = g_bytes_new(key, sizeof key);
    Site *site = g_hash_table_lookup(world->sites_by_key, bytes);
    if (site)
        return site;
    site = g_new(Site, 1);
    *site = wanted;
    site->index = world->sites->len;
    g_ptr_array_add(world->sites, site);
    g_hash_table_insert(world->sites_by_key, g_steal_pointer(&bytes), site);
    return site;
}

static Site *site_of(Reader *reader, const ActivityRecord *activity)
{
    World *world = reader->world;
    const char *name = recording_text(reader->part->recording, activity->name);
    Site site = { .name = report_intern(world->report, name ? name : "[unknown]"),
                  .kind = activity->kind < ACTIVITY_KIND_COUNT ? activity->kind : ACTIVITY_SETUP };
    site.anywhere = intern_site(world, site);
    site.place = place_of(reader, activity->site ? activity->site : activity->region);
    g_autofree char *path = activity->stack ? callers_path(&reader->callers, activity->stack) : NULL;
    site.path = report_intern(world->report, path);
    return intern_site(world, site);
}

static void add_use(const void *record, void *context)
{
    const ActivityUseRecord *grown = record;
    Use *use = &((Reader *)context)->uses[grown->activity];
    *use = (Use){ use->count + grown->count, use->bytes + grown->bytes, use->spent_ns + grown->spent_ns,
                  grown->is_under_way };
}

static void add_size(const void *record, void *context)
{
    const Reader *reader = context;
    const MessageSizeRecord *size = record;
    if (!reader->part->owners[size->activity] || size->size_bits >= SIZE_CLASSES)
        return;
    reader->world->sizes[size->size_bits].messages += size->messages;
    reader->world->sizes[size->size_bits].bytes += size->bytes;
    for (Site *site = reader->part->sites[size->activity]; site; site = site->anywhere)
        site->small_messages += size->size_bits <= SMALL_MESSAGE_BITS ? size->messages : 0;
}

typedef struct {
    const Reader *reader;
    IntMap indexes; // by rank, peer and direction: 1 more than an index of the rank's peers
} Pairs;

static void add_pair(const void *record, void *context)
{
    Pairs *pairs = context;
    const PairRecord *pair = record;
    const Rank *rank = (const Rank *)int_map_get(&pairs->reader->by_pid, pair->pid);
    if (!rank)
        return;
    bool is_inward = pair->way == WAY_GOT;
    uint64_t key = int_map_pair(2 * rank->number + is_inward, pair->peer);
    PeerSum *sum = int_map_element(&pairs->indexes, key, rank->peers, &(PeerSum){ pair->peer, is_inward });
    sum->messages += pair->messages;
    sum->bytes += pair->bytes;
}

static void add_to_site(Site *site, const Rank *rank, const Use *use)
{
    site->count += use->count;
    site->bytes += use->bytes;
    spread_add(&site->time_s, rank->number, seconds_of(use->spent_ns));
}

static void add_call(Rank *rank, Site *site, const Use *use)
{
    add_to_site(site, rank, use);
    add_to_site(site->anywhere, rank, use);
    if (!activity_is_mpi(site->kind))
        return;
    if (use->is_under_way)
        rank->last_call = site;
    guint index = 0;
    while (index < rank->calls->len && g_array_index(rank->calls, CallSum, index).site != site->anywhere)
        index++;
    CallSum *call =
        &g_array_index(g_array_set_size(rank->calls, MAX(rank->calls->len, index + 1)), CallSum, index);
    *call = (CallSum){ site->anywhere, call->count + use->count, call->bytes + use->bytes,
                       call->spent_ns + use->spent_ns };
}

// The activities of one rank, in the order of their regions and then of their threads.
typedef struct {
    const Id *ids;
    guint count;
} Activities;

static const ActivityRecord *activity_at(const Reader *reader, Activities activities, guint index)
{
    return recording_activity(reader->part->recording, activities.ids[index]);
}

// A team's time counts for as long as the main thread was in its region, shared as the threads spent it.
static void divide_time(const Reader *reader, Rank *rank, Activities activities)
{
    double team_s[SPENT_COUNT] = { 0 }, all_s = 0, team_blocking_s = 0;
    for (guint i = 0; i < activities.count; i++) {
        const ActivityRecord *activity = activity_at(reader, activities, i);
        ActivityKind kind = reader->part->sites[activities.ids[i]]->kind;
        bool is_main = recording_thread(reader->part->recording, activity->thread)->tid == rank->pid;
        double spent_s = seconds_of(reader->uses[activities.ids[i]].spent_ns);
        if (spent_on(kind) == SPENT_OUTSIDE)
            continue;
        if (activity->member) {
            team_s[spent_on(kind)] += spent_s;
            all_s += spent_s;
            team_blocking_s += activity_blocks_for_peer(kind) ? spent_s : 0;
            rank->regions_s += activity->member == 1 && is_main ? spent_s : 0;
            rank->threads = MAX(rank->threads, activity->member);
        } else if (is_main) {
            rank->spent_s[spent_on(kind)] += spent_s;
            rank->blocking_s += activity_blocks_for_peer(kind) ? spent_s : 0;
        } else if (activity_is_mpi(kind)) {
            rank->other_mpi_s += spent_s;
        }
    }
    // The totals of a rank that still runs are read a little later than its clock.
    if (rank->stage == STAGE_RUNNING) {
        uint64_t calls_ns = (uint64_t)(rank_spent_s(rank, 0, SPENT_FORKS) * NS_PER_S);
        rank->seen_ns = rank->to_ns = MAX(rank->to_ns, rank->from_ns + calls_ns);
    }
    // Another thread may have led the teams, and regions may lie before MPI_Init.
    double left_s = fmax(rank_run_s(rank) - rank_spent_s(rank, 0, SPENT_FORKS), 0);
    double wanted_s = rank->regions_s > 0 ? rank->regions_s : all_s / rank->threads;
    rank->regions_s = fmin(wanted_s, left_s);
    for (Spent spent = 0; spent < SPENT_COUNT && all_s > 0; spent++)
        rank->spent_s[spent] += team_s[spent] / all_s * rank->regions_s;
    if (all_s > 0) {
        rank->blocking_s += team_blocking_s / all_s * rank->regions_s;
        rank->team_work_s = team_s[SPENT_PARALLEL] * rank->regions_s / wanted_s;
        reader->world->has_openmp = true;
    }
    rank->spent_s[SPENT_SERIAL] = left_s - rank->regions_s;
    rank->spent_s[SPENT_OUTSIDE] = seconds_of(rank->seen_ns - rank->began_ns) - rank_run_s(rank);
}

static Region *intern_region(World *world, Place place)
{
    Region *region = g_hash_table_lookup(world->regions_by_place, place.words);
    if (!region) {
        region = g_new(Region, 1);
        *region = (Region){ place };
        g_ptr_array_add(world->regions, region);
        g_hash_table_insert(world->regions_by_place, (void *)place.words, region);
    }
    return region;
}

// `activities` are those of one region.
static void add_region(Reader *reader, const Rank *rank, Activities activities)
{
    Region *region =
        intern_region(reader->world, place_of(reader, activity_at(reader, activities, 0)->region));
    double sums_s[SPENT_COUNT] = { 0 }, all_s = 0, thread_s = 0, work_s = 0, longest_s = 0, busiest_s = 0;
    for (guint i = 0; i < activities.count; i++) {
        const ActivityRecord *activity = activity_at(reader, activities, i);
        const Use *use = &reader->uses[activities.ids[i]];
        if (i && activity->thread != activity_at(reader, activities, i - 1)->thread)
            thread_s = work_s = 0;
        Spent spent = spent_on(reader->part->sites[activities.ids[i]]->kind);
        sums_s[spent] += seconds_of(use->spent_ns);
        all_s += seconds_of(use->spent_ns);
        longest_s = fmax(longest_s, thread_s += seconds_of(use->spent_ns));
        busiest_s = fmax(busiest_s, work_s += spent == SPENT_PARALLEL ? seconds_of(use->spent_ns) : 0);
        region->entries += activity->kind == ACTIVITY_OMP_WORK && activity->member == 1 ? use->count : 0;
        region->threads = MAX(region->threads, activity->member);
    }
    double per_thread = all_s > 0 ? longest_s / all_s : 0;
    spread_add(&region->time_s, rank->number, longest_s);
    region->barrier_s += sums_s[SPENT_BARRIERS] * per_thread;
    region->lock_s += sums_s[SPENT_LOCKS] * per_thread;
    region->fork_s += sums_s[SPENT_FORKS] * per_thread;
    region->uneven_s += fmax(busiest_s - sums_s[SPENT_PARALLEL] * per_thread, 0);
}

static void add_activities(Reader *reader, Rank *rank, Activities activities)
{
    for (guint i = 0; i < activities.count; i++)
        add_call(rank, reader->part->sites[activities.ids[i]], &reader->uses[activities.ids[i]]);
    divide_time(reader, rank, activities);
    for (guint first = 0, end = 0; first < activities.count; first = end) {
        Id region = activity_at(reader, activities, first)->region;
        while (end < activities.count && activity_at(reader, activities, end)->region == region)
            end++;
        if (region)
            add_region(reader, rank, (Activities){ activities.ids + first, end - first });
    }
}

static int compare_activities(const void *a, const void *b, void *context)
{
    const RankPart *part = context;
    Id first = *(const Id *)a, second = *(const Id *)b;
    const ActivityRecord *one = recording_activity(part->recording, first),
                         *other = recording_activity(part->recording, second);
    if (part->owners[first] != part->owners[second])
        return COMPARE(part->owners[first]->number, part->owners[second]->number);
    return COMPARE(int_map_pair(one->region, one->thread), int_map_pair(other->region, other->thread));
}

static bool read_all(Reader *reader, RecordKind kind, RecordVisitor *visit, void *context, GError **error)
{
    return recording_read(reader->part->recording, kind, 0, UINT64_MAX, visit, context, error);
}

static bool read_part(Reader *reader, uint32_t number, GError **error)
{
    RankPart *part = reader->part;
    if (!read_all(reader, RECORD_RANK, keep_process, reader, error) ||
        !read_all(reader, RECORD_ACTIVITY_USE, add_use, reader, error))
        return false;
    add_ranks(reader, number);

    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(Id));
    for (Id id = 1; id < recording_id_limit(part->recording, RECORD_ACTIVITY); id++) {
        const ActivityRecord *activity = recording_activity(part->recording, id);
        uint32_t pid = recording_thread(part->recording, activity->thread)->pid;
        part->owners[id] = (Rank *)int_map_get(&reader->by_pid, pid);
        if (!part->owners[id])
            continue;
        part->sites[id] = site_of(reader, activity);
        if (part->recording->cut_short && reader->uses[id].is_under_way)
            part->open_ns[id] = reader->uses[id].spent_ns;
        if (reader->uses[id].count || reader->uses[id].spent_ns || reader->uses[id].bytes)
            g_array_append_val(ids, id);
    }
    g_array_sort_with_data(ids, compare_activities, part);
    POINTERS_FOR_EACH(Rank, rank, part->ranks) {
        Activities own = { 0 };
        ARRAY_FOR_EACH(const Id, id, ids)
            if (part->owners[*id] == rank)
                own = (Activities){ own.ids ? own.ids : id, own.count + 1 };
        add_activities(reader, rank, own);
    }

    Pairs pairs = { reader };
    bool is_read = reader->world->level == HPC_SUMMARY ||
                   (read_all(reader, RECORD_MESSAGE_SIZE, add_size, reader, error) &&
                    read_all(reader, RECORD_PAIR, add_pair, &pairs, error));
    int_map_clear(&pairs.indexes);
    return is_read;
}

bool world_add_part(World *world, RankPart *part, uint32_t number, GError **error)
{
    Id limit = recording_id_limit(part->recording, RECORD_ACTIVITY);
    part->ranks = g_ptr_array_new();
    part->sites = g_new0(Site *, limit);
    part->owners = g_new0(Rank *, limit);
    part->open_ns = g_new0(uint64_t, limit);
    g_autoptr(GArray) processes = g_array_new(false, false, sizeof(RankRecord));
    g_autofree Use *uses = g_new0(Use, limit);
    Reader reader = { world, part, callers_new(part->recording), processes, .uses = uses };
    bool is_read = read_part(&reader, number, error);
    int_map_clear(&reader.by_pid);
    callers_clear(&reader.callers);
    return is_read;
}

void rank_part_clear(RankPart *part)
{
    g_clear_pointer(&part->ranks, g_ptr_array_unref);
    g_free(part->sites);
    g_free(part->owners);
    g_free(part->open_ns);
}
