"""`sonde numafast` on this machine, and its plans for others. tests/guest/ has real nodes."""

import json
from pathlib import Path

import pytest

from harness import Report


def test_a_launched_program(sonde, program):
    far_memory = program("far_memory.c", "-pthread")
    report = sonde.record("numafast", "--source", "timer", "-i", "200ms", "--", far_memory, "alone", "400")
    assert report.json["intervals"] and all("score" in part["facts"] for part in report.json["intervals"])
    if len(list(Path("/sys/devices/system/node").glob("node[0-9]*"))) > 1:
        pytest.skip("this machine has several nodes")
    assert report.facts["score"] == 1 and "one NUMA node" in report.json["summary"]
    assert not report.findings
    assert report.rows("functions")[0]["function"] == "read_pages"
    assert [row["name"] for row in report.rows("tree")[:3]] == ["far_memory", "far_memory", "read_pages"]
    area = report.rows("areas")[0]
    assert area["object"].startswith("heap at far_memory.c:") and area["bytes"] == 16 << 20

    compared = sonde.run("diff", report.recording, report.recording, "--format", "json")
    assert Report(compared.stdout).row("processes", command="far_memory")["score_after"] == 1


def test_devkits_options(sonde, folder):
    sonde.run("tuner", "numafast", "--outpath", "kept", "--package", "--", "true")
    assert sonde.report(folder / "kept.tar").json["task"] == "numafast"
    options = "-d 4 -i 2 -c 2048 -n 3 -t 2 -f -l 2".split()
    plan = json.loads(sonde.run("numafast", *options, "--dry-run", "--format", "json", "--", "true").stdout)
    assert plan["facts"]["duration_s"] == 4
    plan = json.loads(sonde.run("numafast", "--dry-run", "--format", "json", "--", "true").stdout)
    assert plan["facts"]["duration_s"] == 30
