// A kernel without CONFIG_POSIX_CPU_TIMERS_TASK_WORK sends the signal from the tick itself, even to a thread
// that is on its way into a sleep, which then fails with EINTR. There the timer is stopped for such calls.
#include "inject/timer/next.h"

static long sleep_undisturbed(AnyFunction *function, long a, long b, long c, long d, long e, long f)
{
    if (!library.settings.interrupts_sleeps)
        return function(a, b, c, d, e, f);
    uint64_t left_ns = timer_pause();
    long result = function(a, b, c, d, e, f);
    timer_resume(left_ns);
    return result;
}

#define WRAP_SLEEP(name) WRAP_WITH(sleep_undisturbed, name)
EACH_SLEEP(WRAP_SLEEP)
