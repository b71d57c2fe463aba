// A hold is measured from a mark on its lock to its release. Reading the clock twice takes longer than many
// holds do, so the holders of a busy lock mark only a random part of theirs. A waiter marks any other, so
// that no long hold that matters is missed.
#include "inject/locks/locks.h"

enum {
    // The time between holds that are drawn is kept between these.
    GAP_MIN_NS = 5000,
    GAP_MAX_NS = 50000,
    UNMARKED_HOLD_NS = 4 * GAP_MAX_NS,
    IDLE_NS = 1000000,
    SPACING_MAX = 12,
    // A mark is a time above these bits: 0 for a waiter's, and else the spacing plus 1.
    MARK_BITS = 4,
};

static void set_mark(Lock *lock, uint64_t queue, uint64_t now_ns, uint32_t tag)
{
    if (!LOAD(lock->mark) &&
        atomic_compare_exchange_strong(&lock->mark, &(uint64_t){ 0 }, now_ns << MARK_BITS | tag))
        STORE(lock->mark_waited_ns, queue_waited_ns(queue, now_ns));
}

void hold_note_waiter(Lock *lock, uint64_t queue, uint64_t now_ns)
{
    set_mark(lock, queue, now_ns, 0);
}

// The waiter may have marked the lock after its release.
void hold_hand_over(Lock *lock, uint64_t queue, uint64_t now_ns)
{
    STORE(lock->mark_waited_ns, queue_waited_ns(queue, now_ns));
    STORE(lock->mark, queue_length(queue) ? now_ns << MARK_BITS : 0);
}

void hold_time(Lock *lock, uint32_t spacing)
{
    // Readers share their lock, and a mark that another has set.
    if (lock->kind != KIND_READ_WRITE)
        STORE(lock->mark, 0);
    uint64_t queue = lock->queue, now_ns = clock_ns(), gap_ns = now_ns - LOAD(lock->timed_at_ns);
    set_mark(lock, queue, now_ns, spacing + 1);
    STORE(lock->timed_at_ns, now_ns);
    if (gap_ns < GAP_MIN_NS && spacing < SPACING_MAX)
        STORE(lock->spacing, spacing + 1);
    else if (gap_ns > GAP_MAX_NS && spacing)
        STORE(lock->spacing, gap_ns > IDLE_NS ? 0 : spacing - 1);
}

// A mutex's waiter that is woken in vain goes back to sleep inside glibc, and sets no mark. But on a busy
// lock the clock is read so often that a much longer silence is one hold.
static Episode unmarked_hold(const Lock *lock, uint64_t queue, uint64_t now_ns, uint64_t ended_at_ns)
{
    uint64_t timed_at_ns = LOAD(lock->timed_at_ns),
             from_ns = timed_at_ns > ended_at_ns ? timed_at_ns : ended_at_ns;
    if (!LOAD(lock->spacing) || !queue_length(queue) || from_ns + UNMARKED_HOLD_NS > now_ns)
        return (Episode){ 0 };
    return (Episode){ queue_waited_ns(queue, now_ns), (now_ns - from_ns) * queue_length(queue), 1,
                      now_ns - from_ns };
}

Episode hold_end(Lock *lock, bool goes_on)
{
    uint64_t now_ns = clock_ns(), mark = LOAD(lock->mark) ? atomic_exchange(&lock->mark, 0) : 0,
             queue = lock->queue;
    uint64_t from_ns = mark >> MARK_BITS, tag = mark % (1 << MARK_BITS);
    uint64_t total_ns = queue_waited_ns(queue, now_ns);
    uint64_t waited_ns = queue_growth_ns(LOAD(lock->mark_waited_ns), total_ns);
    if (goes_on && queue_length(queue))
        set_mark(lock, queue, now_ns, 0);
    uint64_t ended_at_ns = LOAD(lock->ended_at_ns);
    STORE(lock->ended_at_ns, now_ns);
    if (!mark && lock->kind == KIND_MUTEX)
        return unmarked_hold(lock, queue, now_ns, ended_at_ns);
    if (!mark || from_ns > now_ns)
        return (Episode){ 0 };

    // The two halves of a mark are not written at once.
    uint64_t span_ns = now_ns - from_ns, most_ns = span_ns * LOAD(lock->most_waiters);
    waited_ns = waited_ns < most_ns ? waited_ns : most_ns;
    if (!kind_has_holds(lock->kind))
        return (Episode){ total_ns, waited_ns };
    if (span_ns >= LONG_HOLD_NS) {
        STORE(lock->spacing, 0);
        return (Episode){ total_ns, waited_ns, 1, span_ns };
    }
    uint64_t count = (UINT64_C(1) << tag) / 2;
    uint64_t held_ns = span_ns > program.clock_cost_ns ? span_ns - program.clock_cost_ns : 1;
    return (Episode){ total_ns, span_ns ? waited_ns * held_ns / span_ns * count : 0, count, held_ns * count };
}

void hold_account(Lock *lock, Episode hold)
{
    if (hold.holds) {
        lock->holds += hold.holds;
        lock->held_ns += hold.held_ns;
    }
    if (hold.waited_ns)
        sample_stack(lock, true, hold);
}
