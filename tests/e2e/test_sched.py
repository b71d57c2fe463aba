"""`sonde sched` on processes of the test's own. What traces the whole machine is in tests/guest/."""

import gzip
import os
import signal
import socket
import subprocess
import threading
from pathlib import Path

import pytest
from pytest import approx

from harness import Report, running, wait_until
from scheduling import (all_seconds, assert_agrees_with_the_kernel, assert_no_time_is_left_out,
                        stretches_seconds, witnessed)

SCHED = ("sched", "--own-wakeups")
ON_ONE_CPU = ("taskset", "-c", min(os.sched_getaffinity(0)))
# The kernel's sum of a thread's delays can be read only while it lives.
LINGER = {"LINGER_MS": "400"}
noisy = pytest.mark.flaky(reruns=2)


@pytest.fixture
def waits(program):
    return program("known_waits.c", "-pthread", "-fomit-frame-pointer")


@pytest.fixture
def traces(sonde, as_root):
    plan = sonde.run("sched", "--dry-run", "true").stdout
    if "tracepoints" in plan:
        pytest.skip("the kernel's tracepoints are closed")


def table(sonde, report, name):
    """The rows of a table that only browsing needs."""
    return sonde.report(report.recording, "--table", name).rows(name)


def having(rows, column, value):
    return [row for row in rows if row[column] == value]


def flame_seconds(rows, column, value):
    return sum(row["total_s"] for row in having(rows, column, value))


def is_asleep(pid, threads):
    stats = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/stat")]
    return len(stats) == threads and all(stat.rpartition(") ")[2].startswith("S") for stat in stats)


@noisy
def test_an_ordinary_user_gets_times_that_add_up(user_sonde, waits):
    report = user_sonde.record("sched", "--interval", "300ms", "--", *ON_ONE_CPU,
                               waits, 40, "sleeper", "reader", "worker", "worker", env=LINGER)
    assert_agrees_with_the_kernel(report, slack_s=0.02)
    assert report.row("threads", name="sleeper")["blocked_s"] == approx(40 * 0.007 + 0.4, abs=0.05)
    assert report.row("names", name="worker")["threads"] == 2

    # Only the sum of the delays after wakeups is known.
    reader = report.row("threads", name="reader")
    assert reader["mean_delay_s"] > 0 and reader["p99_delay_s"] is None and reader["max_delay_s"] is None
    assert "wakers" not in report.json["tables"]

    parts = [part["facts"] for part in report.json["intervals"]]
    assert len(parts) >= 3
    for fact in ("running_s", "switches"):
        assert sum(part[fact] for part in parts) == approx(report.facts[fact])
    assert sum(map(all_seconds, parts)) == approx(all_seconds(report.facts))

    user_sonde.run("report", "-i", report.recording, "-g")
    assert list(user_sonde.folder.rglob("*.html"))
    lanes = table(user_sonde, report, "thread_timeline")
    for row in report.rows("threads"):
        stretches = having(lanes, "thread", f"{row['name']} {row['tid']}")
        assert all(a["end_s"] == b["start_s"] for a, b in zip(stretches, stretches[1:]))
        assert stretches_seconds(having(stretches, "state", "running")) == approx(row["running_s"], abs=1e-5)
    on_cpus = table(user_sonde, report, "cpu_timeline")
    assert stretches_seconds(on_cpus) == approx(report.facts["running_s"], abs=1e-4)


@noisy
def test_root_gets_wakers_and_stacks(sonde, waits, traces):
    report = sonde.record(*SCHED, "--", waits, 50, "sleeper", "reader", env=LINGER)
    assert_agrees_with_the_kernel(report, slack_s=0.02)
    sleeper, reader = (report.row("threads", name=name) for name in ("sleeper", "reader"))
    woken = report.row("wakers", tid=reader["tid"], waker_tid=sleeper["tid"])
    assert woken["waker"] == "sleeper" and 25 <= woken["wakeups"] <= 52

    slept = report.row("waits", function="nap", reason="sleep")
    assert slept["blocked_s"] == approx(50 * 0.007 + 2 * 0.4, rel=0.1)
    piped = report.row("waits", function="receive", reason="pipe")
    assert piped["call"] == "read" and Path(piped["file"]).name == "known_waits.c"
    assert piped["blocked_s"] == approx(reader["blocked_s"] - 0.4, rel=0.1)

    off_cpu, wall = table(sonde, report, "off_cpu_stacks"), table(sonde, report, "stacks")
    assert flame_seconds(off_cpu, "depth", 0) == approx(report.facts["blocked_s"])
    assert flame_seconds(wall, "depth", 0) == approx(all_seconds(report.facts))
    assert flame_seconds(off_cpu, "function", "work") < 0.01
    assert flame_seconds(wall, "function", "work") == approx(50 * 0.003, rel=0.5)
    assert ";sleeper;nap;" in sonde.run("report", "-i", report.recording, "--format", "folded").stdout
    sonde.run("report", "-i", report.recording, "--format", "pprof", "--output-file", "all.pb.gz")
    assert b"\x04wall" in gzip.decompress((sonde.folder / "all.pb.gz").read_bytes())


def test_threads_that_never_wake_are_found_where_they_block(sonde, waits, as_root):
    with running(waits, 1000000, "dreamer", "reader") as process:
        wait_until(lambda: is_asleep(process.pid, threads=3))
        report = sonde.record(*SCHED, "--pid", process.pid, "--duration", "1s")
    assert [(row["blocked_s"], row["switches"]) for row in report.rows("threads")] == [(1, 0)] * 3
    assert report.row("waits", function="receive")["blocked_s"] > 0
    assert report.findings["mostly-waiting"]["where"].startswith("sleep, in nap at known_waits.c:")


