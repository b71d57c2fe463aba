#include "base/text.h"
#include "report/format.h"

static void assert_shown(Unit unit, double number, const char *expected)
{
    g_autofree char *text = format_cell(unit, cell_number(number));
    g_assert_cmpstr(text, ==, expected);
}

static void test_numbers_have_three_digits_and_a_unit(void)
{
    assert_shown(UNIT_COUNT, 1234567, "1,234,567");
    assert_shown(UNIT_COUNT, -123456, "-123,456");
    assert_shown(UNIT_ID, 123456, "123456");
    assert_shown(UNIT_RATIO, 0.125, "12.5%");
    assert_shown(UNIT_FACTOR, 9.996, "10.0");
    assert_shown(UNIT_SECONDS, 0.34, "340 ms");
    assert_shown(UNIT_SECONDS, 0.9996, "1.00 s");
    assert_shown(UNIT_SECONDS, 0.0000125, "12.5 µs");
    assert_shown(UNIT_BYTES, 1536, "1.50 KiB");
    assert_shown(UNIT_BYTES, 0x1p31, "2 GiB");
    assert_shown(UNIT_HERTZ, 999, "999 Hz");
    assert_shown(UNIT_HERTZ, 2.6e9, "2.60 GHz");
}

static void test_missing_little_and_nothing_differ(void)
{
    assert_shown(UNIT_RATIO, NAN, "-");
    assert_shown(UNIT_SECONDS, INFINITY, "-");
    assert_shown(UNIT_RATIO, 0.0001, "<0.1%");
    assert_shown(UNIT_RATIO, 0, "0.0%");
}

static void test_plain_numbers_are_exact_when_whole(void)
{
    g_autofree char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    format_plain_number(123456789012345, out);
    fputc(' ', out);
    format_plain_number(1.0 / 3, out);
    fclose(out);
    g_assert_cmpstr(text, ==, "123456789012345 0.333333333");
}

static void assert_fitted(Unit unit, const char *text, int width, const char *expected)
{
    g_autofree char *fitted = format_to_fit(unit, text, width);
    g_assert_cmpstr(fitted, ==, expected);
}

static void test_what_matters_least_goes_first(void)
{
    assert_fitted(UNIT_FUNCTION, "std::map<int, std::vector<long> >::find", 37,
                  "std::map<int, std::vector<…> >::find");
    assert_fitted(UNIT_FUNCTION, "std::map<int, std::vector<long> >::find", 20, "std::map<…>::find");
    assert_fitted(UNIT_FUNCTION, "Log<Console>::operator<<", 20, "Log<…>::operator<<");
    assert_fitted(UNIT_FUNCTION, "outer::inner::run", 11, "…inner::run");
    assert_fitted(UNIT_PATH, "/usr/src/app/main.c", 8, "…/main.c");
    assert_fitted(UNIT_TEXT, "鲲鹏鲲鹏", 6, "鲲鹏…");
    assert_fitted(UNIT_CALL_PATH, "main → parse → scan → next", 16, "… → scan → next");
}

static void test_any_text_fits(void)
{
    const char *const pieces[] = { "a", "name", "::", "<", ">", "operator<", "->", "鲲", "/", " → " };
    const Unit units[] = { UNIT_TEXT, UNIT_FUNCTION, UNIT_PATH, UNIT_CALL_PATH };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 2000; trial++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int count = g_rand_int_range(random, 0, 50); count > 0; count--)
            g_string_append(text, pieces[g_rand_int(random) % G_N_ELEMENTS(pieces)]);
        int width = g_rand_int_range(random, 8, 60);
        g_autofree char *fitted = format_to_fit(units[trial % 4], text->str, width);
        g_assert_true(g_utf8_validate(fitted, -1, NULL));
        g_assert_cmpint(text_width(fitted), <=, width);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/format/numbers", test_numbers_have_three_digits_and_a_unit);
    g_test_add_func("/format/missing", test_missing_little_and_nothing_differ);
    g_test_add_func("/format/plain", test_plain_numbers_are_exact_when_whole);
    g_test_add_func("/format/fit", test_what_matters_least_goes_first);
    g_test_add_func("/format/any-text", test_any_text_fits);
    return g_test_run();
}
