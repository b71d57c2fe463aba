// Turns the library's ticks into the recording's times. The kernel steers its clock, so the two are compared
// again and again, and times in between are interpolated.
#pragma once

#include "collect/system/moment.h"

enum { RATE_BITS = 40 };

typedef struct {
    bool has_cycle_counter;
    uint64_t origin_ns; // monotonic; UINT64_MAX until collection starts
    GArray *moments;    // the last is the present
    // The stretch that was last used.
    Moment from;
    uint64_t length_ticks;
    uint64_t ns_per_tick; // with RATE_BITS after the point
} TickClock;

void tick_clock_init(TickClock *clock);
void tick_clock_clear(TickClock *clock);

// Compares the clocks, and gives the present.
Moment tick_clock_read(TickClock *clock);
uint64_t tick_clock_length_ns(const TickClock *clock, uint64_t ticks);

void tick_clock_seek(TickClock *clock, uint64_t ticks);

// Since the origin; 0 for what came before it.
static inline uint64_t tick_clock_time_ns(TickClock *clock, uint64_t ticks)
{
    if (G_UNLIKELY(ticks - clock->from.ticks >= clock->length_ticks)) {
        tick_clock_seek(clock, ticks);
        ticks = MAX(ticks, clock->from.ticks);
    }
    uint64_t ns = clock->from.ns +
                  (uint64_t)((__uint128_t)(ticks - clock->from.ticks) * clock->ns_per_tick >> RATE_BITS);
    return ns - MIN(ns, clock->origin_ns);
}
