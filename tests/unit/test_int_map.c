#include "base/int_map.h"

#include <stdbool.h>

static void test_agrees_with_glib(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GHashTable) witness = g_hash_table_new(NULL, NULL);
    g_auto(IntMap) map = { 0 };

    for (int i = 0; i < 50000; i++) {
        gsize key = int_map_pair(g_rand_int_range(random, 0, 100), g_rand_int_range(random, 0, 100) * 4096);
        gsize known = GPOINTER_TO_SIZE(g_hash_table_lookup(witness, GSIZE_TO_POINTER(key)));
        g_assert_cmpuint(int_map_get(&map, key), ==, known);

        gsize amount = g_rand_int_range(random, 1, 10);
        bool replace = g_rand_boolean(random);
        (replace ? int_map_set : int_map_add)(&map, key, amount);
        g_hash_table_insert(witness, GSIZE_TO_POINTER(key),
                            GSIZE_TO_POINTER(replace ? amount : known + amount));
    }

    size_t visited = 0;
    INT_MAP_FOR_EACH(slot, &map)
        visited++;
    g_assert_cmpuint(visited, ==, g_hash_table_size(witness));
    g_assert_cmpuint(map.count, ==, visited);
}

static void test_sums_saturate(void)
{
    g_auto(IntMap) map = { 0 };
    int_map_add(&map, 0, UINT64_MAX);
    int_map_add(&map, 0, 1);
    g_assert_cmpuint(int_map_get(&map, 0), ==, UINT64_MAX);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/int-map/agrees-with-glib", test_agrees_with_glib);
    g_test_add_func("/int-map/sums-saturate", test_sums_saturate);
    return g_test_run();
}
