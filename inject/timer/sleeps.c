// A kernel without CONFIG_POSIX_CPU_TIMERS_TASK_WORK sends the signal from the tick itself, even to a thread
// that is on its way into a sleep, which then fails with EINTR. There the timer is stopped for such calls.
#include "inject/timer/timer.h"

static long sleep_undisturbed(AnyFunction *function, long a, long b, long c, long d, long e, long f)
{
    if (!library.settings.interrupts_sleeps)
        return function(a, b, c, d, e, f);
    uint64_t left_ns = timer_pause();
    long result = function(a, b, c, d, e, f);
    timer_resume(left_ns);
    return result;
}

// clang-format off
// Those that fail with EINTR in spite of SA_RESTART.
#define EACH_SLEEP(X) \
    X(poll) X(ppoll) X(__poll_chk) X(__ppoll_chk) X(select) X(pselect) X(epoll_wait) X(epoll_pwait) \
    X(nanosleep) X(clock_nanosleep) X(usleep) X(sleep) X(thrd_sleep) X(pause) X(sigsuspend) X(sigtimedwait) \
    X(sigwaitinfo) X(sem_timedwait) X(semop) X(semtimedop) X(msgrcv) X(msgsnd)
// clang-format on

#define WRAP_SLEEP(name) WRAP_WITH(sleep_undisturbed, name)
EACH_SLEEP(WRAP_SLEEP)
