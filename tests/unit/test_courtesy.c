// A thread that shares its one CPU with a busy one. The witness is the kernel's count of its sleeps.
#include "base/courtesy.h"

#include <sched.h>
#include <sys/resource.h>

// How long each trial lasts.
enum { PREEMPTIONS = 10 };

static void *spin(void *is_over)
{
    while (!g_atomic_int_get((int *)is_over))
        continue;
    return NULL;
}

static struct rusage usage_of_thread(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage;
}

static long sleeps_beside_a_rival(uint64_t due_ns, bool is_hurried)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    g_assert_cmpint(sched_setaffinity(0, sizeof one, &one), ==, 0);
    int is_over = false;
    GThread *rival = g_thread_new("rival", spin, &is_over);
    Courtesy *courtesy = courtesy_new();
    courtesy_hurry(courtesy, is_hurried);
    courtesy_begin(courtesy, due_ns);

    struct rusage before = usage_of_thread(), now = before;
    for (; now.ru_nivcsw < before.ru_nivcsw + PREEMPTIONS; now = usage_of_thread())
        courtesy_give_way(courtesy);
    g_atomic_int_set(&is_over, true);
    g_thread_join(rival);
    courtesy_free(courtesy);
    return now.ru_nvcsw - before.ru_nvcsw;
}

static void test_gives_way(void)
{
    g_assert_cmpint(sleeps_beside_a_rival(UINT64_MAX, false), >=, 3);
}

// A page fault may sleep too.
static void test_not_when_due_or_hurried(void)
{
    g_assert_cmpint(sleeps_beside_a_rival(0, false), <, 3);
    g_assert_cmpint(sleeps_beside_a_rival(UINT64_MAX, true), <, 3);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/courtesy/gives-way", test_gives_way);
    g_test_add_func("/courtesy/not-when-due-or-hurried", test_not_when_due_or_hurried);
    return g_test_run();
}
