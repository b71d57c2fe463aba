"""What `top-down` makes of whole CPUs that idle, from idle_recording.c."""

import subprocess

import pytest

from harness import ROOT

SHARED_CYCLES = ["top-down.shared_cycles"]


@pytest.mark.parametrize("busy_percent, details, doubt", [
    (1, [], "all but idle"),
    (25, [], None),
    (50, SHARED_CYCLES, "siblings' cycles"),
    (95, SHARED_CYCLES, None),
])
def test_idling_is_no_bottleneck(sonde, busy_percent, details, doubt):
    path = sonde.folder / "recording"
    subprocess.run([ROOT / "build/tests/cpus/idle_recording", path, str(busy_percent), *details], check=True)
    report = sonde.report(path)
    assert report.row("tree", node="Backend Bound")["share"] == 0.75
    assert list(report.findings) == ([] if doubt else ["backend-bound"])
    assert (doubt or "The bottleneck is") in report.json["summary"]
