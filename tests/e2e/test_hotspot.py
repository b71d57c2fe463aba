"""`sonde hotspot` and `sonde report` on programs whose true shares are known."""

import os
import re
import shutil
import subprocess

import pytest
from pytest import approx

from harness import PERF_AS_USER, ROOT, Sonde, new_folder, running

SOURCE = (ROOT / "tests/programs/known_shares.c").read_text().splitlines()


def line_of(mark):
    return next(number for number, text in enumerate(SOURCE, 1) if text.endswith(mark))


@pytest.fixture(scope="module")
def shares(program):
    return program("known_shares.c", "-pthread", "-fno-ipa-cp", "-fno-ipa-sra")


@pytest.fixture(scope="module")
def recorded(sonde_binary, public_folder, shares):
    sonde = Sonde(sonde_binary, new_folder(public_folder, 0o777))
    return {mode: sonde.record("hotspot", "--", shares, mode) for mode in ("tree", "phases", "family")}


def assert_true_tree(report):
    in_main = report.share("main", "total_share")
    assert in_main > 0.85
    for function, share in {"alpha": 0.6, "beta": 0.3, "inner": 0.1}.items():
        assert report.share(function) / in_main == approx(share, abs=0.05)
    for function, share in {"left": 0.7, "right": 0.3, "gamma_": 0.1}.items():
        assert report.share(function, "total_share") / in_main == approx(share, abs=0.04)
    assert report.facts["whole_stack_share"] > 0.99


def test_shares_are_the_true_ones(recorded):
    report = recorded["tree"]
    assert_true_tree(report)
    assert sum(row["self_share"] for row in report.rows("functions")) == approx(1)
    assert report.row("functions", function="inner")["inlined_in"] == "gamma_"
    assert report.facts["cpu_s"] == approx(0.6, rel=0.1)
    assert report.facts["sampled_cpu_s"] == approx(0.6, rel=0.1)
    assert (report.facts["lost_samples"], report.facts["end_cause"]) == (0, "workload exited")
    assert not {"unoptimised-build", "no-debug-info", "too-few-samples"} & set(report.findings)


def test_an_ordinary_user_gets_the_same(user_sonde, shares):
    assert_true_tree(user_sonde.record("hotspot", shares))


def test_shares_agree_with_perf(sonde, folder, program):
    busy = program("busy.c")
    subprocess.run(
        [
            "perf",
            "record",
            "-q",
            "--no-bpf-event",
            *PERF_AS_USER,
            "-N",
            "-F999",
            "--call-graph",
            "dwarf,2048",
            busy,
            "paths",
            "150",
        ],
        cwd=folder,
        check=True,
    )
    listing = subprocess.check_output(
        ["perf", "report", "--stdio", "-g", "none", "--no-inline"], cwd=folder, text=True
    )
    report = sonde.record("hotspot", "--no-inline", busy, "paths", 150)
    for function in ("heavy", "light", "work"):
        total, own = re.search(rf"([\d.]+)% +([\d.]+)% .* {function}$", listing, re.MULTILINE).groups()
        assert report.share(function, "total_share") == approx(float(total) / 100, abs=0.07)
        assert report.share(function) == approx(float(own) / 100, abs=0.07)


def test_lines_have_their_text(recorded):
    first, *_ = recorded["tree"].rows("lines")
    assert (first["function"], first["line"]) == ("alpha", line_of("// alpha's line"))
    assert first["text"] == SOURCE[first["line"] - 1]
    assert first["self_share"] == approx(0.6, abs=0.04)
    assert recorded["tree"].row("lines", function="inner", line=line_of("// inner's line"))


def test_main_call_paths(recorded):
    paths = {row["path"]: row["share"] for row in recorded["tree"].rows("paths")}
    assert paths["main → left → alpha"] == approx(0.4, abs=0.04)
    assert paths["main → right → gamma_ → inner"] == approx(0.1, abs=0.04)


