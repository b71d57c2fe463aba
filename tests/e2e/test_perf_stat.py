"""Counting through the installed perf, and reporting what it prints. unit/test_perf_stat.c has the forms."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from harness import running, wait_until

PAGES = 20_000
# Each page of a mapping without huge pages faults once.
TOUCH = f"""
import mmap
pages = mmap.mmap(-1, {PAGES} * mmap.PAGESIZE)
pages.madvise(mmap.MADV_NOHUGEPAGE)
for page in range({PAGES}):
    pages[page * mmap.PAGESIZE] = 1
"""
WORKLOAD = (sys.executable, "-Sc", TOUCH)


def value(report, metric):
    return report.row("totals", metric=metric)["value"]


def assert_saw_the_pages(report):
    assert PAGES <= value(report, "page_faults") < PAGES + 3000


@pytest.mark.parametrize("who", ["sonde", "user_sonde"])
def test_perf_counts_a_workload_that_stays_ours(request, who):
    script = TOUCH + "import os, time; time.sleep(0.25); print(os.getppid()); raise SystemExit(3)"
    sonde = request.getfixturevalue(who)
    options = ("--use-linux-perf", "--config", "os", "--interval", "100ms", "--output", "kept")
    with sonde.start("counters", *options, "--no-report", "--", sys.executable, "-Sc", script) as process:
        assert (process.communicate()[0], process.returncode) == (f"{process.pid}\n", 3)
    report = sonde.report("kept")
    assert_saw_the_pages(report)
    assert 0 < value(report, "cpu_time") < report.facts["elapsed_s"] - 0.2
    faults = [row["page_faults"] for row in report.rows("series")]
    assert sum(faults) == value(report, "page_faults") and 0 in faults


def test_perf_gives_the_last_counts_of_a_process_that_ends(sonde, folder):
    with running(sys.executable, "-Sc", "input()\n" + TOUCH, stdin=subprocess.PIPE) as target:
        options = ("--use-linux-perf", "--config", "os", "--no-report", "--output", "kept")
        with sonde.start("counters", *options, "--interval", "20ms", "--pid", target.pid) as process:
            records = folder / "kept/records"
            wait_until(lambda: records.exists() and records.stat().st_size > 99)
            target.communicate(b"\n")
            assert process.wait() == 0
    assert_saw_the_pages(sonde.report("kept"))


def test_perf_counts_each_cpu_for_the_time_of_each_tick(sonde, as_root):
    report = sonde.record("counters", "--use-linux-perf", "-a", "-d", "0.3", "-m", "os/clock=cpu-clock/1e9")
    rows = [row for row in report.rows("metrics", metric="clock") if row["scope"] != "system"]
    assert len(rows) == os.cpu_count() and all(0.1 < row["value"] < 10 for row in rows)


@pytest.mark.parametrize("script, message", [
    (None, "cannot run perf (it is not in PATH)"),
    ("echo 'Error:\nno such event' >&2", "perf stat failed: Error: no such event"),
])
def test_a_perf_that_fails_is_named_before_the_workload_runs(sonde, folder, script, message):
    if script:
        (folder / "perf").write_text(f"#!/bin/sh\n{script}\n")
        (folder / "perf").chmod(0o755)
    done = sonde.run("counters", "--use-linux-perf", "--", shutil.which("touch"), "ran",
                     env={"PATH": str(folder)}, status=125)
    assert message in done.stderr and not (folder / "ran").exists()


@pytest.mark.parametrize("options", [(), ("--interval", "50ms")])
def test_the_printed_command_runs_and_reads_back(sonde, folder, options):
    words = ("counters", "--config", "os", "--dry-run", *options)
    workload = ("--", "sh", "-c", 'exec "$@" "it\'s"', "sh", sys.executable, "-Sc", f"exec({TOUCH!r})")
    command = sonde.run(*words, *workload).stdout.splitlines()[-1]
    plan = json.loads(sonde.run(*words, "--format", "json", *workload).stdout)
    assert command == plan["facts"]["perf_command"]
    subprocess.run(command, shell=True, cwd=folder, check=True)
    report = sonde.report("counts.csv")
    assert_saw_the_pages(report)
    assert 0 < value(report, "cpu_time") <= 1.1 * report.facts["elapsed_s"]


def test_only_a_task_that_can_report_counts_offers_the_command(sonde):
    def plan(task):
        return sonde.run(task, "--dry-run", "--cpu-model", "zen4", "--", "./app").stdout

    assert "'sonde report -i counts.csv --task top-down --cpu-model zen4':\nperf stat " in plan("top-down")
    assert "perf stat" not in plan("roofline")


def test_the_command_for_a_model_assumes_nothing_of_this_machine(sonde):
    def command(model, metric):
        words = ("counters", "--dry-run", "-a", "-d", "2", "--cpu-model", model, "-m", metric)
        return sonde.run(*words).stdout.splitlines()[-1].removeprefix("perf stat -x, -o counts.csv ")

    assert command("kunpeng920", "x=inst_retired:u") == "-e '{r8:u}' -a -A -e duration_time -- sleep 2"
    assert command("graniterapids", "x=imc@event=5@").startswith("-e '{uncore_imc/event=5/}' -a -A -e")
    mixed = sonde.run("counters", "--dry-run", "--cpu-model", "zen4", "--", "./app").stdout.splitlines()[-1]
    assert "amd_" not in mixed and mixed.endswith("-- ./app # uncore events are left out: plan with -a")


def test_perfs_own_figures_come_through_a_pipe_beside_the_workloads_output(sonde):
    command = ["perf", "stat", "-x;", "-r", "2", "-e", "task-clock,page-faults", "sh", "-c", "echo 'a;b;1'"]
    text = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout
    (ms, *_), (faults, *_) = (line.split(";") for line in text.splitlines()[-2:])
    report = sonde.report("-", input=text)
    assert value(report, "cpu_time") == pytest.approx(float(ms) / 1000)
    assert value(report, "page_faults") == int(faults)
    assert report.facts["elapsed_s"] is None and any("skipped: 2" in note for note in report.notes)


def test_ctrl_c_ends_perf_and_the_report_follows(sonde):
    with sonde.start("report", "-i", "-", "--format", "json", stdin=subprocess.PIPE) as process:
        wait_until(lambda: "pipe" in open(f"/proc/{process.pid}/wchan").read())
        process.send_signal(signal.SIGINT)
        assert json.loads(process.communicate("7,,page-faults\n")[0])["tables"]["metrics"]["rows"]
