#include "collect/hpc/roster.h"

#include "base/files.h"
#include "base/parse.h"
#include "collect/proc.h"
#include "recording/hpc_events.h"

G_STATIC_ASSERT((int)AT_ABORTED == STAGE_ABORTED && (int)LEVEL_GRAPHIC == HPC_GRAPHIC &&
                PEER_NONE == RANK_NONE);

static const struct {
    const char *name;
    ActivityKind kind;
} activities[ACTIVITY_COUNT] = {
#define X(name, fortran, kind, ...) { "MPI_" #name, ACTIVITY_##kind },
    MPI_CALLS(X)
#undef X
#define X(constant, name, kind) { name, ACTIVITY_##kind },
        OPENMP_ACTIVITIES(X)
#undef X
};

static void *grown_to(GArray *array, uint64_t index)
{
    if (index >= array->len)
        g_array_set_size(array, (guint)index + 1);
    return array->data + index * g_array_get_element_size(array);
}

static void take_stack(const MessageHead *head, Id stack, void *context)
{
    if (head->details[0] < TALLIES_MAX)
        ((KnownTally *)grown_to(((Roster *)context)->tallies, head->details[0]))->stack = stack;
}

Roster *roster_new(Injection *injection, HpcLevel level)
{
    Roster *roster = g_new(Roster, 1);
    *roster = (Roster){
        channel_table(injection->shared, &injection->settings),
        injection->writer,
        injection,
        .listener = level == HPC_SUMMARY ? NULL : listener_new(injection, take_stack, roster),
        .ranks = g_array_new(false, true, sizeof(KnownRank)),
        .lanes = g_array_new(false, true, sizeof(KnownLane)),
        .tallies = g_array_new(false, true, sizeof(KnownTally)),
        .first_unmet = 1,
    };
    tick_clock_init(&roster->clock);
    roster->table->tallies_used = roster->table->communicators_used = 1;
    roster->table->has_cycle_counter = roster->clock.has_cycle_counter;
    return roster;
}

void roster_free(Roster *roster)
{
    g_clear_pointer(&roster->listener, listener_free);
    tick_clock_clear(&roster->clock);
    int_map_clear(&roster->communicators);
    g_array_unref(roster->tallies);
    g_array_unref(roster->lanes);
    g_array_unref(roster->ranks);
    g_free(roster);
}

static Id text_of(const Roster *roster, const char *bytes, size_t most)
{
    g_autofree char *text = g_strndup(bytes, most);
    return *text ? writer_text(roster->writer, text) : 0;
}

static KnownRank *meet_rank(Roster *roster, uint32_t number)
{
    if (number >= RANKS_MAX || !roster->table->ranks[number].is_ready)
        return NULL;
    KnownRank *rank = grown_to(roster->ranks, number);
    if (!rank->record.pid)
        rank->record = (RankRecord){ .pid = roster->table->ranks[number].pid, RANK_NONE };
    return (pid_t)rank->record.pid > 0 ? rank : NULL;
}

static const KnownLane *meet_lane(Roster *roster, uint32_t number)
{
    if (number >= LANES_MAX || !roster->table->lanes[number].is_ready)
        return NULL;
    const Lane *lane = &roster->table->lanes[number];
    KnownLane *known = grown_to(roster->lanes, number);
    const KnownRank *rank = known->thread ? NULL : meet_rank(roster, known->rank = lane->rank);
    if (rank)
        known->thread = writer_intern(
            roster->writer, RECORD_THREAD,
            &(ThreadRecord){ rank->record.pid, lane->tid, text_of(roster, lane->name, sizeof lane->name) });
    return known->thread ? known : NULL;
}

static Id frame_before(Roster *roster, uint32_t lane, uint64_t address)
{
    if (!address || !roster->listener)
        return 0;
    uint32_t pid = roster_rank_of(roster, lane)->record.pid;
    return frame_of_call(stack_namer_process(listener_namer(roster->listener), pid, monotonic_ns()), address);
}

