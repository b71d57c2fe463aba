"""`--dry-run --machine`: plans for machines that are not at hand."""

import json
import re
import subprocess

import pytest

PMUS = "sys/bus/event_source/devices"
EPYC = {f"{PMUS}/cpu/type": "4", f"{PMUS}/cpu/format/event": "config:0-7,32-35"}
HYBRID = {
    f"{PMUS}/cpu_core/type": "4", f"{PMUS}/cpu_core/cpus": "0-3",
    f"{PMUS}/cpu_atom/type": "10", f"{PMUS}/cpu_atom/cpus": "4-7",
}


def snapshot(folder, online, files):
    for name, text in {"sys/devices/system/cpu/online": online, **files}.items():
        path = folder / "snapshot" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
    return folder / "snapshot"


def plan(sonde, machine, *arguments):
    process = sonde.run("hotspot", "--dry-run", "--machine", machine, "--format", "json", *arguments)
    return json.loads(process.stdout)


def events(report, *columns):
    return [tuple(row[column] for column in columns) for row in report["tables"]["events"]["rows"]]


def test_512_cpus_and_a_code_in_two_fields(sonde, folder):
    report = plan(sonde, snapshot(folder, "0-511", EPYC), "-e", "cycles,cpu/event=0x1c1/")
    cpus = list(range(512))
    assert events(report, "pmu", "config", "cpus") == [("cpu", "0x0", cpus), ("cpu", "0x1000000c1", cpus)]


def test_sparse_cpus_without_the_first(sonde, folder):
    machine = snapshot(folder, "2-3,8,300", EPYC)
    assert events(plan(sonde, machine), "cpus") == [([2, 3, 8, 300],)]
    assert events(plan(sonde, machine, "--cpu", "300,3"), "cpus") == [([3, 300],)]
    refusal = sonde.run("hotspot", "--dry-run", "--machine", machine, "--cpu", "0-3", status=2)
    assert "CPU 0 is offline" in refusal.stderr and "2-3,8,300" in refusal.stderr


def test_each_type_of_core_has_its_own_event(sonde, folder):
    report = plan(sonde, snapshot(folder, "0-1,4-7", HYBRID))
    assert sorted(events(report, "pmu", "config", "cpus")) == [
        ("cpu_atom", "0xa00000000", [4, 5, 6, 7]),
        ("cpu_core", "0x400000000", [0, 1]),
    ]


def test_a_timer_stands_in_for_cycles_and_for_nothing_else(sonde, folder):
    machine = snapshot(folder, "0-1", {})
    report = plan(sonde, machine)
    assert events(report, "event", "pmu") == [("cpu-clock", "software")]
    assert any("timer" in note for note in report["notes"])
    refusal = sonde.run("hotspot", "--dry-run", "--machine", machine, "-e", "cache-misses", status=125)
    assert "no PMU" in refusal.stderr


def test_the_rate_is_what_the_kernel_allows(sonde, folder):
    machine = snapshot(folder, "0", {**EPYC, "proc/sys/kernel/perf_event_max_sample_rate": "500"})
    report = plan(sonde, machine)
    assert report["facts"]["frequency_hz"] == 500
    assert any("perf_event_max_sample_rate" in note for note in report["notes"])


def test_a_dry_run_starts_and_writes_nothing(sonde, folder):
    machine = snapshot(folder, "0", EPYC)
    sonde.run("hotspot", "--dry-run", "--machine", machine, "--", "touch", "started")
    assert list(folder.iterdir()) == [machine]


def test_a_folder_that_is_no_snapshot_is_named(sonde, folder):
    assert str(folder) in sonde.run("hotspot", "--dry-run", "--machine", folder, status=125).stderr


@pytest.mark.parametrize("name, architecture", [
    ("128arm-2pa2n8cluster4co", "aarch64"),
    ("16em64t-4s2c2t-offlines", "x86_64"),
    ("20em64t-hybrid-1p6c2t+2ca4co1t", "x86_64"),
    ("48amd64-4pa2n6c-sparse", "x86_64"),
    ("offline-cpu0-node0", "x86_64"),
])
def test_real_machines_have_the_cpus_that_hwloc_found(sonde, folder, corpus, name, architecture):
    subprocess.run(["tar", "-xf", corpus / "topology" / f"{name}.tar.bz2", "-C", folder], check=True)
    listing = (corpus / "topology" / f"{name}.console").read_text()
    found = sorted(int(number) for number in re.findall(r"PU L#\d+ \(P#(\d+)\)", listing))
    machine, = folder.iterdir()
    report = plan(sonde, machine)
    assert sorted(sum((cpus for cpus, in events(report, "cpus")), [])) == found
    assert report["facts"]["architecture"] == architecture
