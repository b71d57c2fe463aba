"""`sonde roofline`. The witness is the source of tests/programs/flops.c, which prints how often it ran."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from functools import partial
from pathlib import Path

import pytest

from harness import ROOT, Report, Sonde, new_folder
from made_up_roofs import LEVELS, put_roofs, recording_with_roofs, roofs

LENGTH = 1024
AS_WRITTEN = ("-fno-tree-vectorize", "-ffp-contract=off", "-pthread", f"-I{ROOT}")
# FLOPs, and bytes in the loop, for each call.
WORK = {"scalar": (2 * LENGTH, 24 * LENGTH), "singles": (4 * LENGTH, 24 * LENGTH),
        "fused": (2 * LENGTH, 24 * LENGTH)}

pytestmark = pytest.mark.skipif(not {"avx2", "fma"} <= set(Path("/proc/cpuinfo").read_text().split()),
                                reason="needs AVX2")


def line_of(comment):
    lines = (ROOT / "tests/programs/flops.c").read_text().splitlines()
    return next(i for i, line in enumerate(lines, 1) if line.endswith("// " + comment))


def calls_of(report):
    calls = Counter()
    for name, count in map(str.split, report.process.stdout.splitlines()):
        calls[name] += int(count)
    return calls


def found(report):
    """Each finding's id, with the function that it names."""
    return {(finding["id"], (finding.get("where") or "").partition(" ")[0])
            for finding in report.json["findings"]}


@pytest.fixture(scope="module")
def shared_sonde(sonde_binary, public_folder):
    return Sonde(sonde_binary, new_folder(public_folder, 0o777))


@pytest.fixture(scope="module")
def roofline(shared_sonde):
    return partial(shared_sonde.record, "roofline", "--roofs", recording_with_roofs(shared_sonde))


@pytest.fixture(scope="module")
def flops(program):
    return program("flops.c", *AS_WRITTEN)


@pytest.fixture(scope="module")
def translated(roofline):
    return lambda *command: roofline("--method", "translator", "--no-cache-model", "--", *command)


@pytest.fixture(scope="module")
def mixed(translated, flops):
    return translated(flops, 120, "scalar", "singles", "fused", "calls")


@pytest.fixture
def under(sonde, folder):
    """The report of a copy of a recording, under other roofs."""
    def report(run, **rates):
        copy = shutil.copytree(run.recording, folder / "copy", dirs_exist_ok=True)
        return sonde.report(put_roofs(copy, **rates))

    return report


@pytest.fixture(scope="module")
def markers(build_folder):
    return "-DROOFLINE_EVENTS", f"-L{build_folder}/inject/regions", "-lrfevents"


def test_roofs_are_measured_kept_and_used(sonde, folder):
    at_home = {"env": {"XDG_CACHE_HOME": str(folder)}}
    fresh = sonde.record("roofline", "--roofs-only", **at_home)
    cpus = len(os.sched_getaffinity(0))
    for name in ("fp64", "fp32", "l1", "l2", "dram"):
        assert 1e7 < fresh.row("roofs", roof=name, threads=1)["per_s"] < 1e13
        assert fresh.row("roofs", roof=name, threads=cpus)["per_s"] > 1e7
    l1_bytes = int(subprocess.check_output(["getconf", "LEVEL1_DCACHE_SIZE"]))
    sets = [fresh.row("roofs", roof=level, threads=1)["bytes"] for level in ("l1", "l2", "dram")]
    assert sets[0] < l1_bytes < sets[1] < fresh.facts["l2_size"] < sets[2]

    kept = next(folder.glob("sonde/roofs/*.lock")).with_suffix("")
    assert kept.exists() != any("Other load disturbed" in note for note in fresh.notes)
    kept.write_text(json.dumps(roofs(fp64=12345)))
    later = sonde.record("roofline", "--", "true", **at_home)
    assert later.row("roofs", roof="fp64", threads=1)["per_s"] == 12345


def test_work_is_counted_exactly(mixed):
    calls = calls_of(mixed)
    for name, (operations, moved) in WORK.items():
        assert mixed.row("functions", function=name)["flops"] == calls[name] * operations
        loop = mixed.row("loops", function=name)
        assert (loop["flops"], loop["bytes"]) == (calls[name] * operations, calls[name] * moved)
        assert loop["flops_per_s"] == pytest.approx(loop["flops"] / loop["time_s"])
    assert mixed.row("functions", function="polynomial")["flops"] == calls["calls"] * LENGTH * 13
    assert mixed.row("functions", function="calls")["flops"] == calls["calls"] * LENGTH
    assert mixed.facts["flops"] == sum(row["flops"] or 0 for row in mixed.rows("functions"))


