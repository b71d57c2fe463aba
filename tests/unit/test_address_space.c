#include "collect/address_space.h"

enum { ADDRESSES = 96, MAPPINGS = 40 };

// What each address holds.
typedef struct {
    Module *module;
    uint64_t file_offset;
} Byte;

static void assert_agrees(const GArray *regions, const Byte *model)
{
    for (uint64_t address = 0; address < ADDRESSES; address++) {
        const Region *region = address_space_find(regions, address);
        g_assert_true((region ? region->module : NULL) == model[address].module);
        if (region)
            g_assert_cmpuint(region->file_offset + address - region->start, ==, model[address].file_offset);
    }
    uint64_t end = 0;
    ARRAY_FOR_EACH(const Region, region, regions) {
        g_assert_true(end <= region->start && region->start < region->end);
        end = region->end;
    }
}

static void test_mappings_replace_what_lay_there(void)
{
    static uint64_t modules[MAPPINGS];
    for (guint32 seed = 0; seed < 100; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GArray) regions = g_array_new(false, false, sizeof(Region));
        Byte model[ADDRESSES] = { 0 };
        for (int i = 0; i < MAPPINGS; i++) {
            uint64_t start = g_rand_int(random) % ADDRESSES, size = g_rand_int(random) % (2 + seed);
            Region region = { start, MIN(start + size, ADDRESSES), g_rand_int(random),
                              .module = (Module *)&modules[i] };
            address_space_map(regions, region);
            for (uint64_t address = start; address < region.end; address++)
                model[address] = (Byte){ region.module, region.file_offset + address - start };
            assert_agrees(regions, model);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/address-space/model", test_mappings_replace_what_lay_there);
    return g_test_run();
}
