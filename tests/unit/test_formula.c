#include "base/formula.h"

#include <math.h>

static double value_of(const char *name, G_GNUC_UNUSED void *context)
{
    return g_str_equal(name, "l2.misses") ? 6 : g_str_equal(name, "notable") ? 2 : NAN;
}

static double evaluate(const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Formula) formula = formula_parse(text, &error);
    g_assert_no_error(error);
    return formula_evaluate(formula, value_of, NULL);
}

static void test_precedence_and_order(void)
{
    g_assert_cmpfloat(evaluate("1 + 2 * 3"), ==, 7);
    g_assert_cmpfloat(evaluate("(1 + 2) * 3"), ==, 9);
    g_assert_cmpfloat(evaluate("8 - 4 - 2"), ==, 2);
    g_assert_cmpfloat(evaluate("8 / 4 / 2"), ==, 1);
    g_assert_cmpfloat(evaluate("-2 + 5 - -1"), ==, 4);
    g_assert_cmpfloat(evaluate("1 or 1 and 0"), ==, 1);
    g_assert_cmpfloat(evaluate("not 1 < 0 and 0"), ==, 0);
    g_assert_cmpfloat(evaluate("not 3 < 2"), ==, 1);
    g_assert_cmpfloat(evaluate("(2 <= 2) + (2 >= 2) + (2 == 2) + (2 != 2) + (2 < 2) + (2 > 2)"), ==, 3);
}

static void test_numbers_and_names(void)
{
    g_assert_cmpfloat(evaluate("1e3 * .5 + 0.25"), ==, 500.25);
    g_assert_cmpfloat(evaluate(" l2.misses/notable\r\n"), ==, 3);
}

static void test_what_depends_on_a_missing_value_is_missing(void)
{
    const char *const formulas[] = {
        "absent", "0 * absent", "absent < 1", "not absent", "1 / 0", "1 / 0 > 1"
    };
    for (size_t i = 0; i < G_N_ELEMENTS(formulas); i++)
        g_assert_true(isnan(evaluate(formulas[i])));
}

static void assert_refused(const char *text, const char *message)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(formula_parse(text, &error));
    if (!strstr(error->message, message))
        g_error("%s", error->message);
}

static void test_errors_say_where(void)
{
    assert_refused("", "a number or a name at column 1");
    assert_refused("1 + * 2", "a number or a name at column 5");
    assert_refused("(1 + 2", "')' at column 7");
    assert_refused("a b", "an operator at column 3");
    assert_refused("a = 1", "an operator at column 3");
    g_autofree char *deep = g_strnfill(100000, '(');
    assert_refused(deep, "at most 2000 terms");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/formula/precedence", test_precedence_and_order);
    g_test_add_func("/formula/operands", test_numbers_and_names);
    g_test_add_func("/formula/missing", test_what_depends_on_a_missing_value_is_missing);
    g_test_add_func("/formula/errors", test_errors_say_where);
    return g_test_run();
}
