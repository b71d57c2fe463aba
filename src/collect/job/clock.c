#include "collect/job/clock.h"

int64_t clock_epoch_ns(void)
{
    // Of a few tries, one is not interrupted.
    int64_t epoch_ns = 0;
    uint64_t least_ns = UINT64_MAX;
    for (int i = 0; i < 4; i++) {
        struct timespec day;
        uint64_t before_ns = monotonic_ns();
        clock_gettime(CLOCK_REALTIME, &day);
        uint64_t took_ns = monotonic_ns() - before_ns;
        if (took_ns < least_ns)
            epoch_ns = (int64_t)(day.tv_sec * NS_PER_S + day.tv_nsec - before_ns - took_ns / 2);
        least_ns = MIN(least_ns, took_ns);
    }
    return epoch_ns;
}

PartClock clock_of_host(const Session *session)
{
    return (PartClock){ .zero_ns = (int64_t)session->origin_ns + clock_epoch_ns() };
}
