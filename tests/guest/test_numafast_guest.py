"""`sonde numafast` and `sonde miss` on four real nodes, and stand-ins for SPE, IBS and PEBS."""

import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest

import devices
from harness import ROOT
from lab import EPYC, KUNPENG, on
from roots import COMPILERS
from test_system import while_working

SOURCE = (ROOT / "tests/programs/far_memory.c").read_text().splitlines()
FIRST_TOUCH_LINE = next(number for number, line in enumerate(SOURCE, 1) if "// the first touch" in line)
FAR = ("numactl", "--cpunodebind=0", "--membind=3")


@pytest.fixture
def far_memory(guest, guest_program, undo):
    """The kernel would move its pages."""
    undo(f"echo {guest.run('cat /proc/sys/kernel/numa_balancing').stdout.strip()} "
         ">/proc/sys/kernel/numa_balancing")
    guest.run("echo 0 >/proc/sys/kernel/numa_balancing")
    return guest_program("far_memory.c", "-pthread")


@pytest.fixture
def spe(hardware):
    hardware.plug(devices.spe(range(8), burst=4))


@pytest.fixture
def far_process(guest, far_memory, undo):
    """It runs on node 0 with its memory on node 3."""
    pid = int(guest.run(f"""
        : >/tmp/far
        {" ".join(FAR)} {far_memory} alone 0 >>/tmp/far &
        until [ -s /tmp/far ]; do sleep 0.05; done
        echo $!
    """).stdout)
    undo(f"kill {pid}; while [ -e /proc/{pid}/exe ]; do sleep 0.05; done")
    return SimpleNamespace(pid=pid, ticks="/tmp/far")


def numafast(sonde, *arguments):
    """An emulator is slow to copy stacks and to read the kernel's symbols, and a busy host is slow at all."""
    return sonde.record("numafast", "--frequency", "250", "-r", "user", "-d", "10m", *arguments)


def cells(report):
    return {(row["source"], row["target"]): row["share"] for row in report.rows("matrix") if row["share"]}


@on(KUNPENG)
def test_spe_and_following_the_advice(sonde, spe, far_memory):
    far = numafast(sonde, "--", *FAR, far_memory, "alone", "200")
    assert (far.facts["source"], far.facts["period"], far.facts["placed_share"]) == ("Arm SPE", 163840, 1)
    assert far.facts["score"] < 0.3 and cells(far) == {(0, 3): 1}
    assert far.row("matrix", source=0, target=3)["distance"] == 33
    assert far.rows("functions")[0]["function"] == "read_pages"
    area = far.rows("areas")[0]
    assert area["node"] == 3 and area["object"].startswith("heap at far_memory.c:")
    assert set(far.findings) == {"remote-memory"}

    near = numafast(sonde, "--", *far.findings["remote-memory"]["advice"].split())
    assert near.facts["score"] > 0.9 and not near.findings


@on(KUNPENG)
def test_run_finds_remote_memory_and_not_near_memory(sonde, spe, far_memory):
    def findings(*command):
        return sonde.record("run", "--no-page", "--frequency", "100", "--", *command).json["findings"]

    far = findings(*FAR, far_memory, "alone", "2000")
    assert far[0]["id"] == "remote-memory"
    near = findings("numactl", "--cpunodebind=0", "--membind=0", far_memory, "alone", "500")
    assert "remote-memory" not in [finding["id"] for finding in near]


@on(KUNPENG)
def test_the_whole_system_and_moving_a_process(sonde, guest, hardware, far_process):
    """Without the context, switches tell whose a sample is."""
    hardware.plug(devices.spe(range(8), burst=4, context=False))
    placed = f"grep -o 'anon=.*' /proc/{far_process.pid}/numa_maps"
    before = guest.run(placed).stdout
    far = numafast(sonde, "--all-cpus", *while_working(far_process))
    assert guest.run(placed).stdout == before
    assert [(row["pid"], row["score"]) for row in far.rows("processes")] == [(far_process.pid, 0)]
    assert 0 < far.row("node_use", node=3)["free_bytes"] < far.row("node_use", node=3)["total_bytes"]

    guest.run(far.findings["remote-memory"]["advice"])
    assert numafast(sonde, "-p", far_process.pid, *while_working(far_process)).facts["score"] > 0.9