def test_a_loop_has_its_lines_and_its_vectors(mixed):
    scalar = mixed.row("loops", function="scalar")
    assert (Path(scalar["file"]).name, scalar["line"]) == ("flops.c", line_of("one at a time"))
    assert scalar["last_line"] == line_of("its last line")
    mix = {name: [mixed.row("loops", function=name)[key]
                  for key in ("vector_share", "vector_bits", "single_share", "fused_share")] for name in WORK}
    assert mix == {"scalar": [0, None, 0, 0], "singles": [1, 128, 1, 0], "fused": [1, 256, 0, 1]}


def test_the_lowest_roof_bounds_a_point(mixed, under):
    speed = mixed.row("loops", function="fused")["flops_per_s"]
    for rates, bound, headroom in (({"fp64": 4 * speed}, "fp64", 4),
                                   ({"fp64": 4 * speed, "l1": 2 * 12 * speed}, "l1", 2)):
        report = under(mixed, **rates)
        loop = report.row("loops", function="fused")
        assert (loop["bound"], loop["headroom"]) == (bound, pytest.approx(headroom))
        assert ("at-the-roof", "fused") not in found(report)
    assert under(mixed, fp32=1e9).row("loops", function="singles")["bound"] == "fp32"
    assert ("at-the-roof", "fused") in found(under(mixed, fp64=1.1 * speed))


def test_advice_follows_the_instructions(mixed):
    assert found(mixed) - {("not-vectorised", "calls")} == {
        ("not-vectorised", "scalar"), ("not-vectorised", "polynomial"), ("narrow-vectors", "singles"),
        ("no-fma", "singles")}
    assert mixed.findings["no-fma"]["where"] == f"singles at flops.c:{line_of('four floats at a time')}"


def test_without_the_model_traffic_is_missing(mixed):
    assert mixed.row("loops", function="fused")["dram_bytes"] is None
    assert any("only arithmetic and L1" in note for note in mixed.notes)


