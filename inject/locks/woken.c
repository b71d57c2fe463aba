// A thread that is woken from a condition takes its mutex back inside glibc, where no wrapper sees it wait.
// But the mutex's word tells its holder that a thread sleeps on it. So each holder notes how long it kept
// woken threads out, and they claim that time when they return. Every doubt is settled in favour of less.
#include "inject/locks/locks.h"

// A woken thread takes about this long to run, so a shorter hold delays it little.
enum { KEPT_OUT_MIN_NS = 50000 };

// A mutex that meets another in its slot forgets what it knew.
Woken woken_slots[1 << WOKEN_BITS];

static Woken *claim_slot(uintptr_t mutex)
{
    Woken *woken = woken_slot(mutex);
    if (LOAD(woken->mutex) != mutex) {
        STORE(woken->threads, 0);
        STORE(woken->mutex, mutex);
    }
    return woken;
}

void woken_note_signal(const void *address, bool wakes_all)
{
    Lock *condition = index_find(address);
    uint32_t waiters = condition ? queue_length(LOAD(condition->queue)) : 0;
    if (!waiters || condition->kind != KIND_CONDITION)
        return;
    Woken *woken = claim_slot(LOAD(condition->mutex));
    uint32_t threads = LOAD(woken->threads);
    if (threads >= waiters)
        return;
    uint64_t now_ns = clock_ns();
    STORE(condition->signalled_at_ns, now_ns);
    if (!threads)
        STORE(woken->since_ns, now_ns);
    STORE(woken->threads, wakes_all ? waiters : threads + 1);
}

Lock *woken_note_release(uintptr_t mutex, Lock *lock, Episode *hold, uintptr_t caller)
{
    Woken *woken = woken_slot(mutex);
    uint64_t now_ns = clock_ns(), since_ns = atomic_exchange(&woken->since_ns, now_ns);
    uint64_t span_ns = now_ns > since_ns ? now_ns - since_ns : 0;
    if (hold->holds && hold->held_ns / hold->holds < span_ns)
        span_ns = hold->held_ns / hold->holds;
    if (span_ns < KEPT_OUT_MIN_NS)
        return lock;
    woken->kept_out_ns += span_ns;
    hold->waited_ns += span_ns * LOAD(woken->threads);
    if (!hold->holds)
        *hold = (Episode){ hold->total_ns, hold->waited_ns, 1, span_ns };
    return lock ? lock : index_enter(mutex, KIND_MUTEX, caller);
}

static void move_wait(Lock *condition, Lock *mutex, uint64_t waited_ns)
{
    condition->queue -= waited_ns << QUEUE_LENGTH_BITS;
    uint64_t queue = add_to_queue(mutex, waited_ns << QUEUE_LENGTH_BITS);
    mutex->waits++;
    if (!LOAD(mutex->most_waiters))
        STORE(mutex->most_waiters, 1);
    note_length_of_wait(mutex, waited_ns);
    sample_stack(mutex, false, (Episode){ queue_waited_ns(queue, clock_ns()), waited_ns });
}

long woken_wait_in(AnyFunction *function, const long arguments[6], uintptr_t caller)
{
    uintptr_t mutex = (uintptr_t)arguments[1];
    Woken *woken = woken_slot(mutex);
    uint64_t kept_out_ns = LOAD(woken->kept_out_ns);
    Lock *condition = wait_begin((uintptr_t)arguments[0], KIND_CONDITION, caller, stack_mark());
    if (condition)
        STORE(condition->mutex, mutex);
    long result =
        function(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    wait_end((int)result == 0 ? WAIT_SUCCEEDED : WAIT_GAVE_UP);
    if (!condition || LOAD(woken->mutex) != mutex || !LOAD(woken->threads))
        return result;

    uint64_t now_ns = clock_ns(), awake_ns = now_ns - LOAD(condition->signalled_at_ns);
    STORE(woken->threads, LOAD(woken->threads) - 1);
    STORE(woken->since_ns, now_ns);
    kept_out_ns = LOAD(woken->kept_out_ns) - kept_out_ns;
    if (kept_out_ns && (int)result == 0 && awake_ns >= KEPT_OUT_MIN_NS &&
        awake_ns <= now_ns - this_thread.began_ns)
        move_wait(condition, index_enter(mutex, KIND_MUTEX, caller),
                  kept_out_ns < awake_ns ? kept_out_ns : awake_ns);
    return result;
}
