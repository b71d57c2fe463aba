#include "collect/job/clock.h"

#include "collect/system/moment.h"

static uint64_t time_of_day_ns(void)
{
    struct timespec day;
    clock_gettime(CLOCK_REALTIME, &day);
    return (uint64_t)day.tv_sec * NS_PER_S + (uint64_t)day.tv_nsec;
}

int64_t clock_epoch_ns(void)
{
    Moment now = moment_of(time_of_day_ns);
    return (int64_t)(now.ticks - now.ns);
}

PartClock clock_of_host(const Session *session)
{
    return (PartClock){ .zero_ns = (int64_t)session->origin_ns + clock_epoch_ns() };
}