@on(KUNPENG)
def test_an_ordinary_user_whose_buffer_wraps_and_fills(sonde, hardware, far_memory):
    """Such a user gets no physical addresses and no context, and has room for 2,048 records."""
    hardware.plug(devices.spe(range(8), burst=200))
    report = numafast(sonde.as_ordinary_user(), "--", "taskset", "-c", "2", far_memory, "split", "500")
    assert cells(report) == pytest.approx({(1, 0): 0.75, (1, 3): 0.25}, abs=0.15)
    assert report.facts["samples"] > 5 * 2048
    node = report.row("nodes", node=1)
    assert node["cross_die_share"] == pytest.approx(cells(report)[1, 0])

    hardware.set("arm_spe_0", "burst", 3000)
    report = sonde.as_ordinary_user().record("miss", "--frequency", "250", "--", far_memory, "alone", "900")
    assert report.facts["figure_samples"] > 2 * 2048 and report.facts["lost_samples"] >= 2
    assert any("buffer filled up" in note for note in report.notes)


@on(KUNPENG)
def test_the_first_touch(sonde, spe, far_memory):
    serial = numafast(sonde, "--", far_memory, "serial", "150", "0", "6")
    assert serial.findings["first-touch"]["where"] == f"fill at far_memory.c:{FIRST_TOUCH_LINE}"
    assert [(row["cpu_node"], row["score"]) for row in serial.rows("threads")] == [(3, 0), (0, 1)]
    parallel = numafast(sonde, "--", far_memory, "parallel", "150", "0", "6")
    assert parallel.facts["score"] > 0.9 and not parallel.findings


@on(KUNPENG)
def test_the_model_stands_in_for_too_few_samples(sonde, hardware, far_process):
    hardware.plug(devices.spe(range(8), burst=0))
    report = numafast(sonde, "-p", far_process.pid, *while_working(far_process))
    methods = {column["id"]: column.get("method") for column in report.json["tables"]["matrix"]["columns"]}
    assert methods["share"] == "modelled" and any("modelled" in note for note in report.notes)
    assert report.facts["score"] < 0.3 and cells(report)[0, 3] > 0.8
    assert "functions" not in report.json["tables"]


@on(KUNPENG)
def test_miss_on_spe(sonde, spe, far_memory):
    """The stand-in takes 20 cycles for each unit of distance."""
    report = sonde.record("miss", "-r", "user", "-m", "4", "-L", "400", "--frequency", "250", "--",
                          "taskset", "-c", "0", far_memory, "split", "200")
    function = report.rows("functions")[0]
    assert (function["function"], function["share"], function["latency_cycles"]) == ("read_pages", 1, 660)
    folded = sonde.run("report", "-i", report.recording, "--format", "folded").stdout
    assert re.search(r"main;sweep\S*;read_pages \d+", folded)


@on(EPYC)
@pytest.mark.parametrize("source", ["AMD IBS", "Intel PEBS"])
def test_x86(sonde, hardware, far_memory, source):
    if source == "AMD IBS":
        hardware.plug(devices.ibs(range(4)))
    else:
        hardware.unplug("cpu")
        hardware.plug(devices.intel_core())
    report = numafast(sonde, "--frequency", "500", "--", far_memory, "serial", "300", "0", "2")
    assert (report.facts["source"], report.facts["placed_share"]) == (source, 1)
    assert set(cells(report)) == {(0, 0), (1, 0)}
    assert [row["score"] for row in report.rows("threads")] == [0, 1]
    assert report.rows("functions")[0]["function"] == "read_pages"


@on(KUNPENG)
def test_the_tutorial(sonde, guest, folder):
    """With no SPE, timer samples are decoded. The guest has no compiler."""
    example = ROOT / "examples/numa"
    shutil.copy(example / "lookup.c", folder)
    blocks = re.findall(r"```console\n(.*?)```", (example / "README.md").read_text(), re.DOTALL)
    build, *commands = re.findall(r"^\$ (.*)", "".join(blocks), re.MULTILINE)
    subprocess.run([COMPILERS["arm64"], *build.split()[1:]], cwd=folder, check=True)
    before, _, compared = (guest.run(f"PATH={sonde.binary.parent}:$PATH\n{command}", cwd=folder).stdout
                           for command in commands)
    assert re.search(r"numactl --cpunodebind=(\d) --membind=\1 ./lookup", before)
    assert "follow" in compared
    # Pages are spread evenly, so the mean distance is that of a row of the table: 20.75 or 22.75.
    assert 0.3 < sonde.report(folder / "before").facts["score"] < 0.7
    after = sonde.report(folder / "after")
    assert after.facts["score"] > 0.9 and not after.findings
    assert after.facts["source"] == "decoding at timer samples"
    assert after.row("matrix", source=0, target=0)["bytes_per_s"] is None