static void meet(Roster *roster, uint32_t number)
{
    KnownTally *tally = grown_to(roster->tallies, number);
    TallyKey key = tally->key = roster->table->tallies[number].key;
    const KnownLane *lane = meet_lane(roster, tally->lane = roster->table->tallies[number].lane);
    tally->is_met = lane;
    if (!lane || key.what >= (uint16_t)ACTIVITY_COUNT)
        return;
    ActivityRecord activity = {
        lane->thread,
        writer_text(roster->writer, activities[key.what].name),
        activities[key.what].kind,
        .site = frame_before(roster, tally->lane, key.site),
        .stack = tally->stack,
        .region = frame_before(roster, tally->lane, key.region),
        .member = key.member,
    };
    tally->is_poll = activity.kind == ACTIVITY_POLL;
    tally->activity = writer_add(roster->writer, RECORD_ACTIVITY, &activity);
}

static bool is_met(const Roster *roster, uint64_t number)
{
    return number < roster->tallies->len && g_array_index(roster->tallies, KnownTally, number).is_met;
}

// A tally's mappings and stack are sent before it is ready.
static void meet_tallies(Roster *roster)
{
    g_autoptr(GArray) ready = g_array_new(false, false, sizeof(uint32_t));
    uint32_t used = roster->table->tallies_used;
    for (uint32_t number = roster->first_unmet; number < MIN(used, TALLIES_MAX); number++)
        if (!is_met(roster, number) && roster->table->tallies[number].is_ready)
            g_array_append_val(ready, number);
    if (roster->listener)
        listener_drain(roster->listener, false);
    else
        injection_drain(roster->injection, NULL, NULL);
    ARRAY_FOR_EACH(const uint32_t, number, ready)
        meet(roster, *number);
    while (is_met(roster, roster->first_unmet))
        roster->first_unmet++;
}

const KnownTally *roster_meet_tally(Roster *roster, uint64_t number)
{
    if (number && number < TALLIES_MAX && roster->table->tallies[number].is_ready)
        meet_tallies(roster);
    return is_met(roster, number) ? &g_array_index(roster->tallies, KnownTally, number) : NULL;
}

static Id members_text(const Roster *roster, const uint32_t *shared, uint32_t count)
{
    g_autofree uint32_t *members = g_new(uint32_t, count + 1);
    memcpy(members, shared, count * sizeof *members);
    g_autofree char *text = count ? hpc_members_text(members, count) : NULL;
    return writer_text(roster->writer, text);
}

Id roster_communicator(Roster *roster, uint32_t number)
{
    Id id = (Id)int_map_get(&roster->communicators, number);
    HpcTrace *trace = trace_of(roster->table);
    if (id || !number || number >= COMMUNICATORS_MAX || !trace->communicators[number].is_ready)
        return id;
    SharedCommunicator shared = trace->communicators[number];
    atomic_signal_fence(memory_order_seq_cst);
    const KnownRank *rank = meet_rank(roster, shared.rank);
    if (!rank || (uint64_t)shared.members + shared.size + shared.remote_size > MEMBERS_MAX)
        return 0;
    const uint32_t *members = &trace->members[shared.members];
    id = writer_add(roster->writer, RECORD_COMMUNICATOR,
                    &(CommunicatorRecord){ rank->record.pid, shared.key, shared.size + shared.remote_size,
                                           shared.place, members_text(roster, members, shared.size),
                                           members_text(roster, members + shared.size, shared.remote_size) });
    int_map_set(&roster->communicators, number, id);
    return id;
}

// True if its stage is new, or it has gone.
static bool update_rank(Roster *roster, KnownRank *known, const Rank *rank)
{
    if (!proc_is_running((pid_t)known->record.pid)) {
        uint64_t ended = rank->ended, finalising = rank->finalising;
        known->end = ended ? MAX(ended, finalising) : roster->now.ticks;
    }
    uint32_t stage = rank->stage, before = known->record.stage;
    known->record.stage = MIN(stage, STAGE_ABORTED);
    return known->end || known->record.stage != before;
}

