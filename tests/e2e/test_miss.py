"""`sonde miss` with no counters: decoding at samples, data objects, sharing and the model of the caches."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, Report, running

# These have their figures from tests/programs/misses.c.
SIDE, ROWS = 4000, 3000
CACHES = "32K:8,128K:8,4M:16"
OF_MISSES = {"strided-access", "sparse-fields", "pointer-chasing", "memory-bound", "tlb-misses"}
two_cpus = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")


def place(comment, source="misses.c"):
    lines = (ROOT / "tests/programs" / source).read_text().splitlines()
    return f"{source}:{next(i for i, line in enumerate(lines, 1) if line.endswith('// ' + comment))}"


@pytest.fixture
def misses(program):
    return program("misses.c", "-D_GNU_SOURCE", "-pthread", "-fno-ipa-cp", "-fno-tree-vectorize")


@pytest.fixture
def timed(sonde, misses):
    return lambda *arguments: sonde.record("miss", "--source", "timer", "--", misses, *arguments)


@pytest.fixture
def modelled(sonde, misses):
    return lambda *arguments: sonde.record("miss", "--caches", CACHES, "--", misses, *arguments)


def test_samples_find_the_line_the_stride_and_the_block(user_sonde, misses):
    report = user_sonde.record("miss", "--source", "timer", "--", misses, "column")
    line = report.rows("lines")[0]
    assert line["where"] == f"by_column at {place('down a column')}"
    assert line["stride_bytes"] == 8 * SIDE
    assert line["share"] > 0.8
    assert report.row("objects", object=f"heap at {place('the grid')}")["bytes"] == 8 * SIDE * ROWS
    assert report.rows("paths")[0]["path"].endswith("walk_grid → by_column")
    finding = report.findings["strided-access"]
    assert finding["where"] == line["where"] and "32,000 bytes" in finding["evidence"]

    columns = report.json["tables"]["functions"]["columns"]
    assert not any("miss" in (column["id"] + column["title"]).lower() for column in columns)
    assert report.facts["total_misses"] is None


@pytest.mark.parametrize("mode", ["row", "small"])
def test_time_alone_is_no_finding(timed, mode):
    """The rows' loop is unrolled, so each load strides far. The small data is strided and chased in L1."""
    report = timed(mode)
    assert report.facts["stall_share"] > 0.2
    assert not OF_MISSES & set(report.findings)


def test_a_chase_is_told_though_it_overwrites_its_address(timed):
    report = timed("list")
    assert report.findings["pointer-chasing"]["where"] == f"chase at {place('along the list')}"
    assert report.row("objects", object=f"heap at {place('a node')}")["share"] > 0.7


def test_each_kind_of_object_has_its_name(timed, folder):
    report = timed("objects")
    kinds = {"table": "static", "[stack]": "stack", f"heap at {place('the first block')}": "heap",
             f"heap at {place('the second block')}": "heap", "[anonymous]": "mapping",
             str(folder / "words.bin"): "mapping"}
    assert {row["object"]: row["kind"] for row in report.rows("objects")[:6]} == kinds
    assert sum(row["share"] for row in report.rows("objects")[:6]) > 0.9


def test_blocks_of_cplusplus_go_by_the_programs_own_line(sonde, program):
    report = sonde.record("miss", "--source", "timer", "--", program("misses.cpp"))
    assert {row["object"] for row in report.rows("objects")[:2]} == {
        f"heap at {place(comment, 'misses.cpp')}" for comment in ("a node", "the vector")}


def test_a_running_process_has_time_and_no_misses(sonde, misses):
    with running(misses, "records", 10**9) as process:
        report = sonde.record("miss", "--source", "timer", "-p", process.pid, "-d", "0.4")
    assert report.rows("objects")[0]["object"].startswith("records")
    assert report.rows("lines")[0]["stride_bytes"] == 128
    assert any("not misses" in note for note in report.notes)


def test_timer_signals_are_decoded_too(optimised_sonde, program, misses):
    report = optimised_sonde.under(program("forbid_perf.c")).record("miss", "--", misses, "column")
    assert report.rows("lines")[0]["stride_bytes"] == 8 * SIDE


@two_cpus
def test_false_and_true_sharing_and_padding(timed):
    report = timed("false")
    line = report.row("sharing", object="counters")
    assert (line["kind"], line["threads"], line["offsets"]) == ("false", 2, [0, 8])
    assert {(row["offset"], row["use"]) for row in report.rows("sharers")} == {(0, "atomic"), (8, "atomic")}
    assert report.findings["false-sharing"]["where"] == f"count at {place('the count')}"
    assert "true-sharing" not in report.findings

    report = timed("true")
    assert report.row("sharing", object="counters")["kind"] == "true"
    assert "true-sharing" in report.findings and "false-sharing" not in report.findings

    report = timed("padded")
    assert report.rows("objects")[0]["object"] == "counters"
    assert not report.rows("sharing")


@two_cpus
def test_sharing_leads_where_the_model_sees_no_misses(sonde, modelled):
    report = modelled("false")
    assert report.rows("functions")[0]["function"] == "count"
    assert "Threads share a cache line of counters" in sonde.run("report", "-i", report.recording).stdout


def test_the_heap_library_changes_nothing(sonde, program):
    allocations = program("allocations.c", "-pthread")
    alone = subprocess.run([allocations], capture_output=True, text=True, check=True).stdout
    assert sonde.run("miss", "--source", "timer", "--no-report", "--", allocations).stdout == alone
    sanitized = program("misses.c", "-D_GNU_SOURCE", "-pthread", "-O0", "-fsanitize=address")
    sonde.run("miss", "--source", "timer", "--no-report", "--", sanitized, "records", 1)