def test_traffic_at_each_level(optimised_binary, shared_sonde, flops, under):
    """No cache holds twice the last one's size. Both loops bring in every line of it."""
    size = 2 * max(int(file.read_text().strip("K\n")) << 10
                   for file in Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size"))
    sonde = Sonde(optimised_binary, shared_sonde.folder)
    run = sonde.record("roofline", "--roofs", recording_with_roofs(sonde), "--method", "translator", "--",
                       flops, 600, "stream", "stride", "fused", env={"LARGE_BYTES": str(size)})
    calls = calls_of(run)
    for name in "stream", "stride":
        loop = run.row("loops", function=name)
        assert [loop["l2_bytes"], loop["dram_bytes"]] == pytest.approx([calls[name] * size] * 2, rel=0.05)
    fused = run.row("loops", function="fused")
    assert fused["l2_bytes"] < 0.01 * fused["bytes"]
    assert ("far-below-the-roof", "fused") in found(run)
    assert [name for id, name in found(run) if id == "strided-access"] == ["stride"]

    stream = run.row("loops", function="stream")
    for level in LEVELS[1], LEVELS[-1]:
        report = under(run, **{level: 1.5 * stream["bytes"] / stream["time_s"]})
        loop = report.row("loops", function="stream")
        assert (loop["bound"], loop["headroom"]) == (level, pytest.approx(1.5, rel=0.05))
        assert ("memory-bound", "stream") in found(report) and ("memory-bound", "fused") not in found(report)


def test_threads_and_children_are_counted(translated, flops):
    report = translated("sh", "-c", f"{flops} 0 scalar=3 thread:scalar=5 child:scalar=7; {flops} 0 scalar=11")
    assert report.row("functions", function="scalar")["flops"] == 26 * 200 * 2 * LENGTH
    assert "too-few-samples" in report.findings


def test_ranks_are_summed(sonde, flops, folder):
    job = sonde.command("roofline", "--roofs", recording_with_roofs(sonde), "--method", "translator",
                        "--output", "job", "--no-report", "--", flops, 0, "scalar=3")
    assert sonde.execute(["mpirun.mpich", "-n", "2", *job]).returncode == 0
    assert sonde.report(folder / "job").row("loops", function="scalar")["flops"] == 2 * 3 * 200 * 2 * LENGTH


def test_an_unoptimised_build_is_named(translated, program):
    report = translated(program("flops.c", *AS_WRITTEN, "-O0"), 100, "scalar")
    assert found(report) - {("too-few-samples", "")} == {("unoptimised-build", "scalar")}


def test_a_static_program_has_time_and_no_counts(translated, program):
    report = translated(program("flops.c", *AS_WRITTEN, "-static"), 100, "scalar")
    assert report.facts["flops"] is None and report.facts["uncounted_share"] > 0.5
    assert report.row("functions", function="scalar")["flops"] is None
    assert "uncounted-time" in report.findings


def test_the_loader_of_a_short_run_is_no_finding(roofline):
    """Of the few samples of `true`, any may fall in the dynamic loader."""
    report = roofline("--method", "translator", "--frequency", "400", "--", "true")
    assert report.facts["uncounted_share"] is None and "uncounted-time" not in report.findings


def test_part_of_a_period_has_the_speed_of_all_of_it(sonde, translated, flops):
    recording = translated(flops, 600, "scalar").recording
    part, whole = (sonde.report(recording, "--from", start, "--to", end)
                   for start, end in (("0.1", "0.2"), ("0", "0.5")))
    assert (part.facts["from_s"], part.facts["elapsed_s"]) == (0, 0.5)
    assert part.row("loops", function="scalar") == whole.row("loops", function="scalar")


def test_regions_of_c_are_summed_by_label(roofline, program, markers):
    marked = program("flops.c", *AS_WRITTEN, *markers)
    assert subprocess.check_output([marked, "0", "scalar=1"], text=True) == "scalar 200\n"
    report = roofline("-m", "region", "--", marked, 0, "scalar=3", "thread:scalar=4", "fused=2")
    for name, batches in ("scalar", 7), ("fused", 2):
        region = report.row("regions", region=name)
        assert (region["calls"], region["flops"]) == (batches, batches * 200 * WORK[name][0])
        assert region["flops_per_s"] > 0
    assert {row["name"] for row in report.rows("chart", kind="region")} == {"scalar", "fused"}


def test_regions_of_fortran(roofline, program, markers, build_folder):
    marked = program("flops.f90", f"-I{build_folder}/inject/regions", *markers)
    region = roofline("-m", "region", "--", marked).row("regions", region="update")
    assert (region["calls"], region["flops"]) == (2, 2 * 2 * 1000 * 500)


def test_a_program_with_no_markers_is_told_how(roofline):
    assert any("-DROOFLINE_EVENTS" in note for note in roofline("-m", "region", "--", "true").notes)


def test_counters_are_shared_out_by_their_samples(sonde, roofline, flops, folder):
    """A software clock stands in for a counter: it counts 3 FLOPs a nanosecond. The loops do 2 in 24 B."""
    config = folder / "clock.yaml"
    config.write_text("metrics:\n  roofline:\n"
                      "    made_up: { formula: 3 * task-clock, part_of: flops, sample: task-clock }\n")
    report = roofline("--cpu-model", "generic", "--config", config, "--", flops, 200, "scalar", "fused")
    assert report.facts["method"] == "counters"
    assert report.facts["flops"] == pytest.approx(3e9 * report.facts["cpu_s"], rel=0.1)
    for name, bits in ("scalar", None), ("fused", 256):
        loop = report.row("loops", function=name)
        assert loop["flops"] == pytest.approx(report.facts["flops"] / 2, rel=0.25)
        assert (loop["intensity"], loop["vector_bits"]) == (pytest.approx(2 / 24), bits)
    (folder / "libZydis.so.4.0").touch()
    undecoded = sonde.report(report.recording, env={"LD_LIBRARY_PATH": str(folder)})
    assert undecoded.row("functions", function="fused")["bytes"] is None
    assert any("libzydis4.0" in note for note in undecoded.notes)


@pytest.mark.parametrize("width", [80, 120])
def test_the_plot_fits_the_terminal(sonde, mixed, folder, width):
    copy = shutil.copytree(mixed.recording, folder / "copy")
    put_roofs(copy, fp64=1e11, fp32=2e11, l1=4e11, dram=2e10)
    text = sonde.run("report", "-i", copy, env={"COLUMNS": str(width)}).stdout
    assert max(map(len, text.splitlines())) <= width
    plot = "".join(line.replace("DRAM", "") for line in text.splitlines() if "│" in line or "┤" in line)
    assert all(letter in plot for letter in "ABC") and "DRAM: 20 GB/s" in text


def test_diff_joins_the_points(sonde, translated, mixed, flops):
    after = translated(flops, 100, "fused")
    change = Report(sonde.run("diff", mixed.recording, after.recording, "--format", "json").stdout)
    point = change.row("chart", kind="function", function="fused")
    assert [point["flops_per_s_before"], point["flops_per_s_after"]] == pytest.approx(
        [run.row("functions", function="fused")["flops_per_s"] for run in (mixed, after)])
    text = sonde.run("diff", mixed.recording, after.recording, env={"COLUMNS": "200"}).stdout
    assert "a→A the whole program" in text and re.search("; (scalar|singles|polynomial) fell", text)


def test_a_redacted_recording_keeps_its_counts(sonde, mixed):
    sonde.run("report", "-i", mixed.recording, "--package", "--redact")
    report = sonde.report(next(mixed.recording.parent.glob(mixed.recording.name + "*.tar")))
    assert report.facts["flops"] == mixed.facts["flops"]


@pytest.mark.parametrize("arguments, message", [
    ((), "give a command"),
    (("--src-dir", "absent", "true"), "takes a folder"),
    (("--roofs-only", "true"), "takes no target"),
    (("-m", "region", "--method", "counters", "true"), "leave out --method"),
])
def test_wrong_usage(sonde, arguments, message):
    assert message in sonde.run("roofline", *arguments, status=2).stderr
