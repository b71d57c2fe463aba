#include "collect/import/rounds.h"

// Old versions of perf mark no rounds. Past this, the earlier half is taken to be complete.
#define HELD_BYTES_MAX (256 * MIB)

typedef struct {
    void *block;
    uint64_t latest_ns;
    uint64_t bytes; // with those of its parsed records
} Held;

struct Rounds {
    RecordVisitor *visit;
    void *context;
    RecordOrder *order;
    GArray *held; // of Held
    uint64_t held_bytes;
    uint64_t latest_ns;
    uint64_t complete_ns; // once the present round ends
};

Rounds *rounds_new(RecordVisitor *visit, void *context)
{
    Rounds *rounds = g_new(Rounds, 1);
    *rounds = (Rounds){ visit, context, record_order_new(), g_array_new(false, false, sizeof(Held)) };
    return rounds;
}

static void release(Rounds *rounds, uint64_t time_ns)
{
    record_order_release(rounds->order, time_ns, rounds->visit, rounds->context);
    guint kept = 0;
    ARRAY_FOR_EACH(const Held, held, rounds->held) {
        if (held->latest_ns > time_ns) {
            g_array_index(rounds->held, Held, kept++) = *held;
        } else {
            rounds->held_bytes -= held->bytes;
            g_rc_box_release(held->block);
        }
    }
    g_array_set_size(rounds->held, kept);
}

void rounds_free(Rounds *rounds)
{
    release(rounds, UINT64_MAX);
    record_order_free(rounds->order);
    g_array_unref(rounds->held);
    g_free(rounds);
}

static int compare_latest(const void *a, const void *b)
{
    return COMPARE(((const Held *)a)->latest_ns, ((const Held *)b)->latest_ns);
}

// Stored and unpacked records may come in turns, so two blocks are in use at a time.
static Held *hold(Rounds *rounds, void *block)
{
    GArray *all = rounds->held;
    for (guint i = all->len - MIN(all->len, 2); i < all->len; i++)
        if (g_array_index(all, Held, i).block == block)
            return &g_array_index(all, Held, i);
    Held held = { g_rc_box_acquire(block), .bytes = g_rc_box_get_size(block) };
    rounds->held_bytes += held.bytes;
    g_array_append_val(all, held);
    return &g_array_index(all, Held, all->len - 1);
}

void rounds_add(Rounds *rounds, const PerfRecord *record, uint32_t tag, void *block)
{
    if (!record->time_ns) {
        rounds->visit(record, tag, rounds->context);
        return;
    }
    record_order_add(rounds->order, record, tag);
    rounds->latest_ns = MAX(rounds->latest_ns, record->time_ns);
    Held *held = hold(rounds, block);
    held->latest_ns = MAX(held->latest_ns, record->time_ns);
    held->bytes += sizeof *record;
    rounds->held_bytes += sizeof *record;
    if (rounds->held_bytes > HELD_BYTES_MAX) {
        g_array_sort(rounds->held, compare_latest);
        release(rounds, g_array_index(rounds->held, Held, rounds->held->len / 2).latest_ns);
    }
}

void rounds_finish_one(Rounds *rounds)
{
    release(rounds, rounds->complete_ns);
    rounds->complete_ns = rounds->latest_ns;
}