def test_a_join_is_named_and_is_not_the_main_wait(user_sonde, waits):
    report = user_sonde.record("sched", "--", waits, 70, "sleeper", "reader")
    assert report.row("waits", reason="thread's end")["function"] == "main"
    assert "in main" not in (report.facts["main_wait"] or "")


@noisy
def test_a_busy_thread_is_not_blocked_when_collection_starts(user_sonde, waits):
    command = user_sonde.command()[:-1]
    with running(*command, *ON_ONE_CPU, waits, 100000, "worker", "worker") as process:
        wait_until(lambda: sum(path.read_text() == "worker\n"
                               for path in Path(f"/proc/{process.pid}/task").glob("*/comm")) == 2)
        report = user_sonde.record("sched", "--pid", process.pid, "--duration", "100ms")
    workers = report.row("names", name="worker")
    assert workers["blocked_s"] == 0
    assert all_seconds(workers) == approx(0.2) and workers["unknown_s"] < 0.1


@noisy
def test_more_threads_than_cpus(user_sonde, waits):
    crowded = user_sonde.record("sched", "--", *ON_ONE_CPU, waits, 80, *["worker"] * 4)
    assert "oversubscribed" in crowded.findings and "mostly-waiting" not in crowded.findings
    for row, _ in witnessed(crowded):
        assert row["max_delay_s"] >= row["p99_delay_s"] >= 0.98 * row["mean_delay_s"] > 0
        assert row["mean_delay_s"] * (row["switches"] + 1) == approx(row["runnable_s"], rel=0.05)

    alone = user_sonde.record("sched", "--", *ON_ONE_CPU, waits, 320, "worker")
    change = Report(user_sonde.run("diff", crowded.recording, alone.recording, "--format", "json").stdout)
    row = change.row("names", name="worker")
    assert (row["threads_before"], row["threads_after"]) == (4, 1)
    assert row["runnable_s_before"] == crowded.row("names", name="worker")["runnable_s"]


def test_a_storm_of_switches_is_counted_whole_and_drawn_within_bounds(optimised_sonde, waits):
    sonde = optimised_sonde
    report = sonde.record(*SCHED, "--", *ON_ONE_CPU, waits, 20000, "ping", "pong")
    assert report.facts["lost_records"] == 0
    for row, own in witnessed(report):
        assert 0 <= row["switches"] - own["voluntary"] - own["forced"] <= 5
    assert (report.recording / "records").stat().st_size < 26 * report.facts["switches"]
    lanes = table(sonde, report, "thread_timeline")
    assert 100 < len(lanes) <= 3 * 2000 < report.facts["switches"]


@noisy
def test_lost_records_become_unknown_time(optimised_sonde, waits, folder):
    sonde = optimised_sonde.as_ordinary_user().under("prlimit", "--memlock=0")
    # The worker is born, works and falls asleep unseen, as the storm has filled the ring by then.
    script = f"""
        echo; read go
        {waits} 30000 ping pong
        LINGER_MS=1000 {waits} 100 worker & sleep 0.3
        echo; wait
    """
    with sonde.start("sched", "--output", "stalled", "--no-report", "--", *ON_ONE_CPU, "sh", "-c", script,
                     stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGSTOP)
        try:
            print(file=process.stdin, flush=True)
            while process.stdout.readline().strip():
                pass
        finally:
            process.send_signal(signal.SIGCONT)
        process.communicate()
    report = sonde.report(folder / "stalled")
    assert_no_time_is_left_out(report)
    assert report.facts["lost_records"] > 0 and any("Records were lost" in note for note in report.notes)
    for name in ("ping", "pong"):
        assert report.row("threads", name=name)["unknown_s"] > 0.3
    worker = report.row("threads", name="worker")
    assert worker["running_s"] < 0.11 and 0.2 < worker["blocked_s"] < 1.1


def test_a_server_under_load(sonde, folder):
    path, requests = folder / "socket", 2000
    done = threading.Event()
    answered = []

    def is_listening():
        with socket.socket(socket.AF_UNIX) as client:
            return client.connect_ex(str(path)) == 0

    def ask():
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(path))
            while not done.is_set() or len(answered) < requests:
                client.sendall(b"get key\r\n")
                answered.append(client.recv(100))

    with running("memcached", "-u", "root", "-s", path, "-t", 2) as server:
        wait_until(is_listening)
        client = threading.Thread(target=ask)
        client.start()
        try:
            report = sonde.record(*SCHED, "--pid", server.pid, "--duration", "500ms")
        finally:
            done.set()
            client.join()
        tids = {int(name) for name in os.listdir(f"/proc/{server.pid}/task")}
    assert set(answered) == {b"END\r\n"}
    assert {row["tid"] for row in report.rows("threads")} == tids
    assert_no_time_is_left_out(report)
    assert all(row["lifetime_s"] == approx(0.5) for row in report.rows("threads"))
    assert report.rows("threads")[0]["switches"] > 10


def test_system_calls_are_counted_and_timed(sonde, waits, traces):
    report = sonde.record("system", "--syscalls", "--", "sh", "-c", f"cd /nowhere; {waits} 30 sleeper reader")
    sleeps = report.row("syscalls", call="clock_nanosleep")
    assert (sleeps["count"], sleeps["errors"]) == (30, 0)
    assert sleeps["time_s"] >= 30 * 0.007 and sleeps["longest_s"] >= sleeps["mean_s"] >= 0.007
    assert report.row("syscalls", call="chdir")["errors"] == 1
