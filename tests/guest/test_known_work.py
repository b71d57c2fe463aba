"""`sonde doctor --verify` where there are counters."""

import json

import pytest

from harness import Report
from lab import ARM, EPYC, on


def verify(sonde, *arguments, **metrics):
    """Each metric is its formula, and what that must read."""
    config = {name: {"formula": formula, "verify": known} for name, (formula, known) in metrics.items()}
    (sonde.folder / "mine.json").write_text(json.dumps({"metrics": {"mine": config}}))
    command = ("doctor", "--verify", "--config", "mine.json", "--format", "json")
    return Report(sonde.run(*command, *arguments, status=1).stdout)


@on(ARM)
def test_known_totals_are_those_that_the_emulator_counts(sonde):
    # Each turn of floating-point work is three instructions, of which one calculates.
    report = verify(sonde, turns=("instructions / 3", "flops"))
    count = report.row("checks", metric="instruction_count")
    assert count["measured"] == pytest.approx(count["known"], rel=0.02)
    lanes = {row["work"]: row["known"] / row["measured"] for row in report.rows("checks", metric="turns")}
    assert lanes == pytest.approx({
        "double add": 1, "single add": 1, "128-bit double multiply": 2, "128-bit single multiply": 4,
        "128-bit double FMA": 4, "128-bit single FMA": 8}, rel=0.02)

    verdicts = {row["metric"]: row["verdict"] for row in report.rows("metrics")}
    expected = {"instruction_count": "right", "page_faults": "right", "cpu_time": "right", "turns": "wrong",
                "branch_share": "not checked", "cpu_migrations": "not checked"}
    assert {metric: verdicts[metric] for metric in expected} == expected


@on(EPYC)
def test_others_traffic_does_not_make_a_metric_wrong(sonde, hardware):
    hardware.unplug("cpu")
    hardware.rate("amd_umc_0", 0x10a, 1e10)
    report = verify(sonde, "--cpu-model", "generic",
                    busy=("64 * amd_umc_0@event=0xa,rdwrmask=1@", "memory_read_bytes"),
                    silent=("64 * amd_umc_1@event=0xa,rdwrmask=1@", "memory_read_bytes"))
    assert "other programs" in report.row("metrics", metric="busy", verdict="not checked")["reason"]
    assert report.row("checks", metric="silent", verdict="wrong")["measured"] == 0
