#include "tasks/lane.h"

enum { STRETCHES_MAX = 40000, LANE_STRETCHES_MIN = 100, LANE_STRETCHES_MAX = 2000 };

Lane *lane_new(uint64_t from_ns, uint64_t to_ns, uint64_t spans, guint lane_count)
{
    guint room = CLAMP(STRETCHES_MAX / lane_count, LANE_STRETCHES_MIN, LANE_STRETCHES_MAX);
    Lane *lane = g_new(Lane, 1);
    *lane = (Lane){ from_ns, to_ns, spans > room ? (to_ns - from_ns) / room + 1 : 0,
                    g_array_new(false, false, sizeof(Stretch)) };
    return lane;
}

void lane_free(Lane *lane)
{
    g_array_unref(lane->stretches);
    g_free(lane);
}

static uint64_t nearest_edge(const Lane *lane, uint64_t time_ns)
{
    if (!lane->slot_ns)
        return time_ns;
    uint64_t slot = (time_ns - lane->from_ns + lane->slot_ns / 2) / lane->slot_ns;
    return MIN(lane->from_ns + slot * lane->slot_ns, lane->to_ns);
}

void lane_add(Lane *lane, Stretch stretch)
{
    GArray *all = lane->stretches;
    Stretch *last = all->len ? &g_array_index(all, Stretch, all->len - 1) : NULL;
    stretch.start_ns = MAX(nearest_edge(lane, stretch.start_ns), last ? last->end_ns : 0);
    stretch.end_ns = nearest_edge(lane, stretch.end_ns);
    if (stretch.end_ns <= stretch.start_ns)
        return;
    if (last && last->what == stretch.what && last->end_ns == stretch.start_ns)
        last->end_ns = stretch.end_ns;
    else
        g_array_append_val(all, stretch);
}
