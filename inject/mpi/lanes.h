// Keeps the time of each thread. It is in one activity or in none, and its time goes to that one's tally.
#pragma once

#include "inject/common/library.h"
#include "inject/mpi/table.h"

#define LIKELY(condition) __builtin_expect(!!(condition), true)
#define UNLIKELY(condition) __builtin_expect(!!(condition), false)
#define RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0))

typedef struct {
    HpcTable *table; // NULL if this process is not measured
    Rank *rank;      // NULL until it uses MPI or OpenMP
    Level level;
    bool has_cycle_counter, call_stacks;
    bool measures_openmp;
} Measured;

extern Measured measured;

// Where a thread is among parallel regions.
typedef struct {
    uint64_t region;
    uint16_t member;
    Tally *work; // what it goes back to after a wait: the region's work, or that of tasks
} Place;

typedef struct Thread Thread;

struct Thread {
    Lane *lane;
    Tally *current; // or NULL
    uint64_t since;
    Place place;

    Tally **index; // a hash table, at most half full
    size_t index_mask, index_count;

    Entry *ring;      // NULL if it keeps no events
    uint64_t written; // to it
    uint64_t look_at; // how many it may have written before it looks whether Sonde keeps up

    uintptr_t mpi_frame; // of the MPI call that it is in, or 0
    Tally *before_mpi;
    void *scratch; // for that call
    size_t scratch_bytes;

    struct Team *teams; // those that it leads: see openmp/teams.h
    size_t teams_led;
    Thread *next_spare;
};

extern __thread Thread *this_thread;

// process.c. NULL if the thread is not measured.
Thread *thread_meet(void);
bool process_is_watched(void);
void process_note_cpus(void);
void process_fall_short(Shortfall shortfall);
void process_ring_bell(void);
// Returns once Sonde has written all that there is so far, or has gone.
void process_sync(void);
// The first of `count` new entries of an array in the table, or UINT32_MAX.
uint32_t process_take(_Atomic uint32_t *used, uint32_t count, uint32_t most);

static inline Thread *thread_get(void)
{
    return LIKELY(this_thread) ? this_thread : thread_meet();
}

static inline uint64_t ticks(void)
{
    return ticks_now(measured.has_cycle_counter);
}

typedef _Atomic bool SpinLock;

static inline void spin_lock(SpinLock *lock)
{
    for (int tries = 1; LOAD(*lock) || atomic_exchange_explicit(lock, true, memory_order_acquire); tries++)
        if (tries % 256 == 0)
            RAW(sched_yield);
}

static inline void spin_unlock(SpinLock *lock)
{
    RELEASE(*lock, false);
}

// lanes.c
Tally *tally_find(Thread *thread, const TallyKey *key);
// False if the thread keeps no events.
bool ring_make_room(Thread *thread);
uint32_t stack_hash(void);

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static inline uint64_t key_tail(TallyKey key)
{
    return key.what | (uint64_t)key.member << 16 | (uint64_t)key.other << 32;
}

static inline size_t key_hash(TallyKey key)
{
    return hash_mix(key.site + 3 * key.region, key_tail(key));
}

static inline bool keys_are_equal(TallyKey a, TallyKey b)
{
    return a.site == b.site && a.region == b.region && key_tail(a) == key_tail(b);
}

static inline Tally *tally_of(Thread *thread, TallyKey key)
{
    for (size_t at = key_hash(key);; at++) {
        Tally *tally = thread->index[at & thread->index_mask];
        if (UNLIKELY(!tally))
            return tally_find(thread, &(TallyKey){ key.site, key.region, key.what, key.member, key.other });
        if (LIKELY(keys_are_equal(tally->key, key)))
            return tally;
    }
}

static inline uint32_t tally_number(const Tally *tally)
{
    return tally ? (uint32_t)(tally - measured.table->tallies) : 0;
}

// Its own thread alone writes a tally.
static inline void tally_add(_Atomic uint64_t *total, uint64_t amount)
{
    STORE(*total, LOAD(*total) + amount);
}

// The tally of something that the thread does where it is now, counted once more.
static inline Tally *activity_begin(Thread *thread, What what, uintptr_t site, uint32_t stack)
{
    TallyKey key = { measured.level ? site : 0, thread->place.region, what, thread->place.member, stack };
    Tally *tally = tally_of(thread, key);
    tally_add(&tally->count, 1);
    return tally;
}

// Field by field: a wider copy of what has just been written stalls the CPU.
__attribute__((always_inline)) static inline void ring_add(Thread *thread, Entry entry)
{
    if (UNLIKELY(thread->written == thread->look_at) && !ring_make_room(thread))
        return;
    Entry *room = &thread->ring[thread->written++ % RING_ENTRIES];
    room->head = entry.head;
    room->peer = entry.peer;
    room->tag = entry.tag;
    room->bytes = entry.bytes;
    room->request = entry.request;
    RELEASE(thread->lane->written, thread->written);
}

// Ends what the thread is in, and has it go on with `next`, which may be NULL.
static inline void thread_switch(Thread *thread, Tally *next, uint64_t now)
{
    Lane *lane = thread->lane;
    Tally *current = thread->current;
    uint64_t since = thread->since;
    // The counters of two CPUs may differ a little.
    now = now > since ? now : since;
    STORE(lane->since, 0);
    atomic_thread_fence(memory_order_release);
    if (current)
        tally_add(&current->ticks, now - since);
    STORE(lane->tally, tally_number(next));
    RELEASE(lane->since, now);
    thread->current = next;
    thread->since = now;
    if (current && thread->ring)
        ring_add(thread, (Entry){ ENTRY_STAY, tally_number(current), since, now });
}

// A thread that was left in the join of a region that has ended is taken out of it.
static inline void thread_settle(Thread *thread)
{
    uint64_t until = LOAD(thread->lane->until);
    if (LIKELY(!until))
        return;
    if (thread->current && thread->current->key.what == WHAT_OMP_JOIN) {
        thread_switch(thread, NULL, until);
        thread->place = (Place){ 0 };
    }
    STORE(thread->lane->until, 0);
}
