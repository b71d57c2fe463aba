#include "tasks/sched/delays.h"

#include <math.h>

// A bucket is the delays that agree in this many leading bits, and goes by the middle of them.
enum { SIGNIFICANT_BITS = 6 };

static uint64_t bucket_of(uint64_t ns)
{
    int dropped = MAX(64 - __builtin_clzll(ns | 1) - SIGNIFICANT_BITS, 0);
    return ns >> dropped << dropped | (UINT64_C(1) << dropped) / 2;
}

void delays_add(Delays *delays, uint64_t delay_ns)
{
    delays->count++;
    delays->total_ns += delay_ns;
    delays->longest_ns = MAX(delays->longest_ns, delay_ns);
    int_map_add(&delays->buckets, bucket_of(delay_ns), 1);
}

void delays_merge(Delays *sum, const Delays *delays)
{
    sum->count += delays->count;
    sum->total_ns += delays->total_ns;
    sum->longest_ns = MAX(sum->longest_ns, delays->longest_ns);
    INT_MAP_FOR_EACH(slot, &delays->buckets)
        int_map_add(&sum->buckets, slot->key, slot->value);
}

void delays_clear(Delays *delays)
{
    int_map_clear(&delays->buckets);
}

double delays_mean_s(const Delays *delays)
{
    return delays->count ? seconds_of(delays->total_ns) / (double)delays->count : NAN;
}

double delays_longest_s(const Delays *delays)
{
    return delays->count ? seconds_of(delays->longest_ns) : NAN;
}

static int shorter_first(const void *a, const void *b)
{
    return COMPARE(((const IntMapSlot *)a)->key, ((const IntMapSlot *)b)->key);
}

double delays_quantile_s(const Delays *delays, double share)
{
    g_autoptr(GArray) buckets = g_array_new(false, false, sizeof(IntMapSlot));
    INT_MAP_FOR_EACH(slot, &delays->buckets)
        g_array_append_vals(buckets, slot, 1);
    g_array_sort(buckets, shorter_first);
    uint64_t rank = (uint64_t)ceil(share * (double)delays->count), passed = 0;
    ARRAY_FOR_EACH(const IntMapSlot, bucket, buckets)
        if (rank < delays->count && (passed += bucket->value) >= rank)
            return seconds_of(MIN(bucket->key, delays->longest_ns));
    return delays_longest_s(delays);
}
