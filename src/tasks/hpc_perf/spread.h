// One figure of each rank: the least, the mean and the most. A zeroed one is empty.
#pragma once

#include "base/common.h"

#include <math.h>

typedef struct {
    double sum;
    guint ranks; // that have added to it
    // These leave out the last rank, which may still add more.
    double least, most;
    guint most_rank;
    double last;
    guint last_rank;
} Spread;

static inline bool spread_last_is_most(const Spread *spread)
{
    return spread->ranks == 1 || spread->last > spread->most;
}

// NaN if it is empty.
static inline double spread_most(const Spread *spread)
{
    return !spread->ranks ? NAN : spread_last_is_most(spread) ? spread->last : spread->most;
}

static inline guint spread_most_rank(const Spread *spread)
{
    return spread_last_is_most(spread) ? spread->last_rank : spread->most_rank;
}

// Of so many ranks. Those that added nothing have 0.
static inline double spread_least(const Spread *spread, guint ranks)
{
    return spread->ranks < ranks ? 0 : spread->ranks == 1 ? spread->last : fmin(spread->least, spread->last);
}

// All that one rank adds must come together.
static inline void spread_add(Spread *spread, guint rank, double amount)
{
    if (!spread->ranks || rank != spread->last_rank)
        *spread = (Spread){ spread->sum,         spread->ranks + 1,        spread_least(spread, 0),
                            spread_most(spread), spread_most_rank(spread), .last_rank = rank };
    spread->last += amount;
    spread->sum += amount;
}
