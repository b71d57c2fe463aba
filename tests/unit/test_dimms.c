#include "machine/dimms.h"

typedef struct {
    uint16_t array, width, size_mib, speed, configured_speed;
    uint8_t technology;
    const char *bank;
} Slot;

static void append_slot(GByteArray *table, Slot slot)
{
    uint8_t bytes[0x29] = { 17, sizeof bytes, [0x10] = 1, [0x11] = 2, [0x28] = slot.technology };
    memcpy(bytes + 0x04, &slot.array, 2);
    memcpy(bytes + 0x0a, &slot.width, 2);
    memcpy(bytes + 0x0c, &slot.size_mib, 2);
    memcpy(bytes + 0x15, &slot.speed, 2);
    memcpy(bytes + 0x20, &slot.configured_speed, 2);
    g_byte_array_append(table, bytes, sizeof bytes);
    g_byte_array_append(table, (const uint8_t *)"DIMM 0", sizeof "DIMM 0");
    g_byte_array_append(table, (const uint8_t *)slot.bank, (guint)strlen(slot.bank) + 1);
    g_byte_array_append(table, (const uint8_t *)"", 1);
}

static GByteArray *server_table(void)
{
    static const uint8_t other[] = { 32, 4, 0, 0, 0, 0 };
    static const Slot slots[] = {
        { 1, 64, 16384, 3200, 2933, .bank = "P0 CHANNEL A" },
        { 1, 72, 16384, 3200, 2933, .bank = "P0 CHANNEL A" },
        { 1, 64, 0, 1600, 1600, .bank = "P0 CHANNEL B" }, // empty
        { 1, 64, 16384, 3200, 0, .bank = "P0_Node0_Channel2_Dimm0" },
        { 1, 64, 16384, 3200, 0, .bank = "P0_Node0_Channel2_Dimm1" },
        { 2, 64, 16384, 3200, 3200, .bank = "P0 CHANNEL A" },
        { 2, 64, 16384, 3200, 3200, .bank = "NODE 1" },
        { 2, 64, 16384, 3200, 3200, .bank = "NODE 1" },
        { 2, 64, 16384, 2666, 2666, .technology = 7, .bank = "NODE 1" }, // Optane
    };
    GByteArray *table = g_byte_array_append(g_byte_array_new(), other, sizeof other);
    for (size_t i = 0; i < G_N_ELEMENTS(slots); i++)
        append_slot(table, slots[i]);
    return table;
}

static void test_modules_share_channels(void)
{
    g_autoptr(GByteArray) table = server_table();
    Dimms dimms = dimms_parse(table->data, table->len);
    g_assert_cmpuint(dimms.count, ==, 7);
    g_assert_cmpuint(dimms.channels, ==, 5);
    g_assert_cmpuint(dimms.megatransfers_per_s, ==, 2933);
    g_assert_cmpfloat(dimms.channel_bytes_per_s, ==, 23.464e9);
}

static void test_damaged_table(void)
{
    g_autoptr(GByteArray) table = server_table();
    for (guint size = 0; size < table->len; size++) {
        g_autofree uint8_t *part = g_malloc(size + 1);
        memcpy(part, table->data, size + 1);
        g_assert_cmpuint(dimms_parse(part, size + 1).count, <=, 7);
        part[size / 2] = 0xff;
        Dimms dimms = dimms_parse(part, size + 1);
        g_assert_cmpuint(dimms.channels, <=, dimms.count);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/dimms/channels", test_modules_share_channels);
    g_test_add_func("/dimms/damaged", test_damaged_table);
    return g_test_run();
}
