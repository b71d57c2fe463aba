"""`sonde counters` on the real Arm driver, and on the lab's PMUs, whose rates are known."""

import errno

import pytest

import devices
from harness import Report
from lab import ARM, EPYC, KUNPENG, KUNPENG_DIES, on

# Rates are divided by the time by the clock, in which the host may have run something else.
ROUGHLY = 0.15


def values(report, metric, column="value"):
    return {row["scope"]: row[column] for row in report.rows("metrics", metric=metric)}


def only(report, metric, column="value"):
    return report.row("metrics", metric=metric)[column]


def custom(kind="core", **formulas):
    return "--metrics", ",".join(f'{kind}/{name}="{formula}"' for name, formula in formulas.items())


def system(sonde, *arguments, group_by="system", seconds=0.3):
    return sonde.record("counters", "-a", "-d", seconds, "--group-by", group_by, *arguments)


@on(ARM)
def test_instructions_are_counted_exactly(sonde, guest_program):
    loop = guest_program("exact_loop.c", "-static")
    few, many = (only(sonde.record("counters", *custom(Count="instructions:u"), "--", loop, turns), "Count")
                 for turns in (1_000_000, 6_000_000))
    # The emulator counts the first instructions of a timer's interrupt as the program's.
    assert many - few == pytest.approx(10_000_000, abs=100)


@on(ARM)
def test_event_that_the_cpu_holds_at_0_is_missing(sonde, guest_program):
    report = sonde.record("counters", "--metrics", "ipc,l1d_mpki,branch_miss_share", "--",
                          guest_program("exact_loop.c", "-static"), 1_000_000)
    # The emulator's clock gives each instruction 4 ns, and a cycle 1.
    assert only(report, "ipc") == pytest.approx(0.25, rel=0.01)
    for metric in ("l1d_mpki", "branch_miss_share"):
        assert only(report, metric) is None and "stays at 0" in only(report, metric, "note")


@on(ARM)
def test_multiplexed_counts_are_scaled_and_show_their_coverage(sonde, guest_program):
    others = {f"Other{number}": f"{0x100 + number:#x}" for number in range(11)}
    report = sonde.record("counters", *custom(Count="instructions:u", **others), "--",
                          guest_program("exact_loop.c", "-static"), 50_000_000)
    assert only(report, "Count") == pytest.approx(100_000_000, rel=0.03)
    assert only(report, "Count", "coverage") == pytest.approx(0.5, abs=0.05)
    assert "took turns" in " ".join(report.notes)


@on(EPYC)
def test_usr_and_os_bits_choose_the_modes(sonde, hardware):
    hardware.rate("cpu", 0xc2, 3e8, in_kernel_per_s=1e8)
    hardware.rate("cpu", 0x1000001a0, 5e8)
    formulas = custom(User="0x4100C2/0x430076", Kernel="0x4200C2/0x430076", Both="0x4300C2/0x430076",
                      Wide="0x1004301A0/0x430076")
    report = sonde.record("counters", *formulas, "--", "true")
    assert [only(report, name) for name in ("User", "Kernel", "Both", "Wide")] == pytest.approx(
        [0.15, 0.05, 0.2, 0.25], rel=1e-3)

    report = sonde.as_ordinary_user().record("counters", *formulas, "--", "true")
    assert only(report, "User") == pytest.approx(0.15, rel=1e-3)
    assert only(report, "Kernel") is None and "privilege" in only(report, "Kernel", "note")


@on(EPYC)
def test_groups_fit_the_counters_that_work(sonde, hardware):
    """Groups of six still open, and would never run."""
    hardware.counters("cpu", working=2)
    pairs = {"A": (0x11, 0x12), "B": (0x13, 0x14), "C": (0x15, 0x16)}
    for over, under in pairs.values():
        hardware.rate("cpu", over, over * 1e6)
        hardware.rate("cpu", under, under * 1e6)
    formulas = {name: f"{0x430000 + over:#x}/{0x430000 + under:#x}" for name, (over, under) in pairs.items()}
    report = system(sonde, *custom(**formulas), "--verbose")

    for name, (over, under) in pairs.items():
        assert only(report, name) == pytest.approx(over / under, rel=1e-4)
    assert sum(only(report, name, "coverage") for name in pairs) == pytest.approx(1, abs=0.3)
    assert sorted(row["group"] for row in report.rows("counts")) == [1, 1, 2, 2, 3, 3]

    hardware.unplug("amd_df")
    doctor = Report(sonde.run("doctor", "--format", "json").stdout)
    assert doctor.facts["config"] == "zen4" and doctor.row("pmus", kind="core")["counters"] == 2
    assert [doctor.row("pmus", kind=kind)["found"] for kind in ("l3", "df", "umc")] == [1, 0, 24]


@on(EPYC)
def test_uncore_group_that_opens_and_never_runs(sonde, hardware):
    hardware.counters("amd_df", working=4)
    hardware.counters("amd_l3", working=0)
    channels = [(event & 0xff) | event >> 8 << 32 | 0xf00fe00 for event in range(0x1f, 0x300, 0x40)]
    for config in channels:
        hardware.rate("amd_df", config, 1e6)
    reads = "dram_read_bandwidth_for_local_or_remote_socket"
    report = system(sonde, "--metrics", f"{reads},l3_misses", seconds=0.5)

    assert only(report, reads) == pytest.approx(2 * 12 * 64e6, rel=ROUGHLY)
    assert 0.1 < only(report, reads, "coverage") < 0.35
    assert only(report, "l3_misses") is None and only(report, "l3_misses", "note")


