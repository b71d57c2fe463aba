#include "collect/record_order.h"

typedef struct {
    PerfRecord record;
    uint32_t tag;
} Entry;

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

static int compare_times(const void *a, const void *b)
{
    return COMPARE(((const Entry *)a)->record.time_ns, ((const Entry *)b)->record.time_ns);
}

void record_order_release(RecordOrder *order, uint64_t time_ns, RecordVisitor *visit, void *context)
{
    g_array_sort(order->entries, compare_times);
    guint released = 0;
    ARRAY_FOR_EACH(const Entry, entry, order->entries) {
        if (entry->record.time_ns > time_ns)
            break;
        visit(&entry->record, entry->tag, context);
        released++;
    }
    if (released)
        g_array_remove_range(order->entries, 0, released);
}
