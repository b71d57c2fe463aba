#include "tasks/sched/delays.h"

#include <math.h>

static void test_none(void)
{
    const Delays none = { 0 };
    g_assert_true(isnan(delays_mean_s(&none)) && isnan(delays_longest_s(&none)));
    g_assert_true(isnan(delays_quantile_s(&none, 0.99)));
}

// Of 1 to 1000 steps, the 990th is the 99th percentile, whatever a step is.
static void test_quantiles(void)
{
    for (uint64_t step_ns = 1; step_ns < 100 * NS_PER_S; step_ns *= 7) {
        Delays halves[2] = { 0 };
        for (uint64_t i = 1; i <= 1000; i++)
            delays_add(&halves[i % 2], i * step_ns);
        delays_merge(&halves[0], &halves[1]);
        double step_s = seconds_of(step_ns);
        g_assert_cmpfloat_with_epsilon(delays_quantile_s(halves, 0.99) / step_s, 990, 990 * 0.02);
        g_assert_cmpfloat_with_epsilon(delays_quantile_s(halves, 0.5) / step_s, 500, 500 * 0.02);
        g_assert_cmpfloat_with_epsilon(delays_mean_s(halves) / step_s, 500.5, 1e-6);
        g_assert_cmpfloat_with_epsilon(delays_longest_s(halves) / step_s, 1000, 1e-6);
        delays_clear(&halves[0]);
        delays_clear(&halves[1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/delays/none", test_none);
    g_test_add_func("/delays/quantiles", test_quantiles);
    return g_test_run();
}
