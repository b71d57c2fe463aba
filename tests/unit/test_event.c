// The expected codes are from perf_event_open(2) and the vendors' manuals.
#include "fake_machine.h"

#include "machine/event.h"

#include <linux/perf_event.h>

// clang-format off
static const char *const epyc_files[] = {
    ONLINE_CPUS, "0-511\n",
    PMUS "cpu/type", "4\n",
    PMUS "cpu/format/event", "config:0-7,32-35\n",
    PMUS "cpu/format/umask", "config:8-15\n",
    PMUS "cpu/events/cpu-cycles", "event=0x76\n",
    NULL,
};
// clang-format on

static Event *parse(const Machine *machine, const char *text)
{
    g_autoptr(GError) error = NULL;
    Event *event = event_parse(machine, text, &error);
    g_assert_no_error(error);
    return event;
}

static void assert_code(const Machine *machine, const char *text, int cpu, uint32_t type, uint64_t config,
                        uint64_t config1)
{
    g_autoptr(Event) event = parse(machine, text);
    const EventCode *code = event_code_for_cpu(event, cpu);
    g_assert_nonnull(code);
    g_assert_cmpuint(code->type, ==, type);
    g_assert_cmphex(code->config[0], ==, config);
    g_assert_cmphex(code->config[1], ==, config1);
}

static void assert_refused(const Machine *machine, const char *text, const char *message)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(event_parse(machine, text, &error));
    if (!strstr(error->message, message))
        g_error("%s", error->message);
}

static void test_one_type_of_core(void)
{
    g_autoptr(Scratch) root = scratch_new();
    g_autoptr(Machine) machine = fake_machine(root, epyc_files);
    assert_code(machine, "cycles", 511, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 0);
    assert_code(machine, "Branch-Misses", 0, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, 0);
    assert_code(machine, "cs", 0, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 0);
    assert_code(machine, "dTLB-store-misses", 0, PERF_TYPE_HW_CACHE,
                PERF_COUNT_HW_CACHE_DTLB | PERF_COUNT_HW_CACHE_OP_WRITE << 8 |
                    PERF_COUNT_HW_CACHE_RESULT_MISS << 16,
                0);
    assert_code(machine, "r1000007c1", 0, PERF_TYPE_RAW, 0x1000007c1, 0);
    assert_code(machine, "cpu/event=0x28f,umask=3/", 0, PERF_TYPE_RAW, 0x20000038f, 0);
    assert_code(machine, "cpu/cpu-cycles,config1=5/", 0, PERF_TYPE_RAW, 0x76, 5);
}

static void test_each_type_of_core_gets_its_own_code(void)
{
    g_autoptr(Scratch) root = scratch_new();
    g_autoptr(Machine) machine = fake_machine(root, hybrid_files);
    assert_code(machine, "instructions", 1, PERF_TYPE_HARDWARE, 0x400000001, 0);
    assert_code(machine, "instructions", 4, PERF_TYPE_HARDWARE, 0xa00000001, 0);
    assert_code(machine, "mem-loads", 1, 4, 0x1cd, 3);
    assert_code(machine, "mem-loads", 4, 10, 0x5d0, 3);
    assert_code(machine, "r3c", 7, 10, 0x3c, 0);
    assert_code(machine, "cpu_core/mem-loads,ldlat=32,edge/", 0, 4, 0x401cd, 32);

    g_autoptr(Event) slots = parse(machine, "slots");
    g_assert_nonnull(event_code_for_cpu(slots, 0));
    g_assert_null(event_code_for_cpu(slots, 2));
    g_assert_null(event_code_for_cpu(slots, 4));
}

static void test_modifiers_and_measures(void)
{
    g_autoptr(Scratch) root = scratch_new();
    g_autoptr(Machine) machine = fake_machine(root, epyc_files);
    g_autoptr(Event) cycles = parse(machine, "cycles:upp"), clock = parse(machine, "cpu-clock");
    g_autoptr(Event) raw = parse(machine, "cpu/event=0xc0/k");
    g_assert_true(cycles->user && !cycles->kernel && cycles->precision == 2);
    g_assert_true(!clock->user && !clock->kernel && !raw->user && raw->kernel);
    g_assert_cmpint(cycles->measure, ==, EVENT_MEASURES_CYCLES);
    g_assert_cmpint(clock->measure, ==, EVENT_MEASURES_NS);
    g_assert_cmpint(raw->measure, ==, EVENT_MEASURES_COUNT);
}

static void test_refusals_name_the_cause(void)
{
    g_autoptr(Scratch) root = scratch_new(), bare_root = scratch_new();
    g_autoptr(Machine) machine = fake_machine(root, epyc_files);
    assert_refused(machine, "cylces", "unknown event 'cylces'");
    assert_refused(machine, "cycles:x", "modifiers are");
    assert_refused(machine, "gpu/event=1/", "no PMU named 'gpu'");
    assert_refused(machine, "cpu/cmask=1/", "no event or field 'cmask'");
    assert_refused(machine, "cpu/configuring=1/", "no event or field 'configuring'");
    assert_refused(machine, "cpu/event=0x1000/", "does not fit");
    assert_refused(machine, "cpu/event=/", "needs a number");
    assert_refused(machine, "cpu//", "names no event");

    g_autoptr(Machine) bare = fake_machine(bare_root, (const char *const[]){ ONLINE_CPUS, "0-1", NULL });
    assert_refused(bare, "cache-misses", "no PMU");
}

static void test_a_list_splits_outside_slashes(void)
{
    g_autoptr(GPtrArray) names = event_split_list("cycles:u, cpu/event=1,umask=2/k,,r11");
    g_ptr_array_add(names, NULL);
    const char *const expected[] = { "cycles:u", "cpu/event=1,umask=2/k", "r11", NULL };
    g_assert_true(g_strv_equal((const char *const *)names->pdata, expected));
}

static void test_every_listed_name_parses_and_comes_once(void)
{
    g_autoptr(Scratch) root = scratch_new();
    g_autoptr(Machine) machine = fake_machine(root, hybrid_files);
    g_autoptr(GPtrArray) names = event_known_names(machine);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    POINTERS_FOR_EACH(char, name, names) {
        event_free(parse(machine, name));
        g_assert_true(g_hash_table_add(seen, name));
    }
    g_assert_true(g_hash_table_contains(seen, "slots") && !g_hash_table_contains(seen, "slots.scale"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/event/codes", test_one_type_of_core);
    g_test_add_func("/event/hybrid", test_each_type_of_core_gets_its_own_code);
    g_test_add_func("/event/modifiers", test_modifiers_and_measures);
    g_test_add_func("/event/refusals", test_refusals_name_the_cause);
    g_test_add_func("/event/list", test_a_list_splits_outside_slashes);
    g_test_add_func("/event/known-names", test_every_listed_name_parses_and_comes_once);
    return g_test_run();
}
