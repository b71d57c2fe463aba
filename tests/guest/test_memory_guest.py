"""`sonde memory` on PMUs that count at rates which the test sets."""

import struct

import pytest

import devices
from lab import EPYC, KUNPENG, KUNPENG_DIES, on

GB = 1e9


def about(rate):
    return pytest.approx(rate, rel=0.02)


def smbios(modules, megatransfers):
    """A table with so many modules of 16 GiB and 64 bits, whose labels name no channel."""
    module = struct.pack("<BBHHHHHH", 17, 0x22, 0, 0, 0, 72, 64, 16384).ljust(0x20, b"\0")
    return (module + struct.pack("<H", megatransfers) + b"\0\0") * modules


@pytest.fixture
def modules(guest, folder, undo):
    def fit(count, megatransfers):
        (folder / "DMI").write_bytes(smbios(count, megatransfers))
        undo("umount /sys/firmware")
        guest.run("mount -t tmpfs none /sys/firmware; mkdir -p /sys/firmware/dmi/tables; "
                  f"cp {folder}/DMI /sys/firmware/dmi/tables")

    return fit


@on(KUNPENG)
def test_kunpeng_920_dram(sonde, hardware, modules):
    modules(32, 2933)  # two on each channel
    hardware.rate("hisi_sccl*_ddrc*", 0x01, 1 * GB / 32)
    hardware.rate("hisi_sccl*_ddrc*", 0x00, 0.5 * GB / 32)
    hardware.rate("hisi_sccl3_ddrc*", 0x01, 18 * GB / 32)
    hardware.rate("hisi_sccl7_ddrc2", 0x01, 5 * GB / 32)
    for code, rate in ((0x00, 100e6), (0x01, 30e6), (0x02, 20e6)):
        hardware.rate("hisi_sccl*_hha*", code, rate)
    report = sonde.record("memory", "-m", "ddr", "-d", "1")

    assert [row["cpus"] for row in report.rows("nodes")] == ["0-1", "2-3", "4-5", "6-7"]
    assert len(report.rows("ddr")) == 16
    for node, die in enumerate(KUNPENG_DIES):
        row = report.row("ddr", node=node, controller=f"hisi_sccl{die}_ddrc0")
        read = (18 if die == 3 else 1) * GB
        assert (row["read_bytes_per_s"], row["write_bytes_per_s"]) == about((read, 0.5 * GB))
    assert report.facts["ddr_read_bytes_per_s"] == about((4 * 18 + 11 + 5) * GB)
    assert report.facts["ddr_max_bytes_per_s"] == pytest.approx(16 * 8 * 2933e6)
    busy = report.row("ddr_nodes", node=1)
    assert (busy["share"], busy["used_share"]) == about((74 / 96, 18.5 / 23.464))
    assert sum(row["share"] for row in report.rows("ddr")) == pytest.approx(1)
    series = [row["bytes_per_s"] for row in report.rows("ddr_nodes_over_time", node=1)]
    assert series and series == about([74 * GB] * len(series))

    row = report.row("locality", node=2)
    rates = [row[f"{origin}_per_s"] for origin in ("total", "local", "cross_die", "cross_chip")]
    assert rates == about([200e6, 100e6, 40e6, 60e6])

    places = {name: report.findings[name].get("where")
              for name in ("memory-saturated", "uneven-nodes", "uneven-channels")}
    assert places == {"memory-saturated": "node1", "uneven-nodes": "node1", "uneven-channels": "node3"}
    assert "remote-memory" in report.findings


@on(KUNPENG)
def test_kunpeng_920_caches(sonde, hardware):
    hardware.rate("hisi_sccl*_l3c*", 0x00, 10e6)
    hardware.rate("hisi_sccl*_l3c*", 0x02, 8e6)
    hardware.rate("armv8_*", 0x04, 600e6)
    hardware.rate("armv8_*", 0x03, 30e6)
    report = sonde.record("memory", "-m", "cache", "--cpu", "5", "-d", "1")

    row = report.row("caches", cache="L3 (uncore)", scope="node2")
    assert (row["bytes_per_s"], row["hit_bytes_per_s"]) == about((64 * 20e6, 64 * 16e6))
    assert row["hit_share"] == about(0.8)
    row = report.row("misses", cache="L1D")
    assert (row["miss_share"], row["mpki"]) == pytest.approx((0.05, 10), rel=0.02)
    # The cores' counts are divided by the time between ticks, which a busy host makes uncertain.
    row = report.row("cpu_caches", cache="L1D", scope="cpu5")
    assert row["bytes_per_s"] == pytest.approx(64 * 600e6, rel=0.6)


