#include "fake_machine.h"

#include "base/parse.h"

static void assert_cpus(const GArray *cpus, const char *expected)
{
    g_autofree char *text = number_list_to_text(cpus);
    g_assert_cmpstr(text, ==, expected);
}

static void test_cpus_may_have_gaps_and_lack_the_first(void)
{
    g_autoptr(Scratch) root = scratch_new();
    scratch_write(root, ONLINE_CPUS, "4-7,12,510-511\n");
    scratch_write(root, PMUS "cpu/type", "4\n");
    g_autoptr(Machine) machine = machine_read(root, NULL);
    assert_cpus(machine->cpus, "4-7,12,510-511");
    assert_cpus(machine_find_pmu(machine, "cpu")->cpus, "4-7,12,510-511");
    g_assert_cmpint(machine->can.cycles_errno, ==, 0);
}

static void test_without_a_list_each_cpu_says_if_it_is_online(void)
{
    g_autoptr(Scratch) root = scratch_new();
    scratch_write(root, "sys/devices/system/cpu/cpu0/uevent", "");
    scratch_write(root, "sys/devices/system/cpu/cpu1/online", "0\n");
    scratch_write(root, "sys/devices/system/cpu/cpu10/online", "1\n");
    scratch_write(root, "sys/devices/system/cpu/cpufreq/boost", "1\n");
    g_autoptr(Machine) machine = machine_read(root, NULL);
    assert_cpus(machine->cpus, "0,10");
    g_assert_false(machine_has_core_pmu(machine));
    g_assert_cmpint(machine->can.cycles_errno, ==, ENOENT);
}

static void test_each_pmu_serves_its_own_online_cpus(void)
{
    g_autoptr(Scratch) root = scratch_new();
    g_autoptr(Machine) machine = fake_machine(root, hybrid_files);
    const Pmu *large = machine_find_pmu(machine, "cpu_core"), *small = machine_find_pmu(machine, "cpu_atom");
    const Pmu *memory = machine_find_pmu(machine, "uncore_imc_0");
    assert_cpus(large->cpus, "0-1");
    assert_cpus(small->cpus, "4-7");
    assert_cpus(memory->cpus, "0");
    g_assert_true(large->is_core && small->is_core && !memory->is_core);
    g_assert_cmpuint(small->type, ==, 10);
}

static void assert_identity(const char *cpu_info, const char *architecture, const char *model,
                            bool is_virtual)
{
    g_autoptr(Scratch) root = scratch_new();
    g_autoptr(Machine) machine =
        fake_machine(root, (const char *const[]){ ONLINE_CPUS, "0\n", "proc/cpuinfo", cpu_info, NULL });
    g_assert_cmpstr(machine->architecture, ==, architecture);
    g_assert_cmpstr(machine->cpu_model, ==, model);
    g_assert_cmpint(machine->is_virtual, ==, is_virtual);
}

static void test_identity(void)
{
    assert_identity("processor\t: 0\nCPU implementer\t: 0x48\nCPU part\t: 0xd01\n", "aarch64", "Kunpeng 920",
                    false);
    assert_identity("CPU implementer\t: 0x41\nCPU part\t: 0xfff\n", "aarch64",
                    "Arm implementer 0x41, part 0xfff", false);
    assert_identity("model\t\t: 49\nmodel name\t: AMD EPYC 7R32\nflags\t\t: fpu hypervisor sse\n", "x86_64",
                    "AMD EPYC 7R32", true);
}

static void test_a_folder_that_is_no_snapshot_is_refused(void)
{
    g_autoptr(Scratch) root = scratch_new();
    g_autoptr(GError) error = NULL;
    g_assert_null(machine_read(root, &error));
    g_assert_nonnull(strstr(error->message, root));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/machine/sparse", test_cpus_may_have_gaps_and_lack_the_first);
    g_test_add_func("/machine/no-list", test_without_a_list_each_cpu_says_if_it_is_online);
    g_test_add_func("/machine/hybrid", test_each_pmu_serves_its_own_online_cpus);
    g_test_add_func("/machine/identity", test_identity);
    g_test_add_func("/machine/no-snapshot", test_a_folder_that_is_no_snapshot_is_refused);
    return g_test_run();
}
