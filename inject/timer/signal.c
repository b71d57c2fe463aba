// The timers' signal, which the library shares with glibc.
#include "inject/timer/timer.h"

#include <unistd.h>

typedef void Handler(int number, siginfo_t *information, void *context);

// The kernel's, as glibc's sigaction() refuses this signal.
typedef struct {
    Handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} Action;

#ifdef __aarch64__
#define RESTORER_FLAG 0
#define return_from_signal NULL
#else
#define RESTORER_FLAG 0x04000000
void return_from_signal(void);
// rt_sigreturn, in the bytes by which debuggers know it.
__asm__(".text\n nop\n return_from_signal: movq $15, %rax\n syscall");
#endif

static Handler *_Atomic glibc_handler;

static void handle(int number, siginfo_t *information, void *context)
{
    if (information->si_code == SI_TIMER)
        sample_take(context);
    else if (glibc_handler)
        glibc_handler(number, information, context);
}

// With all signals blocked, no handler of the program's runs inside ours, to leave it by longjmp().
void signal_take(void)
{
    Action ours = { handle, SA_SIGINFO | SA_RESTART | SA_ONSTACK | RESTORER_FLAG, return_from_signal,
                    UINT64_MAX };
    Action now = { 0 };
    if (!library_is_active() || RAW(rt_sigaction, TIMER_SIGNAL, NULL, &now, sizeof now.mask) ||
        now.handler == handle)
        return;
    if ((uintptr_t)now.handler > (uintptr_t)SIG_IGN)
        glibc_handler = now.handler;
    RAW(rt_sigaction, TIMER_SIGNAL, &ours, NULL, sizeof ours.mask);
}

uintptr_t signal_handler(long number)
{
    Action action = { 0 };
    RAW(rt_sigaction, number, NULL, &action, sizeof action.mask);
    return (uintptr_t)action.handler;
}

// glibc installs its handler when it starts its first thread.
static long call_and_take(AnyFunction *function, long a, long b, long c, long d, long e, long f)
{
    long result = function(a, b, c, d, e, f);
    signal_take();
    return result;
}

// clang-format off
// Those that may start a thread inside glibc.
#define EACH_HIDDEN_THREAD(X) \
    X(timer_create) X(mq_notify) X(aio_read) X(aio_read64) X(aio_write) X(aio_write64) X(lio_listio) X(lio_listio64)
// clang-format on

#define WRAP_HIDDEN_THREAD(name) WRAP_WITH(call_and_take, name)
EACH_HIDDEN_THREAD(WRAP_HIDDEN_THREAD)

// A program that resets all signals behind glibc's back would die of the next tick.
EXPORTED long wrap_syscall(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
long wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    guard_system_call(number, a, b, c);
    bool is_our_action = number == SYS_rt_sigaction && (int)a == TIMER_SIGNAL && library.channel;
    return NEXT(syscall)(number, a, is_our_action ? 0 : b, c, d, e, f);
}
