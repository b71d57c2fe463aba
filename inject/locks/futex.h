// What a futex system call does, from its arguments. The library and the tracer both go by this.
#pragma once

#include <linux/futex.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

// Older headers lack these. The calls have the same numbers on every architecture.
enum { CALL_FUTEX_WAITV = 449, CALL_FUTEX_WAKE = 454, CALL_FUTEX_WAIT = 455, OPERATION_LOCK_PI2 = 13 };

typedef enum {
    FUTEX_DOES_OTHER,
    FUTEX_WAKES,
    FUTEX_WAITS,
    FUTEX_WAITS_AS_MUTEX, // the mutexes of glibc, Rust, Go and GLib all wait while their word is 2
    FUTEX_WAITS_FOR_ANY,  // of several: the first argument is their list
} FutexDeed;

static inline FutexDeed futex_wait_for(uint64_t expected)
{
    return (uint32_t)expected == 2 ? FUTEX_WAITS_AS_MUTEX : FUTEX_WAITS;
}

static inline FutexDeed futex_deed(long number, uint64_t second, uint64_t third)
{
    if (number != SYS_futex)
        return number == CALL_FUTEX_WAIT    ? futex_wait_for(second)
               : number == CALL_FUTEX_WAITV ? FUTEX_WAITS_FOR_ANY
               : number == CALL_FUTEX_WAKE  ? FUTEX_WAKES
                                            : FUTEX_DOES_OTHER;
    switch ((int)second & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
        return futex_wait_for(third);
    case FUTEX_WAIT_REQUEUE_PI:
        return FUTEX_WAITS;
    case FUTEX_LOCK_PI:
    case OPERATION_LOCK_PI2:
        return FUTEX_WAITS_AS_MUTEX;
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
    case FUTEX_WAKE_OP:
    case FUTEX_UNLOCK_PI:
        return FUTEX_WAKES;
    default:
        return FUTEX_DOES_OTHER;
    }
}