@on(EPYC)
def test_each_fault_drops_only_its_own_metrics(sonde, hardware):
    hardware.unplug("amd_l3")
    hardware.refuse("cpu", 0xc3, errno.EINVAL)
    hardware.rate("cpu", 0xc4, 0)
    hardware.rate("amd_umc_*", 0x10a, 1e6)
    causes = {"l3_misses": "amd_l3", "branch_misprediction_ratio": "refused",
              "taken_branch_ratio": "stays at 0"}
    report = system(sonde, "--metrics", ",".join([*causes, "ipc,branches_pti,umc_mem_read_bandwidth"]))

    for metric, cause in causes.items():
        assert only(report, metric) is None and cause in only(report, metric, "note")
    assert only(report, "ipc") == pytest.approx(1.5, rel=1e-4)
    assert only(report, "branches_pti") == pytest.approx(1 / 3, rel=1e-3)
    assert only(report, "umc_mem_read_bandwidth") == pytest.approx(24 * 64e6, rel=ROUGHLY)


@on(EPYC)
def test_amds_sets_by_package(sonde, hardware):
    hardware.rate("cpu", 0xc0, 1e9, cpu=3)
    hardware.rate("amd_l3", 0xff04, 4e6)
    hardware.rate("amd_l3", 0x104, 1e6, cpu=0)
    hardware.rate("amd_l3", 0x104, 3e6, cpu=2)
    hardware.rate("amd_umc_1[2-9]", 0x20a, 1e6)
    metrics = "ipc,utilization,effective_frequency,l3_miss_ratio,umc_mem_write_bandwidth"
    report = system(sonde, "--config", "hsmp", "--metrics", metrics, group_by="package", seconds=0.5)

    def by_package(metric):
        found = values(report, metric)
        return [found["package0"], found["package1"]]

    assert by_package("ipc") == pytest.approx([1.5, 1], rel=0.05)
    assert by_package("utilization") == pytest.approx([0.5, 0.5], rel=0.01)
    assert by_package("effective_frequency") == pytest.approx([3e9, 3e9], rel=0.01)
    assert by_package("l3_miss_ratio") == pytest.approx([0.25, 0.75], rel=1e-3)
    assert by_package("umc_mem_write_bandwidth") == pytest.approx([0, 8 * 64e6], rel=ROUGHLY)
    assert by_package("socket_power") == pytest.approx(devices.HSMP_WATTS)
    assert by_package("c0_residency") == pytest.approx([0.75, 0.25])
    assert by_package("ddr_bandwidth") == pytest.approx([115e9, 46e9])
    assert by_package("memory_clock") == pytest.approx([2400e6] * 2)

    whole = sonde.report(report.recording, "--group-by", "system")
    assert only(whole, "socket_power") == pytest.approx(sum(devices.HSMP_WATTS))
    assert only(whole, "l3_miss_ratio") == pytest.approx(0.5, rel=0.05)
    # A Genoa does not answer that message.
    assert only(whole, "temperature") is None


@on(EPYC)
def test_a_cgroup_is_counted_only_while_it_runs(sonde, guest, spinner, undo):
    undo("rmdir /sys/fs/cgroup/counted")
    guest.run(f"mkdir counted; echo {spinner('inside').pid} >counted/cgroup.procs", cwd="/sys/fs/cgroup")
    report = sonde.record("counters", "--cgroup", "counted", "-d", 0.5, "-G", "system", "--metrics",
                          "cycle_count,cpu_time,cpus_busy,effective_frequency")
    assert 0.5 < only(report, "cpus_busy") < 1 + ROUGHLY
    cycles = devices.CYCLES_PER_S * only(report, "cpu_time")
    assert only(report, "cycle_count") == pytest.approx(cycles, rel=ROUGHLY)
    assert only(report, "effective_frequency") == pytest.approx(3e9, rel=ROUGHLY)


@on(KUNPENG)
def test_uncore_counts_once_for_each_die(sonde, hardware):
    for node, sccl in enumerate(KUNPENG_DIES):
        hardware.rate(f"hisi_sccl{sccl}_ddrc*", 0x01, (node + 1) * 1e6)
    report = system(sonde, "--metrics", "ddr_read_bandwidth,ipc", group_by="numa", seconds=0.5)

    die = 4 * 32e6
    assert values(report, "ipc") == pytest.approx({f"node{node}": 1.5 for node in range(4)}, rel=1e-4)
    for group_by, expected in (("numa", {"node0": die, "node1": 2 * die, "node2": 3 * die, "node3": 4 * die}),
                               ("package", {"package0": 3 * die, "package1": 7 * die})):
        found = values(sonde.report(report.recording, "--group-by", group_by), "ddr_read_bandwidth")
        assert {scope: found[scope] for scope in expected} == pytest.approx(expected, rel=ROUGHLY)


@on(EPYC)
def test_snapshot_gives_the_plans_of_its_machine(sonde, hardware, undo):
    def plans(*command):
        words = (*command, "--dry-run", "--format", "json")
        return [Report(sonde.run(*words, *more).stdout.replace("/tmp/snapshot", ""))
                for more in ((), ("--machine", "/tmp/snapshot"))]

    hardware.unplug("power")
    undo("rm -rf /tmp/snapshot")
    sonde.run("snapshot", "/tmp/snapshot")
    live, copied = plans("counters", "-C", 3, "--config", "core,l3,df,umc,hsmp")
    assert (copied.rows("events"), copied.notes) == (live.rows("events"), live.notes)
    assert {"cpu", "msr", "amd_l3", "amd_df", "amd_umc_12"} <= {row["pmu"] for row in copied.rows("events")}

    live, copied = plans("turbostat")
    assert copied.json["tables"] == live.json["tables"]
    assert copied.rows("sensors", quantity="socket_temperature", cpu=2)
