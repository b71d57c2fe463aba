// Integers, times, sizes, percentages and lists.
#include "fuzz.h"

#include "base/parse.h"

// A range of millions takes a second, and shows no more than one of thousands.
static bool has_long_range(const char *text)
{
    for (const char *dash = text; (dash = strchr(dash, '-')); dash++) {
        uint64_t last = g_ascii_strtoull(dash + 1, NULL, strpbrk(dash, "xX") == dash + 2 ? 16 : 10);
        if (last > 2000 && last <= 1 << 22)
            return true;
    }
    return false;
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
    g_autofree char *text = g_strndup((const char *)bytes, size);
    uint64_t value;
    double share;
    parse_integer(text, &value);
    if (parse_time(text, NS_PER_S, &value))
        g_assert_cmpuint(value, <=, INT64_MAX);
    if (parse_size(text, &value))
        g_assert_cmpuint(value, <=, INT64_MAX);
    if (parse_percent(text, &share))
        g_assert_cmpfloat(share, >=, 0);

    g_autoptr(GArray) list = has_long_range(text) ? NULL : parse_number_list(text);
    if (!list)
        return;
    g_autofree char *written = number_list_to_text(list);
    g_autoptr(GArray) again = parse_number_list(written);
    g_assert_cmpmem(list->data, list->len * sizeof(int), again->data, again->len * sizeof(int));
}

void fuzz_make_seeds(void)
{
    const char *const seeds[] = { "0x1f", "1.5 ms", "2GiB", "5%", "0,2,8-11 40\n" };
    for (size_t i = 0; i < G_N_ELEMENTS(seeds); i++)
        fuzz_seed_text(seeds[i]);
}
