"""The guests are the machines that the other tests take them for."""

import pytest

import devices
from lab import ARM, ARM_LINUX_5_10, ARM_SIGNING_16K, EPYC, KUNPENG, X86, on


@on(ARM, X86)
def test_script_gives_back_status_streams_and_files(guest, folder):
    script = "echo out; echo err >&2; echo kept >file; exit 3"
    process = guest.run(script, cwd=folder, check=False)
    assert (process.returncode, process.stdout, process.stderr) == (3, "out\n", "err\n")
    assert (folder / "file").read_text() == "kept\n"


@on(ARM, ARM_LINUX_5_10, ARM_SIGNING_16K)
def test_arm_pmu_driver_is_bound(guest):
    assert guest.run("cat /sys/bus/event_source/devices/armv8_*/events/cpu_cycles").stdout == "event=0x0011\n"


@on(ARM_SIGNING_16K)
def test_cpu_signs_and_pages_are_large(guest):
    assert "paca" in guest.run("cat /proc/cpuinfo").stdout.split()
    assert guest.run("grep -m 1 KernelPageSize /proc/self/smaps").stdout.split()[1:] == ["16", "kB"]


@on(EPYC)
def test_perf_reads_the_rates_that_are_set(guest, hardware):
    hardware.rate("amd_umc_13", 0x10a, 5e6)
    hardware.rate("cpu", 0xc2, 3e6, in_kernel_per_s=1e6)
    hardware.counters("amd_l3", 1)
    rates = {"amd_umc_13/event=0xa,rdwrmask=1/": 5e6, "amd_umc_12/event=0xa,rdwrmask=1/": 0, "rc2:u": 3e6,
             "rc2:k": 1e6, "msr/aperf/": devices.APERF_PER_S}
    never_runs = "{amd_l3/event=1/,amd_l3/event=2/}"
    output = guest.run(f"perf stat -a -x ';' -e '{','.join(rates)},{never_runs}' sleep 0.1").stderr

    rows = [line.split(";") for line in output.splitlines()]
    assert [int(row[0]) / int(row[3]) * 1e9 for row in rows[:5]] == pytest.approx([*rates.values()], rel=1e-3)
    assert [row[0] for row in rows[5:]] == ["<not counted>"] * 2


@on(KUNPENG)
def test_devices_come_and_go(guest, hardware):
    def controllers():
        return guest.run("cd /sys/bus/event_source/devices; grep . hisi_sccl5_ddrc0*/cpumask").stdout.split()

    hardware.unplug("hisi_*")
    hardware.plug(*devices.hisilicon_uncore({5: (6, 7)}, version=2))
    assert controllers() == ["hisi_sccl5_ddrc0_0/cpumask:6", "hisi_sccl5_ddrc0_1/cpumask:6"]
    hardware.restore()
    assert controllers() == ["4"]


@on(KUNPENG, EPYC)
def test_every_device_can_be_plugged_again(guest, hardware):
    listing = "ls /sys/bus/event_source/devices /sys/class/hwmon /dev /sys/devices/system/cpu/cpu0/cpufreq/"
    before = guest.run(listing).stdout
    hardware.unplug("*")
    assert "umc" not in guest.run("ls /sys/bus/event_source/devices").stdout
    hardware.restore()
    assert guest.run(listing).stdout == before
    assert "Call Trace" not in guest.run("dmesg").stdout.title()
