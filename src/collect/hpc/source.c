// The MPI calls and OpenMP regions of a launched program, as the library in inject/mpi/ counts them.
#include "collect/hpc/source.h"

#include "collect/hpc/ring_reader.h"
#include "collect/hpc/totals.h"

#include <linux/futex.h>

enum {
    SLOTS = 1024,
    // Totals are written ever more seldom, so that they stay small: at most this small a part of a run is
    // lost if Sonde itself is killed.
    WRITE_PAUSE_DIVISOR = 8,
};

#define LOOK_PERIOD_NS (100 * NS_PER_MS)
#define WRITE_PERIOD_MIN_NS (200 * NS_PER_MS)
#define WRITE_PERIOD_MAX_NS (10 * NS_PER_S)
// How long a rank that aborts waits for its lines.
#define ABORT_PATIENCE_NS (2 * NS_PER_S)
#define STALL_WORTH_NOTING_NS (10 * NS_PER_MS)

typedef struct {
    Source base;
    const Plan *plan;
    Writer *writer;
    Injection *injection;
    HpcTable *table;
    GThread *thread;

    GMutex mutex; // of all that follows
    bool is_stopping;
    Roster *roster;
    RingReader *rings; // NULL below HPC_GRAPHIC
    GArray *written;
    uint64_t written_ns, next_write_ns; // since the origin
    uint32_t shortfalls_noted;
} HpcSource;

static const char *const shortfall_notes[SHORTFALL_COUNT] = {
    [SHORT_OF_CALLS] =
        "MPI was loaded, but no call to it was seen. Either the program made none, or it reaches MPI "
        "past the dynamic linker, as with dlsym() on the library's own handle.",
    [SHORT_OF_ABI] = MPI_UNMEASURED_NOTE "its library has neither Open MPI's binary interface nor MPICH's.",
    [SHORT_OF_INIT] = MPI_UNMEASURED_NOTE "its calls had no MPI_Init before them, as in a session.",
    [SHORT_OF_ROOM] =
        "There was no room for all the processes, threads and requests that used MPI or OpenMP, so "
        "their totals are too low.",
    [SHORT_OF_SITES] =
        "There were too many call sites, regions and peers. Totals by function are whole, but later "
        "calls have no site, and later pairs and sizes are missing.",
    [SHORT_OF_EVENTS] =
        "Some threads' events are missing: over 1024 threads had them, or Sonde did not get to "
        "read them. Their totals are whole.",
    [SHORT_OF_COMMUNICATORS] =
        "There were too many communicators to tell apart, so the messages of the later ones "
        "cannot be matched.",
    [SHORT_OF_TASKS] =
        "Of over 512 OpenMP task directives, the later ones' time counts as that of the wait in "
        "which they ran.",
    [SHORT_OF_OPENMP_TOOL] =
        "OpenMP was not measured: its runtime takes one tool, and OMP_TOOL_LIBRARIES names "
        "another.",
};

static void note_shortfalls(HpcSource *source)
{
    uint32_t fresh = source->table->shortfalls & ~source->shortfalls_noted;
    source->shortfalls_noted |= fresh;
    for (Shortfall shortfall = 0; shortfall < SHORTFALL_COUNT; shortfall++)
        if (fresh & 1U << shortfall)
            writer_note(source->writer, "%s", shortfall_notes[shortfall]);
}

static bool any_has_aborted(const Roster *roster)
{
    ARRAY_FOR_EACH(const KnownRank, rank, roster->ranks)
        if (rank->record.stage == STAGE_ABORTED && !rank->end)
            return true;
    return false;
}

static void look(HpcSource *source, bool must_write, bool is_last)
{
    Roster *roster = source->roster;
    must_write |= roster_update(roster);
    bool has_many_events = source->rings && ring_reader_drain(source->rings);
    if (roster->now.ns < roster->clock.origin_ns)
        return;
    uint64_t now_ns = roster->now.ns - roster->clock.origin_ns, limit_ns = source->plan->duration_ns;
    now_ns = limit_ns ? MIN(now_ns, limit_ns) : now_ns;
    must_write |= now_ns >= source->next_write_ns && roster->ranks->len;
    if (!must_write && !has_many_events)
        return;
    if (source->rings)
        ring_reader_write(source->rings, source->written_ns, is_last);
    if (must_write) {
        roster_write_ranks(roster, source->written_ns);
        totals_write(roster, source->written, true, source->written_ns);
        note_shortfalls(source);
        roster_settle(roster, any_has_aborted(roster) ? ABORT_PATIENCE_NS : 0);
        source->next_write_ns =
            now_ns + CLAMP(now_ns / WRITE_PAUSE_DIVISOR, WRITE_PERIOD_MIN_NS, WRITE_PERIOD_MAX_NS);
    }
    writer_flush_ranks(source->writer, source->written_ns = now_ns);
}

