#include "collect/record_order.h"

typedef struct {
    PerfRecord record;
    uint32_t tag;
} Entry;

typedef struct {
    guint next, end; // indexes of entries
} Run;

struct RecordOrder {
    GArray *entries;
};

RecordOrder *record_order_new(void)
{
    RecordOrder *order = g_new(RecordOrder, 1);
    order->entries = g_array_new(false, false, sizeof(Entry));
    return order;
}

void record_order_free(RecordOrder *order)
{
    g_array_unref(order->entries);
    g_free(order);
}

void record_order_add(RecordOrder *order, const PerfRecord *record, uint32_t tag)
{
    Entry entry = { *record, tag };
    g_array_append_val(order->entries, entry);
}

// Of equal times, the earlier entry goes first.
static bool goes_before(const Entry *entries, Run a, Run b)
{
    uint64_t a_ns = entries[a.next].record.time_ns, b_ns = entries[b.next].record.time_ns;
    return a_ns != b_ns ? a_ns < b_ns : a.next < b.next;
}

static void sift_down(const Entry *entries, Run *heap, guint count, guint at)
{
    for (guint child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && goes_before(entries, heap[child + 1], heap[child]);
        if (!goes_before(entries, heap[child], heap[at]))
            return;
        Run parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

// The runs of entries that are due, in each of which time never goes back.
static GArray *find_runs(const GArray *all, uint64_t time_ns)
{
    const Entry *entries = (const void *)all->data;
    GArray *runs = g_array_new(false, false, sizeof(Run));
    for (guint i = 0; i < all->len; i++) {
        if (entries[i].record.time_ns > time_ns)
            continue;
        Run run = { i, i + 1 };
        for (; run.end < all->len && entries[run.end].record.time_ns <= time_ns; run.end++, i++)
            if (entries[run.end].record.time_ns < entries[i].record.time_ns)
                break;
        g_array_append_val(runs, run);
    }
    return runs;
}

// Each CPU's records come in order, so a merge does what a sort would, and moves nothing.
void record_order_release(RecordOrder *order, uint64_t time_ns, RecordVisitor *visit, void *context)
{
    g_autoptr(GArray) runs = find_runs(order->entries, time_ns);
    if (!runs->len)
        return;
    Entry *entries = (void *)order->entries->data;
    Run *heap = (void *)runs->data;
    guint count = runs->len;
    for (guint at = count / 2; at-- > 0;)
        sift_down(entries, heap, count, at);
    while (count) {
        const Entry *entry = &entries[heap->next++];
        visit(&entry->record, entry->tag, context);
        if (heap->next == heap->end)
            *heap = heap[--count];
        sift_down(entries, heap, count, 0);
    }

    guint kept = 0;
    for (guint i = 0; i < order->entries->len; i++)
        if (entries[i].record.time_ns > time_ns)
            entries[kept++] = entries[i];
    g_array_set_size(order->entries, kept);
}
