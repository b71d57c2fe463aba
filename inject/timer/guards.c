// System calls by which a program could make the next sample fatal.
#include "inject/timer/next.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <unistd.h>

// Its filter may kill it for a call that only the library makes.
static void leave_sandbox_alone(void)
{
    if (!library_start())
        return;
    char name[16] = "";
    RAW(prctl, PR_GET_NAME, name);
    send_event(MESSAGE_UNSAMPLED, PRELOAD_SANDBOXED, name);
    library.is_sandboxed = true;
    timer_end();
}

// Calls that only ask what the kernel supports are sure to fail.
static bool installs_filter(long number, long a, long b, long c)
{
    if (number == SYS_prctl)
        return (int)a == PR_SET_SECCOMP && (b == SECCOMP_MODE_STRICT || c);
    return number == SYS_seccomp &&
           ((int)a == SECCOMP_SET_MODE_STRICT ? !b : (int)a == SECCOMP_SET_MODE_FILTER && c);
}

static long call_prctl(AnyFunction *function, long a, long b, long c, long d, long e, long f)
{
    if (installs_filter(SYS_prctl, a, b, c))
        leave_sandbox_alone();
    return function(a, b, c, d, e, f);
}

WRAP_WITH(call_prctl, prctl)

// A program that resets all signals behind glibc's back would die of the next tick.
EXPORTED long wrap_syscall(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
long wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (installs_filter(number, a, b, c))
        leave_sandbox_alone();
    bool is_our_action = number == SYS_rt_sigaction && (int)a == TIMER_SIGNAL && library.channel;
    return NEXT(syscall)(number, a, is_our_action ? 0 : b, c, d, e, f);
}
