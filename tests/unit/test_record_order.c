#include "collect/record_order.h"

typedef struct {
    uint64_t due_ns;
    uint64_t last_ns;
    uint32_t last_tag;
    guint count;
} Seen;

static void see(const PerfRecord *record, uint32_t tag, void *context)
{
    Seen *seen = context;
    g_assert_cmpuint(record->time_ns, <=, seen->due_ns);
    g_assert_true(record->time_ns > seen->last_ns ||
                  (record->time_ns == seen->last_ns && tag > seen->last_tag));
    *seen = (Seen){ seen->due_ns, record->time_ns, tag, seen->count + 1 };
}

// Times mostly rise, often repeat, and now and then start again, as when the next CPU's records begin.
static void test_order(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    RecordOrder *order = record_order_new();
    Seen seen = { 0 };
    uint32_t added = 0;
    for (int round = 0; round < 200; round++) {
        uint64_t time_ns = seen.due_ns + 1;
        for (int i = g_rand_int_range(random, 0, 300); i > 0; i--) {
            time_ns = g_rand_int_range(random, 0, 20) ? time_ns + g_rand_int(random) % 3 : seen.due_ns + 1;
            record_order_add(order, &(PerfRecord){ .time_ns = time_ns }, ++added);
        }
        seen.due_ns += g_rand_int(random) % 30;
        record_order_release(order, seen.due_ns, see, &seen);
    }
    seen.due_ns = UINT64_MAX;
    record_order_release(order, seen.due_ns, see, &seen);
    g_assert_cmpuint(seen.count, ==, added);
    record_order_free(order);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/record_order/order", test_order);
    return g_test_run();
}
