"""What the library makes of OpenMP's regions, against the program's own clock."""

import subprocess
from collections import Counter, defaultdict

import pytest

from harness import ROOT

LINES = (ROOT / "tests/programs/omp_waits.c").read_text().splitlines()
REGIONS = ["uneven", "barrier", "critical", "tasks", "nested"]
SUM = str(3 * 3 + 45)


def label_of(place):
    return LINES[place[2] - 1].partition("// ")[2]


def by_region(process, column):
    """The totals of each region's threads, by activity."""
    totals = defaultdict(Counter)
    for activity in process.activities:
        totals[label_of(activity["region"]), activity["member"] - 1][activity["name"][4:]] += activity[column]
    return totals


@pytest.fixture(params=["gcc", "clang", "gcc on LLVM's runtime"])
def run(request, measure, program):
    compiler, _, other_runtime = request.param.partition(" ")
    binary = program("omp_waits.c", "-fopenmp", *["-l:libomp.so.5"] * bool(other_runtime), compiler=compiler)
    return measure("graphic", binary)


def test_work_is_what_the_threads_timed(run):
    total, *worked = run.process.stdout.splitlines()
    assert total == SUM
    process, = run.ranks
    counts, times = by_region(process, "count"), by_region(process, "spent_ns")
    assert {region for region, _ in counts} == {*REGIONS, "reductions"}
    for region, line in zip(REGIONS, worked):
        for thread, own_s in enumerate(map(float, line.split())):
            spent = times[region, thread]
            assert own_s - 1e-4 <= (spent["parallel"] + spent["task"]) / 1e9 <= own_s + 0.03, (region, spent)
            assert counts[region, thread]["parallel"] == (3 if region == "uneven" else 1)
    assert counts["tasks", 0]["task"] + counts["tasks", 1]["task"] == 6


def test_a_region_lasts_as_long_for_each_thread(run):
    """So the sleep between regions is no wait, though the second thread spends it in a barrier."""
    times = by_region(run.ranks[0], "spent_ns")
    for region in [*REGIONS, "reductions"]:
        assert times[region, 1].total() == pytest.approx(times[region, 0].total(), abs=1000)


def test_waits_are_told_apart(run):
    process, = run.ranks
    times = by_region(process, "spent_ns")
    assert times["uneven", 1]["join"] > times["uneven", 0]["join"]
    assert times["barrier", 0]["barrier"] > times["barrier", 1]["barrier"]
    assert times["critical", 0]["critical"] + times["critical", 1]["critical"] > 15e6
    assert {label_of(barrier["site"]) for barrier in process.named("omp barrier")
            if label_of(barrier["region"]) == "barrier"} == {"the barrier itself"}


def test_events_add_up_to_the_totals(run):
    process, = run.ranks
    for activity in process.activities:
        spent_ns = sum(event["spent_ns"] for event in process.events if event["activity"] is activity)
        assert spent_ns == pytest.approx(activity["spent_ns"], rel=0.01, abs=1000)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_wait_that_is_under_way_is_no_work(measure, program, compiler):
    process, = measure("summary", program("omp_stuck.c", "-fopenmp", compiler=compiler), status=3).ranks
    assert {activity["member"] - 1: activity["name"] for activity in process.activities
            if activity["is_under_way"]} == {0: "omp parallel", 1: "omp critical", 2: "omp lock"}


def test_mpi_only_leaves_openmp_alone(measure, program):
    run = measure("summary", program("omp_waits.c", "-fopenmp", compiler="gcc"), options=("--mpi-only",))
    assert run.process.stdout.split()[0] == SUM and not run.ranks


def test_each_private_copy_of_the_runtime_serves_its_own_callers(measure, program, folder):
    """As in Python, whose packages each bring one under a name of their own."""
    plugin = program("omp_waits.c", "-fopenmp", "-shared", "-fPIC").read_bytes()
    runtime = subprocess.check_output(["gcc", "-print-file-name=libgomp.so.1"], text=True).strip()
    for letter in "ab":
        name = f"libgom{letter}.so.1"
        with open(runtime, "rb") as original:
            (folder / name).write_bytes(original.read().replace(b"libgomp.so.1", name.encode()))
        (folder / letter).write_bytes(plugin.replace(b"libgomp.so.1", name.encode()))
    script = f"import ctypes\nfor letter in 'ab': print(ctypes.CDLL('{folder}/' + letter).shares())"
    run = measure("summary", "/usr/bin/python3", "-c", script, env={"LD_LIBRARY_PATH": str(folder)})
    assert run.process.stdout.split() == [SUM, SUM]
    assert sum(work["count"] for work in run.ranks[0].named("omp parallel")) == 2 * 2 * 8
