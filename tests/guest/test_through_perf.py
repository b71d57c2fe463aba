"""Hardware counters through the installed perf, on PMUs whose rates are known."""

import errno

import pytest

import devices
from lab import EPYC, on

READS_PER_S = 5e6
METRICS = ("-m", 'core/per_cycle="0x4300C0/0x430076",umc/reads="umc_cas_cmd.rd/duration_time"')
IPC = devices.INSTRUCTIONS_PER_S / devices.CYCLES_PER_S


def values(report):
    return {row["metric"]: row["value"] for row in report.rows("totals")}


@on(EPYC)
def test_perf_counts_cores_and_uncore_at_once(sonde, guest, hardware, folder):
    hardware.rate("amd_umc_13", 0x10a, READS_PER_S)
    expected = {"per_cycle": pytest.approx(IPC, rel=0.01), "reads": pytest.approx(READS_PER_S, rel=0.5)}
    assert values(sonde.record("counters", "--use-linux-perf", *METRICS, "--", "sleep", "1")) == expected

    plan = sonde.run("counters", "--dry-run", *METRICS, "-a", "-d", "1")
    guest.run(plan.stdout.splitlines()[-1], cwd=folder)
    assert values(sonde.report("counts.csv", "--cpu-model", "zen4", *METRICS)) == expected


@on(EPYC)
@pytest.mark.parametrize("way", [[], ["--use-linux-perf"]], ids=["own", "perf"])
def test_a_blocked_event_and_a_sum_that_lacks_one_controller_are_missing(sonde, hardware, way):
    hardware.rate("cpu", 0xc0, 0)
    hardware.rate("amd_umc_13", 0x10a, READS_PER_S)
    hardware.refuse("amd_umc_3", 0x10a, errno.EINVAL)
    report = sonde.record("counters", *way, *METRICS, "--", "true")
    assert values(report) == {}
    assert "stays at 0" in report.row("metrics", metric="per_cycle")["note"]
    assert report.row("metrics", scope="amd_umc_3")["value"] is None
    assert report.row("metrics", scope="amd_umc_13")["value"] > 0
