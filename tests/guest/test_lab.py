"""The guests are the machines that the other tests take them for."""

from lab import ARM, ARM_LINUX_5_10, ARM_SIGNING_16K, X86, on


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