bool roster_update(Roster *roster)
{
    roster->now = tick_clock_read(&roster->clock);
    bool has_news = false;
    uint32_t used = roster->table->ranks_used;
    for (uint32_t number = 0; number < MIN(used, RANKS_MAX); number++) {
        KnownRank *known = meet_rank(roster, number);
        if (known && !known->end)
            has_news |= update_rank(roster, known, &roster->table->ranks[number]);
    }
    meet_tallies(roster);
    return has_news;
}

void roster_settle(Roster *roster, uint64_t patience_ns)
{
    if (roster->listener)
        converter_settle(listener_namer(roster->listener)->converter, roster->now.ns, patience_ns);
}

static Id cpus_text(const Roster *roster, const Rank *rank)
{
    g_autoptr(GArray) cpus = g_array_new(false, false, sizeof(int));
    for (int word = 0; word < CPU_WORDS; word++)
        for (uint64_t bits = rank->cpus[word]; bits; bits &= bits - 1)
            g_array_append_vals(cpus, &(int){ 64 * word + __builtin_ctzll(bits) }, 1);
    g_autofree char *text = cpus->len ? number_list_to_text(cpus) : NULL;
    return writer_text(roster->writer, text);
}

static uint64_t peak_bytes_of(uint32_t pid)
{
    g_autofree char *status = file_text("/proc/%u/status", pid),
                    *peak = status ? text_field(status, "VmHWM") : NULL;
    return peak ? g_ascii_strtoull(peak, NULL, 10) * KIB : 0;
}

void roster_write_ranks(Roster *roster, uint64_t time_ns)
{
    TickClock *clock = &roster->clock;
    for (guint number = 0; number < roster->ranks->len; number++) {
        KnownRank *known = &g_array_index(roster->ranks, KnownRank, number);
        const Rank *rank = &roster->table->ranks[number];
        RankRecord *record = &known->record;
        if ((pid_t)record->pid <= 0 || known->is_done)
            continue;
        record->time_ns = time_ns;
        if (record->stage >= STAGE_RUNNING && rank->ranks) {
            record->rank = rank->rank;
            record->ranks = rank->ranks;
            record->library = text_of(roster, rank->library, sizeof rank->library);
            record->initialised_ns = tick_clock_time_ns(clock, rank->initialised);
            record->finalising_ns = rank->finalising ? tick_clock_time_ns(clock, rank->finalising) : 0;
        }
        record->cpus = cpus_text(roster, rank);
        record->began_ns = tick_clock_time_ns(clock, rank->began);
        record->seen_ns = tick_clock_time_ns(clock, known->end ? known->end : roster->now.ticks);
        uint64_t peak_bytes = known->end ? 0 : peak_bytes_of(record->pid);
        record->peak_bytes = MAX(record->peak_bytes, peak_bytes);
        writer_add(roster->writer, RECORD_RANK, record);
        known->is_done = known->end;
    }
}

Stay roster_stay(Roster *roster, uint32_t number)
{
    const Lane *lane = &roster->table->lanes[number];
    uint64_t since = lane->since, until = lane->until;
    uint32_t tally = lane->tally;
    const KnownTally *known = roster_tally(roster, tally);
    if (!since || !known || !known->activity || known->lane != number)
        return (Stay){ 0 };
    uint64_t end = roster_rank_of(roster, number)->end, ticks = roster->table->tallies[tally].ticks;
    bool goes_on = !until || known->key.what != WHAT_OMP_JOIN;
    end = !goes_on ? until : end ? end : roster->now.ticks;
    return lane->since == since ? (Stay){ tally, since, MAX(since, end), ticks, goes_on } : (Stay){ 0 };
}
