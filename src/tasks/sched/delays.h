// Waits for a CPU: how many, how long in all, and a histogram for percentiles. Zeros are an empty one.
#pragma once

#include "base/common.h"
#include "base/int_map.h"

typedef struct {
    uint64_t count, total_ns, longest_ns;
    IntMap buckets;
} Delays;

void delays_add(Delays *delays, uint64_t delay_ns);
void delays_merge(Delays *sum, const Delays *delays);
void delays_clear(Delays *delays);

// These give NaN if there are none.
double delays_mean_s(const Delays *delays);
double delays_longest_s(const Delays *delays);
// The delay that this share of them do not exceed, within 2%.
double delays_quantile_s(const Delays *delays, double share);
