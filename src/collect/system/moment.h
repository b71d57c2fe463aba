// Another clock and the monotonic one at the same time.
#pragma once

#include "base/common.h"

typedef struct {
    uint64_t ticks, ns;
} Moment;

// A thread may lose its CPU between two readings. The quickest of a few tries has not.
static inline Moment moment_of(uint64_t (*read_ticks)(void))
{
    Moment best = { 0 };
    uint64_t least_ns = UINT64_MAX;
    for (int i = 0; i < 4; i++) {
        uint64_t before_ns = monotonic_ns(), ticks = read_ticks(), took_ns = monotonic_ns() - before_ns;
        if (took_ns <= least_ns)
            best = (Moment){ ticks, before_ns + took_ns / 2 };
        least_ns = MIN(least_ns, took_ns);
    }
    return best;
}
