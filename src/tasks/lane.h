// A lane of a timeline, of a bounded size.
//
// A lane with few enough spans shows them all. Any other is cut into equal slots, each of which shows what
// was at its middle, so that a state gets its true share of the lane however brief its spans.
#pragma once

#include "base/common.h"

#define LANE_COARSE_MEANING \
    "Where there is too much to show, each stretch is what held at its middle: --from and --to give more."

enum { LANES_MAX = 128 };

typedef struct {
    uint64_t start_ns, end_ns;
    uint32_t what; // neighbours that agree in it are joined
} Stretch;

typedef struct {
    uint64_t from_ns, to_ns;
    uint64_t slot_ns;  // 0 if it is exact
    GArray *stretches; // of Stretch
} Lane;

// One of `lane_count` lanes, which will be given about `spans` stretches.
Lane *lane_new(uint64_t from_ns, uint64_t to_ns, uint64_t spans, guint lane_count);
void lane_free(Lane *lane);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lane, lane_free)

// They come in order, and lie within the lane's time.
void lane_add(Lane *lane, Stretch stretch);
