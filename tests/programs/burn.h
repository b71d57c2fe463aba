// Uses a known amount of CPU time, however fast or busy the machine is.
#pragma once

#include <time.h>

// The empty statement after a call keeps it from becoming a jump.
#define KEPT __attribute__((noinline))
#define STAY() __asm__ volatile("")

static inline double thread_cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

#define UNTIL_USED(ms) for (double end_ = thread_cpu_ms() + (ms); thread_cpu_ms() < end_;)

// A macro, so that the time is the caller's own, on the line that uses it.
#define BURN(ms)                                 \
    UNTIL_USED(ms)                               \
    for (int step_ = 0; step_ < 100000; step_++) \
    __asm__ volatile("")
