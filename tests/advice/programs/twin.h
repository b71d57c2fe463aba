// Each program here has one known fault, which any argument mends. It works for a set time, whatever the CPU.
#pragma once

#include <sched.h>
#include <time.h>

#define BRIEFLY 0.3
#define KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")

static inline double seconds_by(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#define FOR_SECONDS(seconds) \
    for (double end_ = seconds_by(CLOCK_MONOTONIC) + (seconds); seconds_by(CLOCK_MONOTONIC) < end_;)

// About a nanosecond a step, and nothing that could be advised on.
__attribute__((noinline, unused)) static void work(long steps)
{
    for (unsigned long state = 1; steps > 0; steps--) {
        state = state * 6364136223846793005UL + 1;
        KEEP(state);
    }
}

// For each of two threads, once both exist. On one CPU they would take turns, and contend for nothing.
static inline void take_own_cpu(void)
{
    static int taken;
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    for (int cpu = 0, left = __atomic_fetch_add(&taken, 1, __ATOMIC_RELAXED); cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus) && left-- != 0)
            CPU_CLR(cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}
