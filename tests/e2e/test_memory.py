"""`sonde memory` from the kernel's figures, which every machine has. The counters are tested in guests."""

import csv
import os

import pytest

MIB = 1 << 20


@pytest.mark.parametrize("ordinary", [False, True])
def test_pages_of_a_program(sonde, program, ordinary):
    sonde = sonde.as_ordinary_user() if ordinary else sonde
    report = sonde.record("memory", "-P", "50", "--", program("touch_pages.c"), 64, 0.3)
    process = report.row("processes", command="touch_pages")
    pages = 64 * MIB // os.sysconf("SC_PAGESIZE")
    assert pages <= process["minor_faults"] <= pages + 2000
    assert 64 * MIB <= process["peak_resident_bytes"] <= 80 * MIB
    assert process["huge_bytes"] == 0
    assert sum(row["total_bytes"] for row in report.rows("nodes")) > 64 * MIB
    assert report.row("paging")["faults_per_s"] * report.facts["elapsed_s"] >= 0.9 * pages
    assert len(report.rows("paging_over_time")) > 2
    if "misses" not in report.json["tables"]:
        assert "were not measured" in report.json["summary"] and "ddr_bytes_per_s" not in report.facts


def test_intervals_formats_and_comparison(sonde, program):
    pages = program("touch_pages.c")
    before, after = (sonde.record("memory", "-P", "50", "-i", "100ms", "--", pages, mib, 0.2)
                     for mib in (8, 32))
    assert "Memory Summary Report-2" in sonde.run("report", "-i", before.recording).stdout
    text = sonde.run("report", "-i", after.recording, "--format", "csv", "--table", "processes").stdout
    assert "touch_pages" in {row.get("command") for row in csv.DictReader(text.splitlines())}
    assert "touch_pages" in sonde.run("diff", before.recording, after.recording).stdout


@pytest.mark.parametrize("words, status, message", [
    (["-d", "1", "-P", "1000"], 2, "at most half"),
    (["-d", "1", "-P", "300", "-i", "1"], 2, "whole multiple"),
    (["-m", "5"], 2, "--metric"),
    (["-m", "4", "-d", "1"], 125, "HBM"),
])
def test_what_cannot_be_done_is_refused(sonde, words, status, message):
    assert message in sonde.run("memory", *words, status=status).stderr


@pytest.mark.skipif(os.cpu_count() < 2, reason="one CPU is all of them")
def test_figures_that_some_cpus_do_not_narrow_are_named(sonde):
    report = sonde.record("memory", "--cpu", min(os.sched_getaffinity(0)), "-d", "0.1")
    assert any("are of all CPUs" in note for note in report.notes)
    assert "The machine's DRAM" not in report.json["summary"]
