"""`sonde sched` where it traces the whole machine, and on NUMA nodes. No guest has tracefs mounted."""

import pytest
from pytest import approx

from lab import ARM, ARM_LINUX_5_10, KUNPENG, on
from scheduling import assert_agrees_with_the_kernel, assert_no_time_is_left_out

CGROUPS = "/sys/fs/cgroup"


@pytest.fixture
def waits(guest_program):
    return guest_program("known_waits.c", "-pthread", "-fomit-frame-pointer")


def assert_sees_every_wakeup(report, rounds):
    sleeper = report.row("threads", name="sleeper")
    assert report.row("wakers", name="sleeper", waker="[interrupt]")["wakeups"] >= rounds
    assert report.row("wakers", name="reader", waker_tid=sleeper["tid"])["wakeups"] >= rounds - 1
    slept_s = report.row("waits", function="nap", reason="sleep")["blocked_s"]
    assert sleeper["blocked_s"] + 1e-6 >= slept_s >= 0.98 * rounds * 0.007
    assert sleeper["max_delay_s"] >= sleeper["p99_delay_s"] > 0


@on(ARM, ARM_LINUX_5_10)
def test_all_wakeups_are_traced_and_the_mounts_stay(guest, machine, sonde, waits, undo):
    guest.run("mount --make-shared /sys")
    undo("mount --make-private /sys")
    mounts = guest.run("cat /proc/mounts").stdout
    assert "tracefs" not in mounts
    target = ["--all-cpus"] if machine == ARM else []
    report = sonde.record("sched", *target, "--", waits, 40, "sleeper", "reader", "worker")
    assert guest.run("cat /proc/mounts").stdout == mounts
    assert report.facts["unseen_wakeups"] == 0
    assert_agrees_with_the_kernel(report, slack_s=0.005)
    assert_sees_every_wakeup(report, 40)


@on(ARM)
def test_wakeups_in_a_pid_namespace(sonde, waits):
    contained = sonde.under("/usr/bin/unshare", "--pid", "--fork", "--mount-proc", "--propagation=unchanged")
    assert_sees_every_wakeup(contained.record("sched", "--", waits, 20, "sleeper", "reader"), 20)


@on(ARM)
def test_a_throttled_cgroup(guest, sonde, waits, undo):
    group = f"{CGROUPS}/tight"
    guest.run(f"echo +cpu >{CGROUPS}/cgroup.subtree_control; mkdir {group}")
    undo(f"rmdir {group}; echo -cpu >{CGROUPS}/cgroup.subtree_control")
    guest.run(f"echo 10000 50000 >{group}/cpu.max")
    script = f"echo $$ >{group}/cgroup.procs; exec {waits} 100 worker"
    report = sonde.record("sched", "--no-stacks", "--cgroup", "tight", "--", "sh", "-c", script)
    assert_no_time_is_left_out(report)
    assert {row["name"] for row in report.rows("threads")} == {"known_waits", "worker"}
    worker = report.row("threads", name="worker")
    assert worker["running_s"] == approx(0.1, rel=0.05)
    assert worker["runnable_s"] == approx(0.4, rel=0.25)
    assert report.facts["quota_cpus"] == approx(0.2)
    assert "cpu-throttled" in report.findings and "oversubscribed" not in report.findings


@on(KUNPENG)
def test_moves_between_nodes(sonde, waits):
    report = sonde.record("sched", "--no-stacks", "--cpu", "0,7", "--", waits, 12, "wanderer")
    wanderer = report.row("threads", name="wanderer")
    paths = report.rows("node_moves", name="wanderer")
    moves = {(row["source"], row["target"]): row["moves"] for row in paths}
    assert moves[0, 3] >= 6 and moves[3, 0] >= 5
    assert wanderer["cpu_moves"] >= wanderer["node_moves"] == sum(moves.values())
    assert wanderer["away_share"] == approx(0.5, abs=0.2)
    assert "wandering-threads" in report.findings
    assert [(row["cpu"], row["node"]) for row in report.rows("cpus")] == [(0, 0), (7, 3)]
