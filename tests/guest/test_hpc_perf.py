"""`hpc-perf` on PMUs that count at set rates."""

import shutil
import subprocess

import pytest

from devices import CYCLES_PER_S, INSTRUCTIONS_PER_S
from lab import KUNPENG, on
from roots import COMPILERS
from test_top_down import set_rates, stall_on_memory


@on(KUNPENG)
def test_cpi_top_down_mix_and_bandwidth(sonde, hardware, guest_program, folder):
    stall_on_memory(hardware)
    set_rates(hardware, "armv8*", {0x70: 0.4, 0x71: 0.2})
    hardware.rate("hisi_sccl*_ddrc*", 0x01, 1e9 / 32)
    hardware.rate("hisi_sccl*_ddrc*", 0x00, 0.5e9 / 32)
    runtime = subprocess.check_output([COMPILERS["arm64"], "-print-file-name=libgomp.so.1"], text=True)
    shutil.copy(runtime.strip(), folder)
    program = guest_program("omp_loop.c", "-fopenmp", f"-Wl,-rpath,{folder}")
    report = sonde.record("hpc-perf", "-r", "user", "--", program, 30_000_000)
    assert [report.facts["cpi"], report.row("ranks")["cpi"]] == pytest.approx(
        [CYCLES_PER_S / INSTRUCTIONS_PER_S] * 2, rel=0.02)
    shares = {row["node"]: row["share"] for row in report.rows("tree")}
    expected = {"Retiring": 0.375, "Backend Bound": 0.5, "Memory Bound": 0.4}
    assert {node: shares[node] for node in expected} == pytest.approx(expected, abs=0.005)
    assert "L3 or DRAM Bound" not in shares
    assert report.row("mix", metric="Loads")["value"] == pytest.approx(0.25, abs=0.005)
    memory = report.row("memory")
    assert [memory["read_bytes_per_s"], memory["write_bytes_per_s"]] == pytest.approx([16e9, 8e9], rel=0.05)
