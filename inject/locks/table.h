// What the locks library counts, in memory that Sonde shares: so it is not lost when the program dies.
// A lock gets an entry when it is first waited for. Sonde trusts none of it.
#pragma once

#include "inject/common/channel.h"

enum { TABLE_LOCKS_MAX = 1 << 18, TABLE_WAITERS_MAX = 1 << 15 };

// As LockKind of a recording.
typedef enum {
    KIND_MUTEX,
    KIND_READ_WRITE,
    KIND_SPIN,
    KIND_SEMAPHORE,
    KIND_FUTEX,
    KIND_SIGNAL,
    KIND_CONDITION,
    KIND_BARRIER,
    KIND_SLEEP,
    KIND_COUNT,
} Kind;

// Whether threads wait for it because another holds it.
static inline bool kind_has_holder(Kind kind)
{
    return kind <= KIND_FUTEX;
}

// Whether its holds have a start that can be seen.
static inline bool kind_has_holds(Kind kind)
{
    return kind <= KIND_SPIN;
}

// A hold this long counts once, whoever marked it. A shorter one counts only if it was drawn, and then for
// all that it was drawn from. See holds.c.
enum { LONG_HOLD_NS = 20000 };

// A queue is one word, so that it is read whole: the number of waiters, and above that the sum of the times
// at which waits ended, less the sum of those at which they began. That gives the time waited up to any
// moment, by the waits that go on too.
enum { QUEUE_LENGTH_BITS = 16 };

static inline uint64_t queue_step(uint64_t time_ns)
{
    return 1 - (time_ns << QUEUE_LENGTH_BITS);
}

static inline uint32_t queue_length(uint64_t queue)
{
    return (uint16_t)queue;
}

// It wraps after 78 hours, so only differences count.
static inline uint64_t queue_waited_ns(uint64_t queue, uint64_t now_ns)
{
    return (queue - queue_length(queue) * queue_step(now_ns)) >> QUEUE_LENGTH_BITS;
}

// 0 if the later reading is the smaller, as when a wait had ended and was not yet out of the queue.
static inline uint64_t queue_growth_ns(uint64_t earlier_ns, uint64_t later_ns)
{
    int64_t growth = (int64_t)((later_ns - earlier_ns) << QUEUE_LENGTH_BITS);
    return growth > 0 ? (uint64_t)growth >> QUEUE_LENGTH_BITS : 0;
}

typedef struct {
    // Each call on the lock reads these, and few write them.
    _Alignas(128) uintptr_t address;
    uint32_t next; // in the process's index
    uint32_t kind;
    _Atomic bool is_retired;  // the lock was destroyed
    _Atomic uint32_t spacing; // one hold in 2 to this power is timed
    _Atomic uint32_t program; // set last: see LockTable
    uint32_t pid;
    uintptr_t made_by;      // the return address of the call that initialised it, or 0
    uintptr_t first_caller; // and of the first that waited

    // One cache line, which a thread may have to fetch while it holds the lock.
    _Alignas(128) _Atomic uint64_t queue;
    _Atomic uint64_t waits;
    _Atomic uint64_t longest_ns;
    _Atomic uint64_t mark; // see holds.c
    _Atomic uint64_t mark_waited_ns;
    _Atomic uint32_t most_waiters;
    _Atomic uint64_t timed_at_ns; // when a hold was last drawn
    _Atomic uint64_t ended_at_ns; // and when one was last seen to end

    _Atomic uint64_t mutex_waits;
    _Atomic uint64_t holds;
    _Atomic uint64_t held_ns;

    // Of a condition: see woken.c.
    _Atomic uintptr_t mutex;
    _Atomic uint64_t signalled_at_ns;
} Lock;

// A shorter wait will soon send its own stack. A longer one may never end, so Sonde takes that from outside.
enum { LONG_WAIT_NS = 2000000 };

// A thread, and the wait that it is in.
typedef struct {
    _Alignas(64) _Atomic uint32_t program; // 0 if the entry is free
    _Atomic uint32_t tid;                  // set last
    uint32_t pid;
    uint32_t lock;
    _Atomic uint64_t began_ns;     // 0 if it does not wait
    _Atomic uint64_t unsampled_ns; // since when no stack stands for the wait: Sonde moves it on
    uintptr_t stack_high;
    StackMark place;
} Waiter;

// MessageHead.details of a sample. Its value is the time waited that it stands for.
enum { DETAIL_LOCK, DETAIL_IS_HOLDER, DETAIL_HOLDS, DETAIL_HELD_NS };

typedef struct {
    _Atomic uint32_t programs; // how many have started: each fork() and exec() takes the next number
    _Atomic uint32_t locks_used;
    _Atomic uint32_t waiters_used;
    // Sonde sets these. A stack is sent for each period waited, and more often for new locks while they last.
    _Atomic uint64_t period_ns;
    _Atomic int32_t early_samples;
    Waiter waiters[TABLE_WAITERS_MAX];
    Lock locks[TABLE_LOCKS_MAX]; // the first, one of each kind, stand for all that find no room
} LockTable;
