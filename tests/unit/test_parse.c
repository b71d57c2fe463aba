#include "base/parse.h"

#define REFUSED UINT64_C(0xbad)

typedef struct {
    const char *text;
    uint64_t value;
} Case;

static void check(bool (*parse)(const char *, uint64_t *), const Case *cases)
{
    for (; cases->text; cases++) {
        uint64_t value;
        if (!parse(cases->text, &value))
            value = REFUSED;
        if (value != cases->value)
            g_error("'%s' gives %#" G_GINT64_MODIFIER "x", cases->text, value);
    }
}

static bool parse_seconds(const char *text, uint64_t *ns)
{
    return parse_time(text, NS_PER_S, ns);
}

// clang-format off
static void test_integers(void)
{
    check(parse_integer, (const Case[]){
        { "0", 0 }, { "010", 10 }, { "0x1F", 31 }, { "0X10", 16 }, { "18446744073709551615", UINT64_MAX },
        { "18446744073709551616", REFUSED }, { "", REFUSED }, { "-1", REFUSED }, { "0x", REFUSED },
        { "0x-1", REFUSED }, { "1f", REFUSED }, { "1.0", REFUSED }, { "1,000", REFUSED }, { 0 } });
}

static void test_times(void)
{
    check(parse_seconds, (const Case[]){
        { "2", 2000000000 }, { "0.1", 100000000 }, { ".5s", 500000000 }, { "500ms", 500000000 },
        { "7 us", 7000 }, { "1.5m", 90000000000 }, { "2min", 120000000000 }, { "1H", 3600000000000 },
        { "", REFUSED }, { "s", REFUSED }, { ".", REFUSED }, { "-1", REFUSED }, { "1,5", REFUSED },
        { "1.2.3", REFUSED }, { "1e3", REFUSED }, { "1m30s", REFUSED }, { "inf", REFUSED },
        { "99999999999h", REFUSED }, { 0 } });
    uint64_t ns;
    g_assert_true(parse_time("3", NS_PER_MS, &ns) && ns == 3000000);
}

static void test_sizes(void)
{
    check(parse_size, (const Case[]){
        { "4096", 4096 }, { "64k", 65536 }, { "10MB", 10485760 }, { "1.5 GiB", 1610612736 },
        { "1T", 1099511627776 }, { "1X", REFUSED }, { "-1K", REFUSED }, { "99999999T", REFUSED }, { 0 } });
}
// clang-format on

static void test_percentages(void)
{
    double share;
    g_assert_true(parse_percent("5", &share));
    g_assert_cmpfloat_with_epsilon(share, 0.05, 1e-12);
    g_assert_true(parse_percent("12.5%", &share));
    g_assert_cmpfloat_with_epsilon(share, 0.125, 1e-12);
    g_assert_false(parse_percent("%", &share));
}

static void assert_list(const char *text, const char *expected)
{
    g_autoptr(GArray) list = parse_number_list(text);
    g_autofree char *written = list ? number_list_to_text(list) : NULL;
    g_assert_cmpstr(written, ==, expected);
}

static void test_lists(void)
{
    assert_list("11,2,8-10,0,9", "0,2,8-11");
    assert_list("301 17\r\n18\n", "17-18,301");
    assert_list("4, 5,", "4-5");
    const char *const refused[] = { "", ",", "3-1", "-1", "1-", "1-2-3", "a", "0-4294967296", "0-7:2/4" };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_list(refused[i], NULL);
}

static void test_any_set_reads_back(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 200; trial++) {
        guint32 bits = g_rand_int(random) | 1U << trial % 32;
        g_autoptr(GArray) set = g_array_new(false, false, sizeof(int));
        for (int number = 0; number < 32; number++)
            if (bits >> number & 1)
                g_array_append_val(set, number);
        g_autofree char *text = number_list_to_text(set);
        g_autoptr(GArray) list = parse_number_list(text);
        for (int number = 0; number < 32; number++)
            g_assert_cmpint(number_list_contains(list, number), ==, bits >> number & 1);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/parse/integers", test_integers);
    g_test_add_func("/parse/times", test_times);
    g_test_add_func("/parse/sizes", test_sizes);
    g_test_add_func("/parse/percentages", test_percentages);
    g_test_add_func("/parse/lists", test_lists);
    g_test_add_func("/parse/any-set", test_any_set_reads_back);
    return g_test_run();
}