static void *read_until_stopped(void *context)
{
    HpcSource *source = context;
    HpcTable *table = source->table;
    for (uint32_t bell = 0, answered = 0;;) {
        RAW(futex, &table->bell, FUTEX_WAIT, bell, &((struct timespec){ .tv_nsec = LOOK_PERIOD_NS }));
        bell = table->bell;
        uint32_t asked = table->asked;
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&source->mutex);
        if (source->is_stopping)
            return NULL;
        look(source, asked != answered, false);
        if (asked == answered)
            continue;
        table->answered = answered = asked;
        RAW(futex, &table->answered, FUTEX_WAKE, INT_MAX);
    }
}

static void poll_hpc(Source *base, const Tick *tick)
{
    HpcSource *source = (HpcSource *)base;
    if (!tick->is_first && !tick->is_last)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&source->mutex);
    Roster *roster = source->roster;
    if (tick->is_first) {
        roster_update(roster);
        totals_write(roster, source->written, false, 0);
        roster->clock.origin_ns = tick->origin_ns;
        return;
    }
    look(source, true, true);
    source->is_stopping = true;
    uint64_t stalled_ns = tick_clock_length_ns(&roster->clock, source->table->stalled_ticks);
    if (stalled_ns >= STALL_WORTH_NOTING_NS)
        writer_note(
            source->writer,
            "Events came faster than Sonde could write them, which held their threads up for %.2f s in all.",
            seconds_of(stalled_ns));
}

static void destroy(Source *base)
{
    HpcSource *source = (HpcSource *)base;
    g_mutex_lock(&source->mutex);
    source->is_stopping = true;
    g_mutex_unlock(&source->mutex);
    source->injection->shared->phase = CHANNEL_CLOSED;
    source->table->bell++;
    RAW(futex, &source->table->bell, FUTEX_WAKE, 1);
    g_thread_join(source->thread);

    g_clear_pointer(&source->rings, ring_reader_free);
    roster_free(source->roster);
    g_array_unref(source->written);
    injection_free(source->injection);
    g_mutex_clear(&source->mutex);
    g_free(source);
}

Source *hpc_source_new(const SourceParts *parts, GError **error)
{
    static const InjectedLibrary library = { "mpi", "measured",
                                             "Its use of MPI and OpenMP is timed by a library inside it" };
    HpcPlan hpc = parts->plan->hpc;
    bool has_stacks = hpc.call_stacks && hpc.level != HPC_SUMMARY;
    ChannelSettings settings = {
        .slot_count = SLOTS,
        .table_bytes = sizeof(HpcTable) + (hpc.level == HPC_GRAPHIC ? sizeof(HpcTrace) : 0),
        .stack_bytes = MESSAGE_BODY_BYTES,
    };
    const char *path;
    Injection *injection =
        injection_require(&library, settings, parts->writer, parts->plan->command[0], &path, error);
    if (!injection)
        return NULL;
    Roster *roster = roster_new(injection, hpc.level);
    roster->table->level = hpc.level;
    roster->table->mpi_only = hpc.mpi_only;
    roster->table->call_stacks = has_stacks;
    g_strlcpy(roster->table->job_table, parts->plan->job_table ? parts->plan->job_table : "",
              PRELOAD_PATH_BYTES);
    HpcSource *source = g_new(HpcSource, 1);
    *source = (HpcSource){
        .base = { poll_hpc, destroy, path },
        .plan = parts->plan,
        .writer = parts->writer,
        .injection = injection,
        .table = roster->table,
        .roster = roster,
        .rings = hpc.level == HPC_GRAPHIC ? ring_reader_new(roster) : NULL,
        .written = g_array_new(false, true, sizeof(Written)),
    };
    g_mutex_init(&source->mutex);
    source->thread = g_thread_new("sonde-hpc", read_until_stopped, source);
    return &source->base;
}
