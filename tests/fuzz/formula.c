#include "fuzz.h"

#include "base/formula.h"

#include <math.h>

static double value_of(const char *name, G_GNUC_UNUSED void *context)
{
    return *name == 'x' ? NAN : (double)strlen(name);
}

// Brackets around a formula change nothing.
void fuzz_one(const uint8_t *bytes, size_t size)
{
    g_autofree char *text = g_strndup((const char *)bytes, size), *wrapped = g_strdup_printf("(%s)", text);
    g_autoptr(GError) error = NULL;
    g_autoptr(Formula) plain = formula_parse(text, &error), bracketed = formula_parse(wrapped, NULL);
    g_assert_true(!plain != !error);
    if (!plain || !bracketed)
        return;
    double first = formula_evaluate(plain, value_of, NULL),
           second = formula_evaluate(bracketed, value_of, NULL);
    g_assert_true(first == second || (isnan(first) && isnan(second)));
}

void fuzz_make_seeds(void)
{
    fuzz_seed_text("1 - (stall.frontend + 2.5e3) / (4 * -cycles)");
    fuzz_seed_text("not a <= 1 or b >= 2 and x != 3 == (c < d) > 0");
}
