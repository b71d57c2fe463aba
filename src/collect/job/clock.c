#include "collect/job/clock.h"

#include "collect/system/moment.h"

static uint64_t time_of_day_ns(void)
{
    return clock_read_ns(CLOCK_REALTIME);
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
