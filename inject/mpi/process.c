// Gives a process its entry when it first uses MPI or OpenMP, and each such thread a lane.
#include "inject/mpi/abi.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <sys/prctl.h>

Measured measured;
__thread Thread *this_thread;

static uint64_t began;
static SpinLock lock;
// Threads may come and go by the million, so a new one takes the lane of one that has ended.
static Thread *spares;

bool process_is_watched(void)
{
    return library_is_active() && raw_is_file(library.path, library.settings.library);
}

void process_fall_short(Shortfall shortfall)
{
    if (measured.table && !(LOAD(measured.table->shortfalls) & 1U << shortfall))
        measured.table->shortfalls |= 1U << shortfall;
}

void process_ring_bell(void)
{
    measured.table->bell++;
    RAW(futex, &measured.table->bell, FUTEX_WAKE, 1);
}

void process_sync(void)
{
    enum { PAUSE_NS = 100000000, PAUSES_MAX = 50 };
    HpcTable *table = measured.table;
    uint32_t ticket = ++table->asked, answered;
    process_ring_bell();
    for (int pauses = 0; pauses < PAUSES_MAX && process_is_watched(); pauses++) {
        if ((int32_t)((answered = table->answered) - ticket) >= 0)
            return;
        RAW(futex, &table->answered, FUTEX_WAIT, answered, &((struct timespec){ .tv_nsec = PAUSE_NS }));
    }
}

uint32_t process_take(_Atomic uint32_t *used, uint32_t count, uint32_t most)
{
    for (uint32_t first = *used; first <= most && count <= most - first;)
        if (atomic_compare_exchange_weak(used, &first, first + count))
            return first;
    return UINT32_MAX;
}

void process_note_cpus(void)
{
    uint64_t cpus[CPU_WORDS] = { 0 };
    RAW(sched_getaffinity, 0, sizeof cpus, cpus);
    for (size_t word = 0; word < CPU_WORDS; word++)
        if (cpus[word])
            measured.rank->cpus[word] |= cpus[word];
}

static Rank *rank_new(void)
{
    uint32_t number = process_take(&measured.table->ranks_used, 1, RANKS_MAX);
    if (number == UINT32_MAX)
        return NULL;
    Rank *rank = &measured.table->ranks[number];
    rank->pid = (uint32_t)library.pid;
    rank->began = began;
    rank->is_ready = true;
    return rank;
}

static Thread *thread_new(void)
{
    enum { INDEX_SIZE = 128 };
    HpcTable *table = measured.table;
    uint32_t number = process_take(&table->lanes_used, 1, LANES_MAX);
    Thread *thread = number == UINT32_MAX ? NULL : malloc(sizeof *thread);
    Tally **index = thread ? calloc(INDEX_SIZE, sizeof *index) : NULL;
    if (!index) {
        free(thread);
        return NULL;
    }
    Lane *lane = &table->lanes[number];
    *thread = (Thread){ lane, .index = index, .index_mask = INDEX_SIZE - 1 };
    if (measured.level == LEVEL_GRAPHIC) {
        lane->ring = process_take(&table->rings_used, 1, RINGS_MAX) + 1;
        thread->ring = lane->ring ? trace_of(table)->rings[lane->ring - 1] : NULL;
        if (!lane->ring)
            process_fall_short(SHORT_OF_EVENTS);
    }
    lane->rank = (uint32_t)(measured.rank - table->ranks);
    lane->tid = (uint32_t)RAW(gettid);
    RAW(prctl, PR_GET_NAME, lane->name);
    lane->is_ready = true;
    return thread;
}

Thread *thread_meet(void)
{
    if (!library_start() || !measured.table || LOAD(measured.table->shortfalls) & 1U << SHORT_OF_ROOM)
        return NULL;
    library_introduce();
    bool is_main = RAW(gettid) == library.pid;
    spin_lock(&lock);
    measured.rank = measured.rank ? measured.rank : rank_new();
    Thread *thread = is_main ? NULL : spares;
    spares = thread ? thread->next_spare : spares;
    spin_unlock(&lock);
    if (measured.rank && !thread)
        thread = thread_new();
    if (thread)
        process_note_cpus();
    else
        process_fall_short(SHORT_OF_ROOM);
    return this_thread = thread;
}

static void end_thread(void)
{
    Thread *thread = this_thread;
    if (!thread)
        return;
    thread_settle(thread);
    thread_switch(thread, NULL, ticks());
    thread->place = (Place){ 0 };
    thread->mpi_frame = thread->teams_led = 0;
    this_thread = NULL;
    if (thread->lane->tid == library.pid)
        return;
    spin_lock(&lock);
    thread->next_spare = spares;
    spares = thread;
    spin_unlock(&lock);
}

static void begin_process(void)
{
    HpcTable *table = library_table();
    measured = (Measured){ table,           NULL, table->level, table->has_cycle_counter, table->call_stacks,
                           !table->mpi_only };
    began = ticks();
}

static void begin_child(void)
{
    this_thread = spares = NULL;
    measured.rank = NULL;
    lock = false;
    abi.is_running = false;
    began = ticks();
}

// Sonde reads the peak of its memory, and opens its files, while it still lives.
__attribute__((destructor)) static void end_process(void)
{
    if (!library_is_active() || library.pid != RAW(getpid))
        return;
    if (abi_was_bypassed())
        process_fall_short(SHORT_OF_CALLS);
    if (!measured.rank)
        return;
    measured.rank->ended = ticks();
    process_sync();
}

const Hooks hooks = {
    .thread_ends = end_thread,
    .process_began = begin_process,
    .forked = begin_child,
    .is_often_silent = true,
};
