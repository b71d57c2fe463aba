"""Reports of many intervals, from long_recording.c."""

import subprocess

import pytest

from harness import ROOT


def generate(folder, cpus, seconds):
    path = folder / f"long-{seconds}"
    subprocess.run([ROOT / "build/tests/counters/long_recording", path, str(cpus), str(seconds)], check=True)
    return path


def test_any_part_is_found_grouped_and_scaled(sonde):
    recording = generate(sonde.folder, 4, 10000)
    for start, end in [(0, 1), (4095, 4099), (8191, 8193), (9999, 10000), (0, 10000)]:
        report = sonde.report(recording, "--from", start, "--to", end, "-G", "package")
        one = 2 * sum(10**9 + second for second in range(start, end))
        assert {row["scope"]: row["value"] for row in report.rows("metrics", metric="cycle_count")} == {
            "package0": pytest.approx((1 + 2) * one, rel=1e-12),
            "package1": pytest.approx((3 + 4) * one, rel=1e-12)}
        assert {(row["value"], row["coverage"]) for row in report.rows("metrics", metric="ipc")} == {(2, 0.5)}
    assert len(report.rows("series")) == 1000


def test_memory_does_not_grow_with_length(optimised_sonde):
    def peak_kb(seconds):
        recording = generate(optimised_sonde.folder, 8, seconds)
        done = optimised_sonde.under("/usr/bin/time", "-f", "%M").run("report", "-i", recording, "-T")
        with next(recording.glob("*_timeseries.csv")).open() as series:
            assert sum(1 for _ in series) == 1 + 8 * (seconds + 3)
        return int(done.stderr.split()[-1])
    assert peak_kb(50000) < peak_kb(5000) + 600


def test_a_report_of_some_cpus_has_their_totals_and_leaves_the_files_of_all(sonde):
    recording = generate(sonde.folder, 4, 1)
    sonde.run("report", "-i", recording)
    whole = next(recording.glob("*_core.csv"))
    before = whole.read_text()
    assert sonde.report(recording, "-C", "1-2").row("totals", metric="cycle_count")["value"] == 2 * 5e9
    sonde.run("report", "-i", recording, "-C", 1, "-T")
    assert whole.read_text() == before
    assert "no counts of CPU 7" in sonde.run("report", "-i", recording, "-C", 7, status=2).stderr
