// Reads the clock for two seconds, and prints the share of them in which it was interrupted.
#include <stdio.h>
#include <time.h>

static double now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

int main(void)
{
    // A longer gap is the hypervisor's or another task's.
    const double shortest_us = 0.5, longest_us = 300, span_us = 2e6;
    double start = now_us(), last = start, interrupted = 0;
    while (last < start + span_us) {
        double now = now_us();
        interrupted += now - last > shortest_us && now - last < longest_us ? now - last : 0;
        last = now;
    }
    printf("%f\n", interrupted / span_us);
    return 0;
}
