#include "collect/hpc/clock.h"

#include "base/files.h"
#include "inject/mpi/table.h"

#include <math.h>

#define KEPT_PERIOD_NS (500 * NS_PER_MS)

// The kernel offers the time-stamp counter only while it finds it steady, and the same on all CPUs.
static bool has_cycle_counter(void)
{
#ifdef __aarch64__
    return true;
#else
    g_autofree char *offered =
        file_text("/sys/devices/system/clocksource/clocksource0/available_clocksource");
    g_auto(GStrv) names = g_strsplit(offered ? offered : "", " ", -1);
    return g_strv_contains((const char *const *)names, "tsc");
#endif
}

static uint64_t cycles_now(void)
{
    return ticks_now(true);
}

static Moment compare_clocks(const TickClock *clock)
{
    return moment_of(clock->has_cycle_counter ? cycles_now : monotonic_ns);
}

void tick_clock_init(TickClock *clock)
{
    *clock = (TickClock){ has_cycle_counter(), UINT64_MAX, g_array_new(false, false, sizeof(Moment)) };
    for (int i = 0; i < 2; i++) {
        Moment now = compare_clocks(clock);
        g_array_append_val(clock->moments, now);
    }
}

void tick_clock_clear(TickClock *clock)
{
    g_array_unref(clock->moments);
}

static Moment *moment_at(const TickClock *clock, guint index)
{
    return &g_array_index(clock->moments, Moment, index);
}

Moment tick_clock_read(TickClock *clock)
{
    Moment now = compare_clocks(clock);
    // A stretch must be long enough to tell the rate from.
    guint last = clock->moments->len - 1;
    if (moment_at(clock, last)->ns - moment_at(clock, last - 1)->ns >= KEPT_PERIOD_NS &&
        now.ns - moment_at(clock, last)->ns >= NS_PER_MS)
        g_array_append_val(clock->moments, now);
    else
        *moment_at(clock, last) = now;
    clock->length_ticks = 0;
    return now;
}

static double rate_between(Moment from, Moment to)
{
    return to.ticks > from.ticks ? MIN((double)(to.ns - from.ns) / (double)(to.ticks - from.ticks), 1e4) : 0;
}

uint64_t tick_clock_length_ns(const TickClock *clock, uint64_t ticks)
{
    double rate = rate_between(*moment_at(clock, 0), *moment_at(clock, clock->moments->len - 1));
    return (uint64_t)MIN((double)ticks * rate + 0.5, 0x1p62);
}

void tick_clock_seek(TickClock *clock, uint64_t ticks)
{
    guint last = clock->moments->len - 1;
    guint next = array_first_at_least(clock->moments, offsetof(Moment, ticks), ticks + 1);
    next = CLAMP(next, 1, last);
    Moment to = *moment_at(clock, next);
    clock->from = *moment_at(clock, next - 1);
    clock->length_ticks = next == last ? INT64_MAX : to.ticks - clock->from.ticks;
    clock->ns_per_tick = (uint64_t)ldexp(rate_between(clock->from, to), RATE_BITS);
}