def test_one_function(sonde, recorded):
    alpha = sonde.report(recorded["tree"].recording, "--function", "alpha")
    assert alpha.row("callers", function="left")["total_share"] == approx(0.4, abs=0.04)
    assert alpha.row("callers", function="right")["total_share"] == approx(0.2, abs=0.04)
    assert sum(row["self_share"] for row in alpha.rows("assembly")) == approx(alpha.share("alpha"), abs=0.01)

    left = sonde.report(recorded["tree"].recording, "--function", "left")
    assert left.row("callees", function="beta")["total_share"] == approx(0.3, abs=0.04)
    assert left.row("source", line=line_of("// left's call"))["total_share"] == approx(0.4, abs=0.04)
    (call,) = (row for row in left.rows("assembly") if row["text"].endswith("<alpha>"))
    assert call["total_share"] == approx(0.4, abs=0.04)
    assert (
        "'alpha'"
        in sonde.run("report", "-i", recorded["tree"].recording, "--function", "alph", status=2).stderr
    )


def test_filters_by_process_and_thread(sonde, recorded):
    whole = recorded["family"]
    worker = whole.row("threads", name="worker")
    assert worker["self_share"] == approx(1 / 3, abs=0.04)

    thread = sonde.report(whole.recording, "--tid", worker["tid"])
    assert thread.share("beta") > 0.9
    assert thread.facts["samples"] == sum(row["samples"] for row in whole.rows("threads", tid=worker["tid"]))
    assert thread.facts["cpu_s"] is None
    process = sonde.report(whole.recording, "--pid", worker["pid"])
    assert (process.share("alpha"), process.share("inner")) == (approx(0.5, abs=0.05), 0)


def test_filters_by_cpu_and_time(sonde, recorded):
    whole = recorded["phases"]
    by_cpu = [sonde.report(whole.recording, "--cpu", cpu).facts["samples"] for cpu in os.sched_getaffinity(0)]
    assert sum(by_cpu) == whole.facts["samples"]

    # Each phase takes 0.3 s at least, however busy the machine is.
    assert sonde.report(whole.recording, "--to", "250ms").share("late") == 0
    ending = sonde.report(whole.recording, "--from", f"{whole.facts['elapsed_s'] - 0.2:.3f}")
    assert ending.share("early") == 0 < ending.share("late")


def test_time_range_invents_no_cpu_time(sonde, shares):
    whole = sonde.record("hotspot", "sh", "-c", f"{shares} tree 100; sleep 1")
    for part in sonde.report(whole.recording, "--interval", "100ms").json["intervals"]:
        assert "[not sampled]" not in {row["function"] for row in part["tables"]["functions"]["rows"]}


def test_sub_reports_add_up(sonde, shares):
    report = sonde.record("hotspot", "-i", "200ms", shares, "phases")
    parts = report.json["intervals"]
    assert len(parts) >= 3
    assert sum(part["facts"]["samples"] for part in parts) == report.facts["samples"]
    titles = re.findall(
        r"^Hotspot Summary Report-(\w+)", sonde.run("hotspot", "-i", "0.2", shares).stdout, re.M
    )
    assert titles == [*map(str, range(1, len(titles))), "ALL"]


@pytest.mark.parametrize("who", ["sonde", "user_sonde"])
def test_delay_and_duration(request, who, shares):
    report = request.getfixturevalue(who).record(
        "hotspot", "-D", "300ms", "-d", "400ms", "sh", "-c", f"sleep 0.1; exec {shares} tree 1500"
    )
    assert (report.facts["end_cause"], report.facts["elapsed_s"]) == ("time up", approx(0.4))
    assert report.share("left", "total_share") > 0.8
    assert "still runs" in report.process.stderr


def test_attach(sonde, shares):
    with running(shares, "forever") as process:
        report = sonde.record("hotspot", "--pid", process.pid, "-d", "500ms")
        assert process.poll() is None
    assert report.share("alpha") > 0.8
    assert report.facts["whole_stack_share"] > 0.99
    assert {row["pid"] for row in report.rows("threads")} <= {process.pid, None}


