// The library that times a program's waits. docs/locks.md describes it.
// All here is async-signal-safe, takes no lock, and leaves errno alone.
#pragma once

#include "inject/common/next.h"
#include "inject/locks/table.h"

#include <time.h>

// For what must see the wrapper's own frame and return address, or is on the path of every call.
#define INLINE __attribute__((always_inline)) static inline
#define CALLER ((uintptr_t)__builtin_return_address(0))

typedef struct {
    LockTable *table; // NULL if this process is not watched
    uint32_t number;
    uint64_t clock_cost_ns;
} Program;

// A function that ends by releasing a lock is often gone from the stack by then.
typedef struct {
    uintptr_t address;
    uintptr_t caller;
    bool is_drawn; // to be timed
} Taking;

enum { TAKING_BITS = 4, UNPOSTED_MAX = 4 };

typedef struct {
    Taking takings[1 << TAKING_BITS];   // the latest, by hash
    const void *unposted[UNPOSTED_MAX]; // semaphores that it has taken
    uint64_t random;
    Lock *_Atomic awaited;
    Waiter *waiter; // NULL if Sonde cannot see the thread's waits before they end
    uint64_t began_ns;
} Thread;

#pragma GCC visibility push(hidden)

extern Program program;
extern __thread Thread this_thread;

// Knuth's generator, whose upper half is the good one.
static inline uint32_t random_bits(void)
{
    return (uint32_t)((this_thread.random = this_thread.random * UINT64_C(6364136223846793005) + 1) >> 32);
}

INLINE Taking *taking_of(uintptr_t address)
{
    return &this_thread.takings[hash_of(address, TAKING_BITS)];
}

// index.c: from addresses to entries.

enum { INDEX_BITS = 15 };
extern _Atomic uint32_t index_chains[1 << INDEX_BITS];

// NULL unless it has been waited for.
INLINE Lock *index_find(const volatile void *address)
{
    _Atomic uint32_t *chain = &index_chains[hash_of((uintptr_t)address, INDEX_BITS)];
    for (uint32_t at = atomic_load_explicit(chain, memory_order_acquire); __builtin_expect(at, 0);) {
        Lock *lock = &program.table->locks[at];
        if (lock->address == (uintptr_t)address && !LOAD(lock->is_retired))
            return lock;
        at = lock->next;
    }
    return NULL;
}

// KIND_SIGNAL stands for any semaphore.
Lock *index_enter(uintptr_t address, Kind kind, uintptr_t caller);
// `caller` is 0 for a lock that is destroyed.
void index_note_made(uintptr_t address, uintptr_t caller, bool guards);
// From now on, this semaphore is no lock.
void index_note_signals(uintptr_t address);
void index_clear(void);

// waits.c

// Calls a function that waits, with its arguments, and times it. `key` tells what is waited for.
long wait_in(AnyFunction *function, const long arguments[6], uintptr_t key, Kind kind, uintptr_t caller);
// The two ends of that. `place` must stay valid in between.
Lock *wait_begin(uintptr_t key, Kind kind, uintptr_t caller, StackMark place);
typedef enum { WAIT_SUCCEEDED, WAIT_GAVE_UP, WAIT_REFUSED, WAIT_ABANDONED } WaitEnd;
void wait_end(WaitEnd end);
void note_length_of_wait(Lock *lock, uint64_t waited_ns);

static inline uint64_t add_to_queue(Lock *lock, uint64_t step)
{
    return atomic_fetch_add(&lock->queue, step) + step;
}

// The key of a wait for nothing in particular. Callers at different depths get different ones.
INLINE uintptr_t key_of_place(uintptr_t caller)
{
    return (caller ^ (uintptr_t)__builtin_frame_address(0) << 24) | UINT64_C(1) << 63;
}

// holds.c

// A hold or a wait, and all those that it stands for.
typedef struct {
    uint64_t total_ns;  // that its lock has been waited for so far
    uint64_t waited_ns; // by others for a hold, or by the thread itself
    uint64_t holds;
    uint64_t held_ns;
} Episode;

void hold_time(Lock *lock, uint32_t spacing);
// A thread has begun to wait, or has got the lock by waiting. `queue` is as it left it.
void hold_note_waiter(Lock *lock, uint64_t queue, uint64_t now_ns);
void hold_hand_over(Lock *lock, uint64_t queue, uint64_t now_ns);
// Before the lock is released, and after. With `goes_on`, other threads still hold it.
Episode hold_end(Lock *lock, bool goes_on);
void hold_account(Lock *lock, Episode hold);

INLINE void hold_begin(Lock *lock, Taking *taking)
{
    uint32_t spacing = LOAD(lock->spacing);
    taking->is_drawn = (uint64_t)random_bits() >> (32 - spacing) == 0;
    if (taking->is_drawn)
        hold_time(lock, spacing);
}

// A mutex's own word tells whether anyone waits, and the holder has that in its cache.
enum { HAS_NO_SLEEPERS = 1, HAS_SLEEPERS = 2 };

// NULL unless the hold that ends now is of interest.
INLINE Lock *hold_find_marked(const volatile void *address, bool is_mutex)
{
    int word = is_mutex ? *(const volatile int *)address : 0;
    const Taking *taking = taking_of((uintptr_t)address);
    if (word == HAS_NO_SLEEPERS && taking->address == (uintptr_t)address && !taking->is_drawn)
        return NULL;
    Lock *lock = index_find(address);
    return lock && (word == HAS_SLEEPERS || LOAD(lock->mark)) ? lock : NULL;
}

// woken.c

// The threads that a condition's signals have woken, and that do not have its mutex back yet.
typedef struct {
    _Alignas(64) _Atomic uintptr_t mutex;
    _Atomic uint32_t threads;
    _Atomic uint64_t since_ns;    // the latest time that the hold under way can have begun to keep them out
    _Atomic uint64_t kept_out_ns; // by all holds so far
} Woken;

enum { WOKEN_BITS = 10 };
extern Woken woken_slots[1 << WOKEN_BITS];

INLINE Woken *woken_slot(uintptr_t mutex)
{
    return &woken_slots[hash_of(mutex, WOKEN_BITS)];
}

INLINE bool woken_are_kept_out(const volatile void *mutex)
{
    Woken *woken = woken_slot((uintptr_t)mutex);
    return __builtin_expect(*(const volatile int *)mutex == HAS_SLEEPERS, false) && LOAD(woken->threads) &&
           LOAD(woken->mutex) == (uintptr_t)mutex;
}

// As wait_in(), for a condition and its mutex.
long woken_wait_in(AnyFunction *function, const long arguments[6], uintptr_t caller);
void woken_note_signal(const void *address, bool wakes_all);
// Adds to a hold that ends and has kept them out. Returns the mutex's entry; `lock` is that or NULL.
Lock *woken_note_release(uintptr_t mutex, Lock *lock, Episode *hold, uintptr_t caller);

// sample.c. Sends the stack, with a chance that grows with the time waited.
void sample_stack(const Lock *lock, bool is_holder, Episode hold);

#pragma GCC visibility pop
