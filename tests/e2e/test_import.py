"""`sonde report -i perf.data` on what the installed perf records, and on public recordings."""

import csv
import os
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from harness import PERF_AS_USER

PATHS = ("paths", "40")
# perf 7.3 gave these, for the files that perf 6.1 cannot read.
NEWER_SHARES = {
    "fibo.compressed2.pipe.data": {"fib_example": 88.77, "[kernel]": 9.28, "[unknown]": 1.46,
                                   "libc.so.6": 0.49},
    "sleep.compressed.data": {"[kernel]": 100},
    "sleep.compressed2.data": {"[unknown]": 76.45, "ld-linux-x86-64.so.2": 23.55},
    "sleep.compressed2.pipe.data": {"ld-linux-x86-64.so.2": 90.94, "[kernel]": 9.06},
    "sleep.data": {"ld-linux-x86-64.so.2": 98.36, "[unknown]": 1.64},
}


class Perf:
    """Records into `data`. Its home, and so its cache of binaries, is the test's folder."""

    def __init__(self, folder):
        self.data = folder / "perf.data"
        self.home = {"HOME": str(folder)}

    def start(self, *arguments, **options):
        command = ["perf", "record", "-q", "--no-bpf-event", "-F", "999", "-e", "cpu-clock", *PERF_AS_USER]
        return subprocess.Popen([*command, *arguments], env={**os.environ, **self.home}, **options)

    def record(self, *arguments, cache=False):
        caching = [] if cache else ["--no-buildid-cache"]
        assert self.start("-o", self.data, *caching, *arguments).wait() == 0
        return self.data


@pytest.fixture
def perf(folder):
    if not shutil.which("perf"):
        pytest.skip("needs perf")
    return Perf(folder)


def perf_summary(data):
    """The samples of all events, and the first event's percentages by module, as `perf report` has them."""
    options = ["--force", "--stdio", "--no-children", "--no-group", "--no-branch-stack", "-g", "none", "-n"]
    output = subprocess.run(["perf", "report", "-i", data, *options, "--sort", "dso"], check=True, text=True,
                            capture_output=True).stdout
    events = [re.findall(r"^ +([\d.]+)% +(\d+) +(.*?) *$", part, re.M) for part in output.split("# Samples:")]
    shares = Counter()
    for share, _, name in next(filter(None, events)):
        shares["[jit]" if "[JIT]" in name else name.replace(".kallsyms", "")] += float(share)
    return sum(int(samples) for rows in events for _, samples, _ in rows), dict(shares)


def module_percentages(report):
    shares = Counter()
    for row in report.rows("modules"):
        shares[Path(row["module"]).name] += 100 * row["self_share"]
    return dict(shares)


def assert_agrees_with_perf(report, data):
    samples, shares = perf_summary(data)
    assert report.facts["samples"] == samples
    assert module_percentages(report) == pytest.approx(shares, abs=0.011)


def has_note(report, words):
    return any(words in note for note in report.notes)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.usefixtures("perf")
def test_public_recordings_give_the_counts_and_shares_of_perf(sonde, corpus):
    with open(corpus / "perf-data/INDEX.tsv", encoding="utf-8") as index:
        rows = list(csv.DictReader(index, delimiter="\t"))
    assert rows
    for row in rows:
        data = corpus / "perf-data" / row["file"]
        report = sonde.report(data)
        facts = report.facts
        assert (facts["samples"], facts["skipped_records"]) == (int(row["samples"]), 0), data
        assert facts["end_cause"] == "end of file", data
        expected = NEWER_SHARES.get(data.name) or perf_summary(data)[1]
        assert module_percentages(report) == pytest.approx(expected, abs=0.011), data


@pytest.mark.parametrize("name, fact, count",
                         [("lost_samples-4.4", "lost_samples", 2), ("throttle-3.8", "throttles", 68)])
def test_losses_in_public_recordings_are_shown(sonde, corpus, name, fact, count):
    report = sonde.report(corpus / f"perf-data/quipper/perf.data.{name}")
    assert report.facts[fact] == count
    assert has_note(report, "-F")


@pytest.mark.parametrize("options", [[], ["-z", "--buildid-mmap"]], ids=["plain", "compressed"])
def test_copied_stacks_are_unwound(sonde, perf, program, options):
    data = perf.record("--call-graph", "dwarf", *options, program("busy.c"), *PATHS)
    report = sonde.report(data)
    assert_agrees_with_perf(report, data)
    assert report.facts["whole_stack_share"] > 0.9
    assert report.share("mix") > 0.8
    assert report.share("heavy", "total_share") == pytest.approx(0.75, abs=0.15)
    assert report.rows("lines")[0]["file"].endswith("busy.c")