def test_the_heap_library_leaves_a_sandbox_alone(sonde, program):
    habits = program("habits.c", "-D_GNU_SOURCE", "-pthread")
    report = sonde.record("miss", "--source", "timer", "--", habits, "sandbox", "as_libseccomp")
    assert any("filter of its own" in note for note in report.notes)


def test_the_model_of_a_column(sonde, modelled):
    report = modelled("column", 4)
    accesses = 4 * ROWS * SIDE // 8
    function = report.row("functions", function="by_column")
    assert function["accesses"] == pytest.approx(accesses, abs=10)
    # A column's lines outnumber those of L1 and L2, and its pages those of the TLB. Eight columns share them.
    assert function["l1_miss_ratio"] == pytest.approx(1, abs=0.01)
    assert function["tlb_miss_ratio"] == pytest.approx(1, abs=0.01)
    assert function["llc_miss_ratio"] == pytest.approx(1 / 8, abs=0.02)
    assert function["used_share"] == pytest.approx(1 / 8, abs=0.01)
    assert report.rows("objects")[0]["object"] == f"heap at {place('the grid')}"
    assert report.findings["strided-access"]["where"] == f"by_column at {place('down a column')}"
    assert "32,000 bytes" in report.findings["strided-access"]["evidence"]
    assert OF_MISSES & set(report.findings) == {"strided-access", "tlb-misses"}
    assert report.json["tables"]["functions"]["columns"][0]["method"] == "modelled"

    of_tlb = sonde.report(report.recording, "-m", "2", "--redact")
    assert of_tlb.row("functions", function="by_column")["misses"] == function["tlb_misses"]

    part = sonde.report(report.recording, "--from", "0.01", "--to", "0.02")
    assert part.facts["from_s"] == 0 and part.facts["total_accesses"] > 0
    assert sonde.report(report.recording, "--pid", "1").facts["total_misses"] is None


def test_a_line_is_of_the_data_that_has_most_of_all_its_misses(sonde, program):
    """Three loads have a third each of `thirds`, which is twice the size of `whole`."""
    report = sonde.record("miss", "--caches", CACHES, "--", program("shared_line.c", "-fno-tree-vectorize"))
    assert report.rows("lines")[0]["object"] == "thirds"


def test_the_model_knows_of_huge_pages(modelled):
    if "[never]" in Path("/sys/kernel/mm/transparent_hugepage/enabled").read_text():
        pytest.skip("no transparent huge pages")
    report = modelled("huge", 40)
    assert report.row("functions", function="by_column")["tlb_miss_ratio"] < 0.5


@pytest.mark.parametrize("mode, rounds, found", [
    ("row", 8, {"memory-bound"}), ("records", 40, {"sparse-fields"}),
    ("list", 30, {"pointer-chasing", "tlb-misses"}), ("small", 10, set())])
def test_the_models_findings(modelled, mode, rounds, found):
    assert OF_MISSES & set(modelled(mode, rounds).findings) == found


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
def test_no_misses_are_modelled_for_what_mostly_ran_natively(sonde, program):
    report = sonde.record("miss", "--source", "model", program("x86_hazards.c", "x86_hazards.S"), "generated",
                          status=3)
    assert report.facts["uncounted_share"] > 0.5 and report.facts["total_misses"] is None


def test_a_constructors_failed_lookups_do_no_harm(sonde, program):
    library = program("failed_lookups.c", "-shared", "-fPIC", name="liblookups.so")
    report = sonde.record("miss", "--source", "model", "--", "env", f"LD_PRELOAD={library}", "true")
    assert report.process.stdout == "found 0, with a message 1\n"


def test_the_example_compares_columns_with_rows(sonde, folder):
    source = shutil.copy(ROOT / "examples/grid/grid.c", folder)
    recordings = []
    for flags in ["-DBY_COLUMN"], []:
        subprocess.run(["gcc", "-O2", "-g", "-DPASSES=1", *flags, source, "-o", folder / "grid"], check=True)
        recordings.append(sonde.record("miss", "--caches", CACHES, "--", folder / "grid").recording)
    compared = Report(sonde.run("diff", *recordings, "--format", "json").stdout)
    assert "LLC misses: " in compared.json["summary"]
    change = compared.row("functions", function="sum")
    assert change["l1_misses_before"] == pytest.approx(SIDE * SIDE, rel=0.02)
    assert change["l1_misses_after"] == pytest.approx(SIDE * SIDE / 8, rel=0.02)


@pytest.mark.parametrize("arguments, cause", [
    (["--caches", "big", "true"], "two or three levels"), (["--source", "model", "-p", "1"], "launches"),
    (["--source", "model", "-m", "3", "true"], "--metric 1 and 2"), (["-m", "5", "true"], "metric"),
    (["--source", "timer", "--caches", CACHES, "true"], "does not use")])
def test_wrong_usage(sonde, arguments, cause):
    assert cause in sonde.run("miss", "--dry-run", *arguments, status=2).stderr


def test_a_phase_of_a_few_milliseconds_is_modelled(optimised_sonde, program):
    """`triad` streams through three arrays, between phases that take ten times as long."""
    kernels, rounds = program(str(ROOT / "bench/inputs/kernels.c")), 10
    report = optimised_sonde.record("miss", "--source", "model", "--no-inline", "--", kernels, rounds)
    assert report.row("functions", function="triad")["l1_misses"] == pytest.approx(rounds * 3 * (6 << 20) / 8,
                                                                                   rel=0.02)