@on(KUNPENG)
def test_kunpeng_920b_adds_up_sub_channels(sonde, hardware):
    hardware.unplug("hisi_*")
    hardware.plug(*devices.hisilicon_uncore(KUNPENG_DIES, version=2))
    hardware.rate("hisi_sccl*_ddrc*", 0x84, 2 * GB / 32)
    hardware.rate("hisi_sccl*_ddrc*", 0x83, 1 * GB / 32)
    report = sonde.record("memory", "--cpu-model", "kunpeng920b", "-m", "3", "-d", "1")
    assert len(report.rows("ddr")) == 16 and "misses" not in report.json["tables"]
    row = report.row("ddr", node=2, controller="hisi_sccl5_ddrc3")
    assert (row["read_bytes_per_s"], row["write_bytes_per_s"]) == about((4 * GB, 2 * GB))
    assert row["used_share"] is None and not report.findings


@on(EPYC)
def test_epyc(sonde, hardware, spinner):
    hardware.rate("amd_umc_*", 0x10a, 3 * GB / 64)
    hardware.rate("amd_umc_*", 0x20a, 1 * GB / 64)
    hardware.rate("amd_df", 0x700fe1f, 90e6)  # channel 0, read by its own socket
    hardware.rate("amd_df", 0xb00fe1f, 10e6)  # and by the other
    hardware.rate("amd_df", 0x20700ffdf, 50e6)  # channel 11, written by its own
    hardware.rate("amd_l3", 0xff04, 40e6)
    hardware.rate("amd_l3", 0x0104, 10e6)
    busy = spinner("streamer", cpu=1)
    report = sonde.record("memory", "-d", "1")

    assert len(report.rows("ddr", node=0)) == len(report.rows("ddr", node=1)) == 12
    row = report.row("ddr", controller="amd_umc_13")
    assert (row["node"], row["read_bytes_per_s"], row["write_bytes_per_s"]) == about((1, 3 * GB, 1 * GB))
    assert report.facts["ddr_max_bytes_per_s"] == 2 * 460 * GB
    assert report.facts["ddr_used_share"] == about(96 / 920)
    reads, both = (report.row("locality", node=1, access=kind) for kind in ("read", "all"))
    assert (reads["local_per_s"], reads["cross_chip_per_s"]) == about((90e6, 10e6))
    assert both["total_per_s"] == about(150e6)
    assert reads["cross_die_per_s"] is None
    assert report.facts["l3_hit_share"] == pytest.approx(0.75, rel=0.02)
    process = report.row("traffic", pid=busy.pid)
    assert process["bytes_per_s"] == pytest.approx(process["share"] * report.facts["ddr_bytes_per_s"])
    assert report.findings.keys().isdisjoint(
        ["memory-saturated", "uneven-channels", "uneven-nodes", "remote-memory"])


@on(EPYC)
def test_epyc_falls_back_on_its_fabric_and_then_on_the_kernel(sonde, hardware):
    hardware.unplug("amd_umc_*")
    hardware.rate("amd_df", 0xf00fe5f, 5 * GB / 64)
    report = sonde.record("memory", "-m", "ddr", "-d", "1")
    assert [row["read_bytes_per_s"] for row in report.rows("ddr")] == about([5 * GB] * 2)

    report = sonde.as_ordinary_user().record("memory", "-m", "ddr", "-d", "0.3")
    assert "ddr" not in report.json["tables"] and "ddr_bytes_per_s" not in report.facts
    assert "were not measured" in report.json["summary"]
    assert all(row["free_bytes"] > 0 for row in report.rows("nodes")) and len(report.rows("nodes")) == 2


@on(EPYC)
def test_a_program_has_its_own_caches_and_the_machines_dram(sonde, hardware, busy):
    hardware.rate("amd_umc_*", 0x10a, 1 * GB / 64)
    hardware.rate("cpu", 0x729, 100e6)  # loads and stores
    hardware.rate("cpu", 0xe860, 4e6)  # their misses
    report = sonde.record("memory", "--", "timeout", "0.5", busy, "ticks", 1000000, status=None)
    assert report.row("caches", cache="L1D", scope="workload")["hit_share"] == about(0.96)
    assert report.facts["ddr_read_bytes_per_s"] == about(24 * GB)
    assert report.rows("traffic") and all(row["bytes_per_s"] is None for row in report.rows("traffic"))