def test_attach_ends_with_the_process(sonde, shares):
    with running(shares, "tree", 1500) as process:
        assert sonde.record("hotspot", "-p", process.pid).facts["end_cause"] == "process exited"


def test_kernel_frames_and_ranges(sonde, program, as_root):
    busy = program("busy.c")
    whole = sonde.record("hotspot", busy, "kernel", 1000)
    assert whole.share("vfs_read", "total_share") > 0.7
    assert whole.share("read_zeros", "total_share") > 0.9
    assert sonde.report(whole.recording, "-r", "kernel").row("modules", module="[kernel]")["self_share"] == 1
    assert not sonde.record("hotspot", "-r", "user", busy, "kernel", 1000).rows("modules", module="[kernel]")


def test_other_events_and_rates(sonde, shares):
    report = sonde.record("hotspot", "-f", 200, "-e", "task-clock,page-faults", "--no-stacks", shares)
    assert sum(row["samples"] for row in report.rows("functions")) == approx(120, rel=0.15)
    assert report.facts["whole_stack_share"] is None
    assert report.row("functions", function="alpha")["total_share"] is None
    faults = sonde.record("hotspot", "-e", "page-faults", "sh", "-c", "for i in $(seq 50); do env; done")
    assert "functions.page-faults" in report.json["tables"]
    assert {row["self_s"] for row in faults.rows("functions")} == {None}
    assert "page-faults" in sonde.run("hotspot", "list").stdout


def test_devkit_command_line(sonde, folder, shares):
    output = sonde.run(
        "tuner",
        "hotspot",
        "-l",
        2,
        "-f",
        200,
        "-e",
        "cycles",
        "-t",
        2,
        "-r",
        "user",
        "-g",
        "-o",
        "out",
        "-s",
        ROOT / "tests",
        "--dwarf",
        "--long-name",
        shares,
        "tree",
        200,
    ).stdout
    assert "first 2 of" in output and str(shares) in output
    page, tree = (
        next(folder.glob(f"out/{name}")).read_text() for name in ("Flamegraph-*.html", "callstack-*.log")
    )
    assert page.startswith("<!doctype html>") and f"alpha@{shares}" in tree


def test_source_that_has_moved(sonde, folder):
    built, moved = folder / "built", folder / "moved"
    shutil.copytree(ROOT / "tests/programs", built)
    subprocess.run(
        ["gcc", "-O2", "-g", "known_shares.c", "-pthread", "-o", folder / "app"], cwd=built, check=True
    )
    built.rename(moved)
    without = sonde.record("hotspot", folder / "app", "tree", 200)
    assert without.rows("lines")[0]["text"] is None
    for report in (
        sonde.report(without.recording, "-s", moved),
        sonde.record("hotspot", "-s", moved, "./app"),
    ):
        assert report.rows("lines")[0]["text"].endswith("// alpha's line")


@pytest.mark.parametrize(
    "flags, arguments, finding",
    [
        (["-O0"], ["tree", 300], "unoptimised-build"),
        (["-g0"], ["tree", 300], "no-debug-info"),
        ([], ["tree", 20], "too-few-samples"),
    ],
)
def test_advice(sonde, program, flags, arguments, finding):
    findings = sonde.record("hotspot", program("known_shares.c", "-pthread", *flags), *arguments).findings
    assert finding in findings and findings[finding]["evidence"] and findings[finding]["advice"]
    assert not {"unoptimised-build", "no-debug-info"} - {finding} & set(findings)


def test_waiting_is_told_from_want_of_a_cpu(sonde, shares):
    assert "mostly-waiting" in sonde.record("hotspot", "sleep", 0.5).findings
    cpu = min(os.sched_getaffinity(0))
    with running("taskset", "-c", cpu, shares, "forever"):
        starved = sonde.record("hotspot", "nice", "-n", 8, "taskset", "-c", cpu, shares, "tree", 150).findings
    assert "oversubscribed" in starved and "mostly-waiting" not in starved
