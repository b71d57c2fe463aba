"""Any process is profiled rightly: short, hidden, changing or generating its code."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from pytest import approx

from harness import running

UNSAMPLED = {"kernel": "[kernel, not sampled]", "short": "[short tasks, not sampled]"}


@pytest.fixture(scope="module")
def short_tasks(program):
    return program("short_tasks.c", "-pthread", "-fno-ipa-cp", "-fno-ipa-sra")


@pytest.fixture(scope="module")
def shares(program):
    return program("known_shares.c", "-pthread")


def true_share(report):
    brief_ms, all_ms = map(float, report.process.stdout.split())
    return brief_ms / all_ms


@pytest.mark.parametrize("mode", ["threads", "processes"])
def test_privilege_samples_short_tasks_and_nothing_else(sonde, short_tasks, shares, mode, as_root):
    with running(shares, "forever"):
        report = sonde.record("hotspot", short_tasks, mode)
    # A VM's host works for each new process. That is sampled, but the process's own clock leaves it out.
    allowed = {"threads": 0.05, "processes": 0.08}[mode]
    assert report.share("brief", "total_share") == approx(true_share(report), abs=allowed)
    assert report.share("steady", "total_share") == approx(true_share(report), abs=0.05)
    assert {row["name"] for row in report.rows("threads") if row["samples"]} <= {"short_tasks", "[exiting]"}
    assert not report.rows("modules", module=str(shares))


def test_ordinary_user_sees_the_time_of_short_tasks(user_sonde, short_tasks):
    report = user_sonde.record("hotspot", short_tasks, "threads")
    assert report.share("steady", "total_share") == approx(true_share(report), abs=0.05)
    assert report.share(UNSAMPLED["short"]) + report.share("brief") == approx(true_share(report), abs=0.12)
    assert sum(row["self_share"] for row in report.rows("functions")) == approx(1)


def test_ordinary_user_sees_the_time_in_the_kernel(user_sonde):
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 2:
        pytest.skip("ordinary users may sample the kernel here")
    report = user_sonde.record("hotspot", "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=200")
    assert report.share(UNSAMPLED["kernel"]) > 0.9
    assert any("perf_event_paranoid" in note for note in report.notes)


def test_threads_that_come_and_go_during_attach(sonde, short_tasks):
    with running(short_tasks, "churn", stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        old = set(map(int, os.listdir(f"/proc/{process.pid}/task")))
        report = sonde.record("hotspot", "-p", process.pid, "-d", 1)
    busy = [row for row in report.rows("threads") if row["tid"] in old and row["samples"] > 20]
    assert len(busy) >= 4
    assert sum(row["self_s"] for row in report.rows("functions")) == approx(report.facts["cpu_s"], rel=0.1)


def test_work_that_is_not_followed_is_named(sonde):
    report = sonde.record("hotspot", "sh", "-c", "sleep 2 >/dev/null 2>&1 & echo $!")
    assert any(f"process {int(report.process.stdout)} running" in note for note in report.notes)

    with running("sh", "-c", "sleep 2 & echo $!; wait", stdout=subprocess.PIPE) as parent:
        child = int(parent.stdout.readline())
        notes = sonde.record("hotspot", "-p", parent.pid, "-d", "50ms").notes
    assert any(note.endswith(f"--pid: {child}") for note in notes)


def test_another_binary_at_the_path_in_a_container(sonde, program, shares, as_root):
    decoy = program("busy.c")
    script = f"mount --bind {shares} {decoy} && {decoy} tree 300"
    report = sonde.record("hotspot", "unshare", "--mount", "--pid", "--fork", "sh", "-c", script)
    assert report.share("alpha") == approx(0.6, abs=0.08)
    assert not report.rows("functions", function="work")


@pytest.mark.parametrize("who", ["sonde", "user_sonde"])
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_binary_replaced_while_it_runs_and_gone_at_the_report(request, who, build_id, folder, program):
    sonde = request.getfixturevalue(who)
    first, second = (
        program(name, "-pthread", f"-Wl,--build-id={build_id}") for name in ("known_shares.c", "busy.c")
    )
    script = (
        f"cp {first} app; ./app tree 400 & sleep 0.2; rm app; cp {second} app; wait; ./app paths 40; rm app"
    )
    report = sonde.report(sonde.record("hotspot", "sh", "-c", script).recording)
    seconds = {
        row["function"]: row["total_s"] for row in report.rows("functions", module=str(folder / "app"))
    }
    assert seconds["alpha"] == approx(0.24, abs=0.04)
    assert seconds["heavy"] > seconds["light"] > 0


def test_attach_to_a_deleted_binary(sonde, folder, shares):
    copy = Path(shutil.copy(shares, folder))
    with running(copy, "forever") as process:
        copy.unlink()
        report = sonde.record("hotspot", "-p", process.pid, "-d", "400ms")
    assert report.row("functions", function="alpha")["module"] == str(copy)


def test_report_needs_neither_binary_nor_source(sonde, folder, program):
    sources = shutil.copytree(program.sources, folder / "src")
    subprocess.run(["gcc", "-O2", "-g", "known_shares.c", "-pthread", "-o", "app"], cwd=sources, check=True)
    recording = sonde.record("hotspot", sources / "app", "tree", 200).recording
    before = sonde.report(recording, "--function", "alpha")
    subprocess.run(["gcc", "-O2", "-g", "busy.c", "-o", "app"], cwd=sources, check=True)
    (sources / "known_shares.c").unlink()
    after = sonde.report(recording, "--function", "alpha")
    assert after.rows("assembly") and after.json["tables"] == before.json["tables"]


@pytest.fixture
def generated(sonde, program):
    maps = []

    def profile(*arguments, wrapper=()):
        report = sonde.record("hotspot", *wrapper, program("generated.c", "-fno-ipa-cp"), *arguments)
        maps.extend([] if wrapper else report.process.stdout.split())
        return report

    yield profile
    for path in maps:
        os.unlink(path)


def assert_both_methods(report):
    assert report.share("first method") == approx(0.5, abs=0.15)
    assert report.share("second method") == approx(0.5, abs=0.15)
    assert report.share("interpret", "total_share") > 0.9


def test_generated_code_has_the_name_of_its_time(generated):
    assert_both_methods(generated())


def test_map_that_is_written_at_exit(generated):
    assert generated("late").share("named late") > 0.9


def test_map_inside_a_container(generated, program, as_root):
    # The program is opened first, as the new /tmp may hide it.
    script = 'exec 3<"$0" && mount -t tmpfs none /tmp && exec /proc/self/fd/3'
    assert_both_methods(
        generated(wrapper=["unshare", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-c", script])
    )


def test_node(sonde, folder):
    script = """function countPrimes(limit) {
        let count = 0;
        for (let n = 2; n < limit; n++) { let d = 2; while (d * d <= n && n % d) d++; count += d * d > n; }
        return count;
    }
    for (let i = 0; i < 100; i++) countPrimes(100000);
    console.log(process.pid);"""
    report = sonde.record("hotspot", "node", "--perf-basic-prof", "-e", script)
    os.unlink(f"/tmp/perf-{int(report.process.stdout)}.map")
    hottest = max(report.rows("functions", module="[jit]"), key=lambda row: row["self_share"])
    assert "countPrimes" in hottest["function"] and hottest["self_share"] > 0.3
    assert report.facts["whole_stack_share"] > 0.9


def test_workload_that_moves_to_another_cgroup(sonde, shares, as_root):
    mounts = [
        line.split()[1] for line in Path("/proc/mounts").read_text().splitlines() if " cgroup2 " in line
    ]
    if not mounts or not os.access(mounts[0], os.W_OK):
        pytest.skip("no writable cgroup2 hierarchy")
    group = Path(mounts[0]) / f"sonde-test-{os.getpid()}"
    group.mkdir()
    try:
        report = sonde.record(
            "hotspot", "sh", "-c", f"echo $$ >{group}/cgroup.procs; exec {shares} phases 1200"
        )
    finally:
        while (group / "cgroup.procs").read_text():
            time.sleep(0.01)
        group.rmdir()
    assert report.share("late") == approx(0.5, abs=0.05)
    assert report.share("early") + report.share("[not sampled]") == approx(0.5, abs=0.05)
