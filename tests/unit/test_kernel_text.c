#include "collect/proc.h"
#include "collect/system/cpu_times.h"
#include "collect/system/interrupts.h"
#include "collect/system/kernel_text.h"

static void test_keys_match_whole(void)
{
    static const char *const keys[] = { "MemFree", "Cached", "numa_hint_faults", "allocstall*", "oom_kill" };
    uint64_t values[G_N_ELEMENTS(keys)];
    kernel_keyed("Node 12 MemFree:   3 kB\nSwapCached: 9 kB\nCached:\t2 kB\nnuma_hint_faults_local 4\n"
                 "numa_hint_faults 7\nallocstall_dma 1\nallocstall_normal 20\noom_kill_disable 0",
                 keys, values, G_N_ELEMENTS(keys));
    const uint64_t expected[] = { 3072, 2048, 7, 21, ABSENT };
    g_assert_cmpmem(values, sizeof values, expected, sizeof expected);
}

static void test_headings(void)
{
    const char *text = "TcpExt: OutSegs\nTcpExt: 5\nTcp: MaxConn OutSegs Out\nTcp: -1 34 8\n";
    g_assert_cmpuint(kernel_headed(text, "Tcp", "OutSegs"), ==, 34);
    g_assert_cmpuint(kernel_headed(text, "Tcp", "Out"), ==, 8);
    g_assert_cmpuint(kernel_headed(text, "Tcp", "InSegs"), ==, ABSENT);
    g_assert_cmpuint(kernel_headed(text, "Udp", "OutSegs"), ==, ABSENT);
}

static void test_pressure_without_a_full_line(void)
{
    const char *text = "some avg10=0.07 avg60=0.42 avg300=0.56 total=45\n";
    g_assert_cmpuint(kernel_stall_ns(text, "some"), ==, 45000);
    g_assert_cmpuint(kernel_stall_ns(text, "full"), ==, ABSENT);
}

static void test_pages_by_node(void)
{
    uint64_t bytes[2] = { 0 };
    kernel_node_bytes("400000 default file=/N1\\0759 mapped=3 N0=1 N1=2 kernelpagesize_kB=4\n600000 default\n"
                      "7f0000 bind:1 huge dirty=1 N1=1 N7=5 kernelpagesize_kB=2048\n",
                      bytes, 2);
    g_assert_cmpuint(bytes[0], ==, 4 * KIB);
    g_assert_cmpuint(bytes[1], ==, 8 * KIB + 2 * MIB);
}

static void test_cpus_with_gaps(void)
{
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(CpuTimes));
    cpu_times_parse("cpu  9 9 9 9 9 9 9 9 9 9\ncpu3 1 2 4 8 16 32 64 128 1 2\nintr 5\n", times);
    g_assert_cmpuint(times->len, ==, 1);
    const CpuTimes *cpu = &g_array_index(times, CpuTimes, 0);
    const uint64_t ticks[CPU_FIGURES] = { 3, 4, 96, 128, 24, 16 };
    g_assert_cmpint(cpu->cpu, ==, 3);
    for (int figure = 0; figure < CPU_FIGURES; figure++)
        g_assert_cmpuint(cpu->ns[figure], ==, ticks[figure] * 10 * NS_PER_MS);
}

static void test_a_name_may_look_like_fields(void)
{
    ProcStatus status;
    g_assert_true(proc_parse_status(
        "7 (a) Z 1 (b) S 4 5 6 7 -1 9 10 11 12 13 14 15 16 17 18 -2 20 0 22 23 24", &status));
    g_assert_cmpstr(status.name, ==, "a) Z 1 (b");
    g_assert_false(status.is_zombie);
    g_assert_cmpuint(status.children.major_faults, ==, 13);
    g_assert_cmpuint(status.resident_pages, ==, 24);
}

static void test_interrupts(void)
{
    g_autoptr(json_t) found = interrupts_between(
        "    CPU0  CPU2\n 9: 1 1  IO-APIC 9-fasteoi   acpi\n 30: 4294967295 7  ITS-MSI 1 Edge      "
        "eth0-rx\nNMI: 0 0\n",
        "    CPU0  CPU2\n 9: 1 1  IO-APIC 9-fasteoi   acpi\n 12: 0 2  GICv3 5 Level     a, b\n"
        " 30: 2 17  ITS-MSI 1 Edge      eth0-rx\nNMI: 5 5\n");
    g_autoptr(json_t) expected = json_loads("[{\"irq\": 12, \"device\": \"a, b\", \"count\": 2, \"cpus\": "
                                            "\"2\", \"busiest_cpu\": 2, \"busiest_count\": 2},"
                                            " {\"irq\": 30, \"device\": \"eth0-rx\", \"count\": 13, "
                                            "\"cpus\": \"0,2\", \"busiest_cpu\": 2, \"busiest_count\": 10}]",
                                            0, NULL);
    g_assert_true(json_equal(found, expected));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/kernel_text/keys_match_whole", test_keys_match_whole);
    g_test_add_func("/kernel_text/headings", test_headings);
    g_test_add_func("/kernel_text/pressure_without_a_full_line", test_pressure_without_a_full_line);
    g_test_add_func("/kernel_text/pages_by_node", test_pages_by_node);
    g_test_add_func("/kernel_text/cpus_with_gaps", test_cpus_with_gaps);
    g_test_add_func("/kernel_text/a_name_may_look_like_fields", test_a_name_may_look_like_fields);
    g_test_add_func("/kernel_text/interrupts", test_interrupts);
    return g_test_run();
}
