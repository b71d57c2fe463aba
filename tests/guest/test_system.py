"""Targets wider than a process, and machines with CPUs taken away. None of this may run on the host."""

from dataclasses import replace

import pytest

from lab import ARM, X86, on

# A controller that has been mounted as version 1 does not come back to version 2 at once.
X86_CGROUP_V1 = replace(X86, name="x86-cgroup-v1", cpus=2)
BRIEFLY = ("--duration", "1500ms")


def samples_in(report, module):
    return sum(row["samples"] for row in report.rows("modules", module=module))


def assert_sees(report, module):
    assert samples_in(report, module) > 50
    total = {row["function"]: row["total_share"] for row in report.rows("functions", module=module)}
    assert total["heavy"] / total["main"] == pytest.approx(0.75, abs=0.12)


def make_cgroup(guest, undo, folder):
    guest.run(f"mkdir {folder}")
    undo(f"rmdir {folder}")


@on(ARM, X86)
@pytest.mark.parametrize("target", [["--all-cpus"], []], ids=["all-cpus", "no-target"])
def test_whole_system(sonde, spinner, machine, target):
    first, _ = spinner("first", cpu=0)
    last, _ = spinner("last", cpu=machine.cpus - 1)
    report = sonde.record("hotspot", *target, *BRIEFLY)
    assert (report.facts["event"] == "cycles") == (machine == ARM)
    assert_sees(report, first)
    assert_sees(report, last)


@on(ARM, X86)
def test_one_cpu(sonde, spinner):
    outside, _ = spinner("first", cpu=0)
    inside, _ = spinner("last", cpu=1)
    report = sonde.record("hotspot", "--cpu", "1", *BRIEFLY)
    assert_sees(report, inside)
    assert samples_in(report, outside) == 0


@on(ARM)
def test_running_process(sonde, spinner):
    outside, _ = spinner("first", cpu=0)
    inside, pid = spinner("last", cpu=0)
    report = sonde.record("hotspot", "--pid", pid, *BRIEFLY)
    assert_sees(report, inside)
    assert samples_in(report, outside) == 0


@on(ARM, X86_CGROUP_V1)
def test_cgroup_with_the_groups_under_it(sonde, guest, spinner, undo, machine):
    hierarchy = "/sys/fs/cgroup"
    if machine == X86_CGROUP_V1:
        hierarchy = "/sys/fs/cgroup/perf_event"
        guest.run(f"""
            mount -t tmpfs tmpfs /sys/fs/cgroup
            mkdir {hierarchy} /sys/fs/cgroup/unified
            mount -t cgroup2 cgroup2 /sys/fs/cgroup/unified
            mount -t cgroup -o perf_event cgroup {hierarchy}
        """)
    make_cgroup(guest, undo, f"{hierarchy}/job")
    make_cgroup(guest, undo, f"{hierarchy}/job/step")
    outside, _ = spinner("first", cpu=1)
    inside, pid = spinner("last", cpu=1)
    guest.run(f"echo {pid} >{hierarchy}/job/step/cgroup.procs")

    report = sonde.record("hotspot", "--cgroup", "job", *BRIEFLY)
    assert_sees(report, inside)
    # A sample can be taken while the kernel switches from one process to the other.
    assert samples_in(report, outside) < 0.01 * samples_in(report, inside)


@on(X86)
def test_offline_cpu(sonde, guest, busy, spinner, undo):
    guest.run("echo 0 >/sys/devices/system/cpu/cpu1/online")
    undo("echo 1 >/sys/devices/system/cpu/cpu1/online")

    assert_sees(sonde.record("hotspot", "--", "taskset", "-c", "3", busy, "paths", 60), str(busy))
    beyond_the_gap, _ = spinner("last", cpu=3)
    assert_sees(sonde.record("hotspot", "--all-cpus", *BRIEFLY), beyond_the_gap)
    assert "offline" in sonde.run("hotspot", "--cpu", "1", *BRIEFLY, status=None).stderr


@on(X86)
def test_sonde_confined_to_a_cpuset(sonde, guest, busy, spinner, undo):
    group = "/sys/fs/cgroup/confined"
    make_cgroup(guest, undo, group)
    guest.run(f"echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control; echo 2-3 >{group}/cpuset.cpus")
    confined = sonde.under("sh", "-c", f'echo $$ >{group}/cgroup.procs && exec "$@"', "sh")

    assert_sees(confined.as_ordinary_user().record("hotspot", "--", busy, "paths", 60), str(busy))
    outside_the_set, _ = spinner("first", cpu=0)
    assert_sees(confined.record("hotspot", "--all-cpus", *BRIEFLY), outside_the_set)


@on(ARM)
def test_ordinary_user_is_told_what_forbids_the_whole_system(sonde):
    refusal = sonde.as_ordinary_user().run("hotspot", "--all-cpus", *BRIEFLY, status=125)
    assert "perf_event_paranoid" in refusal.stderr
