// The functions that the library stands in front of.
#pragma once

#include "inject/timer/library.h"

// clang-format off
// Those that fail with EINTR in spite of SA_RESTART.
#define EACH_SLEEP(X) \
    X(poll) X(ppoll) X(__poll_chk) X(__ppoll_chk) X(select) X(pselect) X(epoll_wait) X(epoll_pwait) \
    X(nanosleep) X(clock_nanosleep) X(usleep) X(sleep) X(thrd_sleep) X(pause) X(sigsuspend) X(sigtimedwait) \
    X(sigwaitinfo) X(sem_timedwait) X(semop) X(semtimedop) X(msgrcv) X(msgsnd)

// Those that may start a thread inside glibc.
#define EACH_HIDDEN_THREAD(X) \
    X(timer_create) X(mq_notify) X(aio_read) X(aio_read64) X(aio_write) X(aio_write64) X(lio_listio) X(lio_listio64)

#define EACH_WRAPPED(X) \
    EACH_SLEEP(X) EACH_HIDDEN_THREAD(X) X(pthread_create) X(thrd_create) X(sigaltstack) \
    X(syscall) X(prctl) X(execve) X(execvpe) X(fexecve) X(posix_spawn) X(posix_spawnp) \
    X(system) X(popen)
// clang-format on

#define WRAPPED_NUMBER(name) WRAPPED_##name,
typedef enum { EACH_WRAPPED(WRAPPED_NUMBER) WRAPPED_COUNT } Wrapped;

// After this, next_function() is async-signal-safe.
void next_find_all(void);
void *next_function(Wrapped wrapped);

#define NEXT(name) ((__typeof__(name) *)next_function(WRAPPED_##name))

// On both architectures, this stands for any function whose arguments are integers and pointers.
typedef long AnyFunction(long a, long b, long c, long d, long e, long f);

// Exports `name` as a call of `around` with the function that it hides, and the arguments.
#define WRAP_WITH(around, name)                                                        \
    EXPORTED AnyFunction wrap_##name __asm__(#name);                                   \
    long wrap_##name(long a, long b, long c, long d, long e, long f)                   \
    {                                                                                  \
        return around((AnyFunction *)next_function(WRAPPED_##name), a, b, c, d, e, f); \
    }
