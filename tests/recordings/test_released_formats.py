"""A recording that a release made opens, whole, in this one.

RELEASE/NAME.tar is a package that it made. The script `record` makes them of known.c and known_job.c,
from which the expected values come. That of 0.1.0 is of another program, and has beside it what that release
reported.
"""

import struct
import subprocess
import tarfile
from collections import Counter
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PACKAGES = sorted(HERE.glob("*/*.tar"))
KINDS_OF_0_3_0 = 36
TEXT, SOURCE_LINE, CODE, NOTE = 0, 9, 10, 11


def unpacked_chunks(data):
    at, definitions, others = 8, b"", b""
    while at < len(data):
        kind, size = struct.unpack_from("<II", data, at + 4)
        payload, at = data[at + 32:at + 32 + size], at + 32 + size
        if kind == 1:
            definitions += payload
        else:
            others += payload
    last_block = b"\1\0\0"
    return subprocess.check_output(["zstd", "-d"], input=others + definitions + last_block)


def records_in(package):
    """How many it has of each kind, read as docs/recording-format.md says."""
    with tarfile.open(package) as tar:
        files = [tar.extractfile(member).read() for member in tar if member.name.endswith("/records")]
    data, at, counts = b"".join(map(unpacked_chunks, files)), 0, Counter()

    def number():
        nonlocal at
        value = shift = 0
        while True:
            value, shift, at = value | (data[at] & 0x7f) << shift, shift + 7, at + 1
            if data[at - 1] < 0x80:
                return value

    while at < len(data):
        kind, rows, columns = number(), number(), number()
        counts[kind] += rows
        for _ in range(columns):
            size = number()
            at += size
    return counts


@pytest.fixture
def kept(sonde):
    return lambda name, *options: sonde.report(HERE / "0.3.0" / f"{name}.tar", *options)


def test_they_hold_every_kind_of_record():
    assert set().union(*map(records_in, PACKAGES)) >= set(range(KINDS_OF_0_3_0))


@pytest.mark.parametrize("package", PACKAGES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_every_record_is_read(sonde, folder, package):
    """Redacting writes anew all that was read, but for source and code, and adds a note."""
    report = sonde.report(package, "--redact", "--output", "copy.tar")
    assert "cut short" not in " ".join(report.notes)
    before, after = records_in(package), records_in(folder / "copy.tar")
    for kind in TEXT, SOURCE_LINE, CODE, NOTE:
        del before[kind], after[kind]
    assert after == before


def test_stacks_of_0_1_0(sonde):
    stacks = sonde.run("report", "-i", HERE / "0.1.0/hotspot.tar", "--format", "folded").stdout
    assert stacks == (HERE / "0.1.0/hotspot.folded").read_text()


def test_a_job(kept):
    job = kept("run", "--task", "hpc-perf")
    assert job.row("pairs") == {"source": 0, "target": 1, "messages": 5, "bytes": 5 * 256 * 4}
    assert job.row("sizes", least_bytes=1024)["messages"] == 5
    assert job.row("calls", rank=1, call="MPI_Recv")["count"] == 5
    late = job.row("waits", kind="late sender")
    assert (late["rank"], late["line"], late["cause_rank"], late["cause_line"]) == (1, 25, 0, 23)
    # Two threads take turns at 20 ms, five times.
    region = job.row("regions", line=10)
    assert (region["entries"], region["threads"]) == (5, 2)
    assert region["time_s"] >= 0.2 and region["lock_wait_s"] > 0
    assert kept("run").row("functions", function="compute._omp_fn.0")["self_s"] == pytest.approx(0.2, rel=0.1)


def test_counted_work(kept):
    report, numbers = kept("roofline"), 1000 * 100_000
    loop, region = report.row("loops", function="scale"), report.row("regions", region="scaling")
    assert (loop["flops"], loop["bytes"], loop["line"]) == (2 * numbers, 24 * numbers, 19)
    assert (region["flops"], region["calls"]) == (2 * numbers, 1)
    assert loop["time_s"] > 0 and loop["headroom"] > 0


def test_modelled_misses(kept):
    report, side, grid = kept("miss"), 2048, "heap at known.c:62"
    line = report.row("lines", function="walk", line=28)
    assert (line["accesses"], line["stride_bytes"], line["object"]) == (2 * side * side, 8 * side, grid)
    assert line["l1_miss_ratio"] == pytest.approx(1, abs=0.01) and line["time_share"] > 0
    assert report.row("objects", object=grid)["bytes"] == 8 * side * side
    # The walk misses the TLB, though it is memset that misses the last level.
    assert report.findings["tlb-misses"]["where"] == grid


def test_a_lock(kept):
    report = kept("locks")
    lock = report.row("locks", lock="table_lock")
    assert (lock["waits"], lock["wait_s"]) == (4, pytest.approx(4 * 0.05, rel=0.1))
    assert {(row["role"], row["function"]) for row in report.rows("sites")} == {
        ("waiter", "queue"), ("holder", "hold")}


def test_scheduling(kept):
    report = kept("sched")
    for call in "usleep", "pthread_mutex_lock":
        assert report.row("waits", call=call)["blocked_s"] == pytest.approx(4 * 0.05, rel=0.1)
    first, second = (thread["tid"] for thread in report.rows("threads"))
    wakeups = {(row["tid"], row["waker_tid"]) for row in report.rows("wakers")}
    assert wakeups == {(first, second), (second, first)}


def test_counts_and_system_calls(kept):
    counters, system = kept("counters"), kept("system")
    assert counters.row("totals", metric="page_faults")["value"] == pytest.approx(5000, rel=0.02)
    assert system.row("processes", command="known")["faults"] == pytest.approx(5000, rel=0.02)
    assert system.row("syscalls", call="getppid")["count"] == 1000


def test_a_node_with_source_and_code(kept):
    assert kept("nodes").row("nodes", node=".")["cpu_s"] == pytest.approx(0.2, rel=0.1)
    main = kept("nodes", "--part", ".", "--function", "main")
    hottest = max(main.rows("source"), key=lambda row: row["self_share"])
    assert (hottest["line"], hottest["text"].strip()) == (79, "BURN(200);")
    assert any(row["self_share"] for row in main.rows("assembly"))
