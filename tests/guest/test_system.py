"""Targets wider than a process, and machines with CPUs taken away. None of this may run on the host."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from harness import definitions_of
from lab import ARM, ARM_4_CPUS, ARM_LINUX_5_10, X86, on

# A test that sets up its cgroups cannot undo that, so it closes the guest.
ARM_BARE_CGROUPS = replace(ARM, name="arm-bare-cgroups", kernel_arguments=("controllers=none",))
# In real time, so many CPUs would do little but serve their timers.
ARM_64_CPUS = replace(ARM, name="arm-64-cpus", cpus=64, qemu_arguments=("-icount", "shift=0"))
CGROUPS = "/sys/fs/cgroup"
# For guests of several CPUs, which take seconds to read the kernel's symbols and long over each sample.
QUICK = ("hotspot", "--collection-range", "user", "--frequency", "499")


def while_working(*spinners, rounds=5):
    """A command that sets the time: it ends when each has done more rounds, however long they take."""
    files = " ".join(spinner.ticks for spinner in spinners)
    script = f"""
        for file in {files}; do : >$file; done
        for file in {files}; do until [ $(wc -c <$file) -gt {rounds} ]; do sleep 0.2; done; done
    """
    return "--", "sh", "-c", script


def samples_in(report, module):
    return sum(row["samples"] for row in report.rows("modules", module=str(module)))


def assert_sees(report, module):
    assert samples_in(report, module) > 10
    total = {row["function"]: row["total_share"] for row in report.rows("functions", module=str(module))}
    assert total["main"] >= total["work"] > 0


def is_sampled_by_task(report):
    return json.loads(next(report.recording.glob("*.ses")).read_text())["per_task"]


def assert_records_nothing_of(report, spinner):
    assert report.rows("threads", pid=spinner.pid) == []
    definitions = definitions_of(report.recording)
    assert b"heavy" in definitions
    assert Path(spinner.path).name.encode() not in definitions


def make_cgroup(guest, undo, folder):
    guest.run(f"mkdir {folder}")
    undo(f"rmdir {folder}")


def inside(sonde, group):
    return sonde.under("sh", "-c", f'echo $$ >{group}/cgroup.procs && exec "$@"', "sh")


@on(ARM_4_CPUS)
def test_whole_system(sonde, spinner):
    first, last = spinner("first", cpu=0), spinner("last", cpu=3)
    report = sonde.record(*QUICK, "--all-cpus", *while_working(first, last, rounds=20))
    assert report.facts["event"] == "cycles"
    assert_sees(report, first.path)
    assert_sees(report, last.path)


@on(ARM, X86)
def test_with_no_target_the_whole_system_is_sampled(sonde, spinner):
    busy = spinner("first")
    report = sonde.record("hotspot", "--duration", "500ms")
    assert_sees(report, busy.path)
    assert report.facts["sampled_cpu_s"] == pytest.approx(report.facts["cpu_s"], rel=0.1)


# QEMU's cycles, like a timer, go on while a CPU idles.
@on(ARM, ARM_LINUX_5_10, X86)
def test_idle_time_is_no_part_of_a_profile(sonde, busy):
    report = sonde.record("hotspot", "--all-cpus", "--", "sh", "-c", f"sleep 4; {busy} paths 10")
    facts = report.facts
    assert facts["cpu_s"] < facts["elapsed_s"] - 1
    assert facts["sampled_cpu_s"] == pytest.approx(facts["cpu_s"], rel=0.15)
    assert_sees(report, busy)
    assert facts["samples"] / facts["frequency_hz"] < facts["elapsed_s"] - 1
    assert sum(row["self_share"] for row in report.rows("functions") if "idle" in row["function"]) < 0.02


@on(ARM_4_CPUS)
def test_one_cpu(sonde, spinner):
    outside, within = spinner("outsider", cpu=0), spinner("last", cpu=1)
    report = sonde.record(*QUICK, "--cpu", "1", *while_working(within, rounds=20))
    assert_sees(report, within.path)
    assert samples_in(report, outside.path) == 0


@pytest.fixture
def hierarchy(request, guest):
    if request.param == "v2":
        yield CGROUPS
        return
    guest.run(f"""
        mount -t tmpfs tmpfs {CGROUPS}
        mkdir {CGROUPS}/perf_event {CGROUPS}/unified
        mount -t cgroup2 cgroup2 {CGROUPS}/unified
        mount -t cgroup -o perf_event cgroup {CGROUPS}/perf_event
    """)
    yield f"{CGROUPS}/perf_event"
    guest.close()


@pytest.mark.parametrize("machine, hierarchy", [(ARM, "v2"), (ARM_BARE_CGROUPS, "v1")], ids=["v2", "v1"],
                         indirect=["hierarchy"])
def test_cgroup_with_the_groups_under_it(sonde, guest, hierarchy, spinner, undo):
    make_cgroup(guest, undo, f"{hierarchy}/job")
    make_cgroup(guest, undo, f"{hierarchy}/job/step")
    outside, within = spinner("outsider"), spinner("last")
    guest.run(f"echo {within.pid} >{hierarchy}/job/step/cgroup.procs")

    report = sonde.record("hotspot", "--cgroup", "job", *while_working(within))
    assert_sees(report, within.path)
    assert report.facts["sampled_cpu_s"] == pytest.approx(report.facts["cpu_s"], rel=0.1)
    # QEMU counts a cycle each nanosecond.
    assert report.facts["cpu_hz"] == pytest.approx(1e9, rel=0.1)
    # A sample can be taken while the kernel switches from one process to the other.
    assert samples_in(report, outside.path) < 0.01 * samples_in(report, within.path)


@on(ARM_BARE_CGROUPS)
def test_remedy_for_cgroups_that_cannot_be_watched(sonde, guest):
    guest.run(f"mkdir {CGROUPS}/job")
    arguments = ("hotspot", "--cgroup", "job", "--duration", "10ms")
    guest.run(re.search("echo .*", sonde.run(*arguments, status=125).stderr)[0])
    sonde.run(*arguments)
    guest.close()


@pytest.fixture(params=["root", "root-with-cpu-controller", "shared-group"])
def home(request, guest, undo):
    """The cgroup of Sonde, of its target and of a process that is none of its business."""
    if request.param == "shared-group":
        make_cgroup(guest, undo, f"{CGROUPS}/shared")
        return f"{CGROUPS}/shared"
    if request.param == "root-with-cpu-controller":
        guest.run(f"echo +cpu >{CGROUPS}/cgroup.subtree_control")
        undo(f"echo -cpu >{CGROUPS}/cgroup.subtree_control")
    return CGROUPS


@on(ARM)
def test_launch_records_nothing_of_the_neighbours(sonde, guest, busy, home, spinner):
    neighbour = spinner("outsider")
    guest.run(f"echo {neighbour.pid} >{home}/cgroup.procs")
    report = inside(sonde, home).record("hotspot", "--", busy, "paths", 5)
    assert not is_sampled_by_task(report)
    assert_sees(report, busy)
    assert report.facts["sampled_cpu_s"] == pytest.approx(report.facts["cpu_s"], rel=0.15)
    assert_records_nothing_of(report, neighbour)
    assert guest.run(f"find {CGROUPS} -name 'sonde*'").stdout == ""


@on(ARM)
def test_attach_records_nothing_of_the_neighbours(sonde, guest, home, spinner):
    neighbour, target = spinner("outsider"), spinner("last")
    guest.run(f"echo {neighbour.pid} >{home}/cgroup.procs; echo {target.pid} >{home}/cgroup.procs")
    membership = guest.run(f"cat /proc/{target.pid}/cgroup").stdout
    report = inside(sonde, home).record("hotspot", "--pid", target.pid, *while_working(target))
    assert is_sampled_by_task(report) == (home == CGROUPS)
    assert_sees(report, target.path)
    assert report.facts["sampled_cpu_s"] == pytest.approx(report.facts["cpu_s"], rel=0.15)
    assert {row["pid"] for row in report.rows("threads")} - {None} == {target.pid}
    assert_records_nothing_of(report, neighbour)
    assert guest.run(f"cat /proc/{target.pid}/cgroup").stdout == membership


@on(ARM_4_CPUS)
def test_offline_cpus_the_first_among_them(sonde, guest, busy, spinner, undo):
    for cpu in (0, 2):
        guest.run(f"echo 0 >/sys/devices/system/cpu/cpu{cpu}/online")
        undo(f"echo 1 >/sys/devices/system/cpu/cpu{cpu}/online")

    assert_sees(sonde.record(*QUICK, "--", "taskset", "-c", "3", busy, "paths", 20), busy)
    beyond_the_gap = spinner("last", cpu=3)
    report = sonde.record(*QUICK, "--all-cpus", *while_working(beyond_the_gap, rounds=20))
    assert_sees(report, beyond_the_gap.path)
    assert "offline" in sonde.run("hotspot", "--cpu", "2", status=2).stderr


@on(ARM_4_CPUS)
def test_sonde_confined_to_a_cpuset(sonde, guest, busy, spinner, undo):
    group = f"{CGROUPS}/confined"
    make_cgroup(guest, undo, group)
    guest.run(f"echo +cpuset >{CGROUPS}/cgroup.subtree_control; echo 2-3 >{group}/cpuset.cpus")
    confined = inside(sonde, group)

    assert_sees(confined.as_ordinary_user().record(*QUICK, "--", busy, "paths", 20), busy)
    outside = spinner("first", cpu=0)
    assert_sees(confined.record(*QUICK, "--all-cpus", *while_working(outside, rounds=20)), outside.path)


@on(ARM_64_CPUS)
def test_more_cpus_than_descriptors(sonde, guest, busy):
    script = f"ulimit -n; exec taskset -c 63 {busy} paths 5"
    report = sonde.under("prlimit", "--nofile=32:1024").record(*QUICK, "--", "sh", "-c", script)
    assert_sees(report, busy)
    assert report.process.stdout == "32\n"

    refusal = sonde.under("prlimit", "--nofile=32:32").run("hotspot", "--", "true", status=125)
    assert "the limit is 32" in refusal.stderr
    guest.close()


@on(ARM)
def test_ordinary_user_is_told_what_forbids_the_whole_system(sonde):
    refusal = sonde.as_ordinary_user().run("hotspot", "--all-cpus", "--duration", "1", status=125)
    assert "perf_event_paranoid" in refusal.stderr