def test_frame_pointers_give_callers_and_no_claim_of_whole_stacks(sonde, perf, program):
    report = sonde.report(perf.record("-g", program("busy.c", "-O0"), *PATHS))
    assert report.share("heavy", "total_share") == pytest.approx(0.75, abs=0.15)
    assert report.facts["whole_stack_share"] is None


def test_each_event_has_its_table(sonde, perf, program):
    data = perf.record("-e", "page-faults/period=1/", program("busy.c"), *PATHS)
    report = sonde.report(data)
    assert_agrees_with_perf(report, data)
    assert len([table for table in report.json["tables"] if table.startswith("functions")]) == 2
    assert report.rows("functions")[0]["total_share"] is None


@pytest.mark.usefixtures("as_root")
def test_this_kernel_and_its_vdso_have_names(sonde, perf, program):
    busy = program("busy.c")
    data = perf.record("--call-graph", "dwarf", "sh", "-c", f"{busy} kernel 300; {busy} clock 40")
    report = sonde.report(data)
    assert report.share("vfs_read", "total_share") > 0.05
    assert report.share("read_clock", "total_share") > 0.05
    assert not has_note(report, "no names")


def test_pipe_from_perf(sonde, perf, program):
    with perf.start("-o", "-", "--call-graph", "dwarf", program("busy.c"), *PATHS,
                    stdout=subprocess.PIPE) as writer:
        report = sonde.report("-", stdin=writer.stdout)
    assert report.share("heavy", "total_share") == pytest.approx(0.75, abs=0.15)


def test_file_through_a_fifo_leaves_nothing_behind(sonde, perf, program, folder):
    data = perf.record(program("busy.c"), *PATHS)
    os.mkfifo(folder / "fifo")
    (folder / "tmp").mkdir()
    with subprocess.Popen(["timeout", "120", "cp", data, folder / "fifo"]):
        report = sonde.report(folder / "fifo", env={"TMPDIR": str(folder / "tmp")})
    assert_agrees_with_perf(report, data)
    assert not os.listdir(folder / "tmp")


def test_kept_recording_outlives_the_file_and_the_binary(sonde, perf, program, folder):
    binary = shutil.copy(program("busy.c"), folder)
    data = perf.record("--call-graph", "dwarf", binary, *PATHS)
    first = sonde.report(data, "--task", "hotspot", "--output", "kept")
    data.unlink()
    os.unlink(binary)
    assert first.share("mix") > 0.8
    assert sonde.report(folder / "kept").json == first.json


@pytest.mark.parametrize("options, flags", [([], []), (["--no-buildid"], []), ([], ["-Wl,--build-id=none"])],
                         ids=["build-id", "inode", "binary-without-id"])
def test_a_rebuilt_binary_lends_no_names(sonde, perf, program, folder, options, flags):
    binary = shutil.copy(program("busy.c", *flags), folder)
    data = perf.record(*options, binary, *PATHS)
    assert sonde.report(data, env=perf.home).share("mix") > 0.8
    shutil.copy(program("busy.c", "-O1", *flags), binary)
    report = sonde.report(data, env=perf.home)
    assert report.share("[busy]") > 0.8
    assert has_note(report, "another file has taken its place")
    assert "no-debug-info" not in report.findings


def test_a_deleted_binary_comes_from_the_cache(sonde, perf, program, folder):
    binary = shutil.copy(program("busy.c"), folder)
    data = perf.record("--all-user", binary, *PATHS, cache=True)
    os.unlink(binary)
    assert sonde.report(data, env=perf.home).share("mix") > 0.8


def test_a_killed_perf_leaves_what_it_wrote(sonde, perf, program):
    with perf.start("-o", perf.data, "--call-graph", "dwarf", program("busy.c"), "paths", "100000",
                    start_new_session=True) as recorder:
        try:
            wait_until(lambda: perf.data.exists() and perf.data.stat().st_size > 2 << 20)
        finally:
            os.killpg(recorder.pid, signal.SIGKILL)
    report = sonde.report(perf.data)
    assert report.facts["end_cause"] == "cut short" and has_note(report, "perf was killed")
    assert report.facts["samples"] > 200
    assert report.share("heavy", "total_share") == pytest.approx(0.75, abs=0.15)
