"""`roofline` on a Genoa whose FLOP counter counts at a set rate, or is blocked as some hypervisors do."""

import pytest

from lab import EPYC, on
from made_up_roofs import recording_with_roofs

FLOPS, DEMAND_FILLS, PREFETCHES = 0x1f03, 0x843, 0xff72


@on(EPYC)
def test_counters_are_used_only_if_they_count(sonde, hardware, busy):
    given = recording_with_roofs(sonde)
    for config, rate in (FLOPS, 2e9), (DEMAND_FILLS, 1e7), (PREFETCHES, 2e7):
        hardware.rate("cpu", config, rate)
    report = sonde.record("roofline", "--roofs", given, "--", busy, "paths", "20")
    assert report.facts["method"] == "counters"
    hottest = report.rows("functions")[0]
    placed = sum(row["flops"] for row in report.rows("functions"))
    assert report.facts["flops"] == pytest.approx(placed, rel=0.01)
    assert hottest["dram_bytes"] / hottest["flops"] == pytest.approx(64 * 3e7 / 2e9, rel=0.3)

    hardware.rate("cpu", FLOPS, 0)
    report = sonde.record("roofline", "--roofs", given, "--", busy, "paths", "1")
    assert report.facts["method"] == "translator"
    assert any("do not work" in note for note in report.notes)
