"""`top-down` on PMUs that count at set rates and really take turns, and on the Arm driver."""

import json

import pytest

import devices
from devices import CYCLES_PER_S, INSTRUCTIONS_PER_S
from lab import ARM, EPYC, KUNPENG, on


def shares(report, **where):
    return {row["node"]: row["share"] for row in report.rows("tree", **where)}


def set_rates(hardware, pmu, per_cycle):
    for config, rate in per_cycle.items():
        hardware.rate(pmu, config, rate * CYCLES_PER_S)


def stall_on_memory(hardware):
    """A Kunpeng 920 with 4 slots, of which 1.5 retire. Its back end waits for data from beyond L2."""
    set_rates(hardware, "armv8*", {0x1b: 1.6, 0x2014: 0.4, 0x201d: 0.05, 0x7001: 0.5, 0x7004: 0.4, 0x7005: 0,
                                   0x7006: 0.35, 0x7007: 0.3})


@on(KUNPENG)
def test_the_whole_tree_from_counters_that_take_turns(sonde, hardware, spinner):
    stall_on_memory(hardware)
    report = sonde.record("top-down", "--locate", "-r", "user", "-f", "4000",
                          "-p", spinner("spinner").pid, "-d", "3")
    expected = {"Retiring": 0.375, "Bad Speculation": 0.025, "Frontend Bound": 0.1, "Backend Bound": 0.5,
                "Fetch Latency Bound": 0.05, "Memory Bound": 0.4, "L3 or DRAM Bound": 0.3}
    assert {node: shares(report)[node] for node in expected} == pytest.approx(expected, abs=0.002)
    assert None not in shares(report).values()
    assert report.row("tree", node="Memory Bound")["coverage"] < 0.9
    assert report.facts["ipc"] == pytest.approx(INSTRUCTIONS_PER_S / CYCLES_PER_S, rel=0.01)

    assert report.facts["located_node"] == "Memory Bound"
    finding = report.findings["memory-bound"]
    assert finding["where"].startswith("mix at busy.c:")
    assert "--locate-node 'L3 or DRAM Bound'" in finding["advice"]
    other = sonde.report(report.recording, "--locate-node", "frontend")
    assert other.facts["located_node"] == "Frontend Bound"

    event = report.row("tree", node="L3 or DRAM Bound")["sample_event"]
    plan = json.loads(sonde.run("hotspot", "-e", event, "--dry-run", "--format", "json").stdout)
    assert [row["config"] for row in plan["tables"]["events"]["rows"]] == ["0x7007"]


@on(KUNPENG)
def test_level_1_of_user_mode_by_interval(sonde, hardware):
    stall_on_memory(hardware)
    hardware.rate("armv8*", 0x2014, 0.4 * CYCLES_PER_S, in_kernel_per_s=CYCLES_PER_S)
    report = sonde.record("top-down", "-L", "1", "-r", "user", "-c", "2,3", "-d", "300ms", "-i", "100ms")
    trees = [part["tables"]["tree"]["rows"] for part in (report.json, *report.json["intervals"])]
    # A tick that comes late leaves an interval without a reading.
    assert len(trees) >= 4 and sum(map(bool, trees)) >= 2
    for rows in filter(None, trees):
        assert [row["share"] for row in rows] == pytest.approx([0.025, 0.1, 0.375, 0.5], abs=0.002)
        assert {row["coverage"] for row in rows} == {1}
    assert [row["state"] for row in report.rows("time")] == ["User", "Kernel", "Idle", "Stolen"]


@on(EPYC)
def test_a_blocked_event_drops_only_its_nodes(sonde, hardware, busy):
    set_rates(hardware, "cpu", {0xc1: 1.5, 0x7aa: 1.8, 0x1000001a0: 3.6, 0x100001ea0: 0, 0x1000060a0: 0})
    report = sonde.as_ordinary_user().record("top-down", "-L", "1", "--", busy, "paths", "20")
    assert shares(report) == pytest.approx({"Retiring": 0.25, "Bad Speculation": 0.05, "Frontend Bound": 0.6,
                                            "Backend Bound": None, "SMT Contention": 0}, abs=0.002)
    assert "frontend-bound" in report.findings
    assert any("backend_bound" in note and "blocked" in note for note in report.notes)


@on(EPYC)
def test_a_hybrid_intel_has_a_tree_for_each_type_of_core(sonde, hardware):
    def core(name, cpus, counters, free):
        dials = {"bits": 0xffffffff, **devices.core_dials({0: 0x3c, 1: 0xc0}),
                 **{f"takes:{config:x}": 0 for config in (0x3c, 0xc0, *free)}}
        return devices.pmu(name, "core", (counters, 0), {"event": "config:0-7", **devices.X86_FORMATS},
                           files={"cpus": cpus}, dials=dials)

    hardware.unplug("cpu")
    hardware.plug(core("cpu_core", "0-1", 8, [0x400, *range(0x8000, 0x8800, 0x100)]),
                  core("cpu_atom", "2-3", 6, []))
    set_rates(hardware, "cpu_core", {0x400: 6, 0x8000: 1.5, 0x8100: 0.3, 0x8200: 0.6, 0x8300: 3.6,
                                     0x10ad: 0.06})
    set_rates(hardware, "cpu_atom", {0xc2: 1.5, 0x73: 2, 0x71: 0.5, 0x74: 1})
    report = sonde.record("top-down", "--cpu-model", "alderlake", "-L", "1", "-d", "300ms")
    for cores, expected in {"P-core": [0.06, 0.09, 0.25, 0.6], "E-core": [0.4, 0.1, 0.3, 0.2]}.items():
        assert list(shares(report, core_type=cores).values()) == pytest.approx(expected, abs=0.002)


@on(ARM)
def test_a_pmu_without_the_trees_events_gives_ipc_and_invents_nothing(sonde, busy):
    report = sonde.record("top-down", "--cpu-model", "neoverse-v2", "--", busy, "paths", "20")
    assert report.facts["ipc"] > 0 and report.facts["instructions"] > 10**6
    assert not report.rows("tree") and report.rows("time")
    assert not report.findings.keys() & {"retiring", "frontend-bound", "backend-bound", "bad-speculation"}
