// Every wait is timed. One that its thread never returns from is ended when the thread shows that it has
// left: a clean-up handler could not do that, as longjmp() would leave it registered.
#include "inject/locks/locks.h"

#include <errno.h>

void note_length_of_wait(Lock *lock, uint64_t waited_ns)
{
    uint64_t longest_ns = LOAD(lock->longest_ns);
    while (waited_ns > longest_ns && !atomic_compare_exchange_weak(&lock->longest_ns, &longest_ns, waited_ns))
        continue;
}

Lock *wait_begin(uintptr_t key, Kind kind, uintptr_t caller, StackMark place)
{
    if (!library_is_active() || !program.table)
        return NULL;
    library_introduce();
    wait_end(WAIT_ABANDONED);
    uint64_t now_ns = this_thread.began_ns = clock_ns();
    Lock *lock = index_enter(key, kind, caller);
    Waiter *waiter = this_thread.waiter;
    if (waiter) {
        waiter->lock = (uint32_t)(lock - program.table->locks);
        waiter->place = place;
        STORE(waiter->unsampled_ns, now_ns);
        atomic_store_explicit(&waiter->began_ns, now_ns, memory_order_release);
    }
    uint64_t queue = add_to_queue(lock, queue_step(now_ns));
    // Only now may a signal handler take it out again.
    STORE(this_thread.awaited, lock);
    lock->waits++;
    if (queue_length(queue) > LOAD(lock->most_waiters))
        STORE(lock->most_waiters, queue_length(queue));
    if (kind_has_holder(lock->kind))
        hold_note_waiter(lock, queue, now_ns);
    return lock;
}

// Returns since when no stack stands for the wait.
static uint64_t withdraw(uint64_t now_ns)
{
    Waiter *waiter = this_thread.waiter;
    if (!waiter)
        return this_thread.began_ns;
    STORE(waiter->began_ns, 0);
    return now_ns - this_thread.began_ns < LONG_WAIT_NS ? this_thread.began_ns
                                                        : atomic_exchange(&waiter->unsampled_ns, 0);
}

void wait_end(WaitEnd end)
{
    Lock *lock = LOAD(this_thread.awaited) ? atomic_exchange(&this_thread.awaited, NULL) : NULL;
    if (!lock)
        return;
    uint64_t now_ns = clock_ns(), queue = add_to_queue(lock, -queue_step(now_ns)),
             unsampled_ns = withdraw(now_ns);
    if (end == WAIT_REFUSED) {
        lock->waits--;
        return;
    }
    note_length_of_wait(lock, now_ns - this_thread.began_ns);
    if (end == WAIT_SUCCEEDED && kind_has_holder(lock->kind))
        hold_hand_over(lock, queue, now_ns);
    if (end != WAIT_ABANDONED && unsampled_ns && unsampled_ns < now_ns)
        sample_stack(lock, false, (Episode){ queue_waited_ns(queue, now_ns), now_ns - unsampled_ns });
}

long wait_in(AnyFunction *function, const long arguments[6], uintptr_t key, Kind kind, uintptr_t caller)
{
    Lock *lock = wait_begin(key, kind, caller, stack_mark());
    long result =
        function(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    bool succeeded = (int)result == 0 || (int)result == EOWNERDEAD;
    bool is_refused = kind_has_holds(kind) && ((int)result == EDEADLK || (int)result == ENOTRECOVERABLE);
    wait_end(succeeded ? WAIT_SUCCEEDED : is_refused ? WAIT_REFUSED : WAIT_GAVE_UP);
    if (lock && succeeded && kind_has_holds(kind)) {
        *taking_of(key) = (Taking){ key, caller };
        hold_begin(lock, taking_of(key));
    }
    return result;
}

static long leave_by_jump(AnyFunction *function, long a, long b, long c, long d, long e, long f)
{
    wait_end(WAIT_ABANDONED);
    return function(a, b, c, d, e, f);
}

WRAP_WITH(leave_by_jump, longjmp)
WRAP_WITH(leave_by_jump, _longjmp)
WRAP_WITH(leave_by_jump, siglongjmp)
WRAP_WITH(leave_by_jump, __longjmp_chk)
