"""Sensors of known values, behind the kernel's own hwmon, cpufreq, powercap and thermal cores."""

from pytest import approx

import devices
from lab import ARM, EPYC, EPYC_SOCKETS, KUNPENG, KUNPENG_DIES, on

CPUS = "/sys/devices/system/cpu"
# Rates are over the clock's time, which passes while the host runs something else.
NOISE = 0.1


def column(report, table, name):
    return [row[name] for row in report.rows(table)]


@on(EPYC)
def test_counters_come_first(sonde, hardware):
    report = sonde.record("turbostat", "-d", "1")
    assert column(report, "cpus", "mhz") == approx([3000] * 4, rel=NOISE)
    assert column(report, "cpus", "busy_share") == approx([0.5] * 4, rel=0.01)
    assert column(report, "sockets", "watts") == approx(devices.POWER_PMU_WATTS, rel=NOISE)
    assert column(report, "sockets", "dram_watts") == approx(devices.POWER_PMU_DRAM_WATTS, rel=NOISE)
    assert column(report, "sockets", "celsius") == list(devices.CELSIUS)
    assert column(report, "sockets", "limit_watts") == [devices.LIMIT_WATTS] * 2
    assert column(report, "nodes", "uncore_mhz") == [1800] * 2
    assert report.row("sensors", sensor="k10temp.1 Tccd2", socket=1)["value"] == devices.CELSIUS[1] - 4
    assert report.facts["server_watts"] == devices.SERVER_WATTS
    assert report.facts["socket_joules"] == approx(sum(devices.POWER_PMU_WATTS), rel=NOISE)
    assert report.facts["server_joules"] is None, "one sample is too few"
    assert [report.facts[f"{name}_source"] for name in ("mhz", "socket_watts", "celsius")] == [
        "APERF/MPERF", "RAPL (perf)", "hwmon"]


@on(EPYC)
def test_energy_that_wraps_is_whole(sonde, hardware):
    hardware.unplug("power")
    report = sonde.record("turbostat", "-i", "0.5", "-d", devices.POWERCAP_WRAPS_AFTER_S + 0.5)
    assert report.facts["socket_watts_source"] == "RAPL (powercap)"
    assert column(report, "sockets", "watts") == approx(devices.POWERCAP_WATTS, rel=0.03)
    assert column(report, "sockets", "dram_watts") == approx(devices.POWERCAP_DRAM_WATTS, rel=0.03)
    watts = [interval["facts"]["socket_watts"] for interval in report.json["intervals"]]
    assert watts == approx([sum(devices.POWERCAP_WATTS)] * 7, rel=3 * NOISE)
    assert report.facts["server_joules"] == approx(devices.SERVER_WATTS * 3.5, rel=NOISE)


@on(EPYC)
def test_a_user_gets_hsmp_and_cpufreq_and_what_holds_the_clock_down(sonde, hardware):
    hardware.set("hsmp", "4:0", devices.LIMIT_WATTS * 1000 - 1000)
    hardware.set("hsmp", "11:1", 1)
    report = sonde.as_ordinary_user().record("turbostat", "-d", "0.1")
    assert column(report, "sockets", "watts") == [devices.LIMIT_WATTS - 1, devices.HSMP_WATTS[1]]
    assert column(report, "sockets", "dram_watts") == [None, None]
    assert column(report, "sockets", "power_limited_share") == [0, 1]
    assert set(column(report, "sockets", "watts_source")) == {"HSMP"}
    assert report.facts["mhz_source"] == "cpufreq"
    assert report.findings["power-capped"]["where"] == "socket 0"
    assert report.findings["thermal-throttling"]["where"] == "socket 1"
    assert any("Only root may read RAPL" in note for note in report.notes)


@on(EPYC)
def test_the_set_hsmp(sonde, hardware):
    report = sonde.record("counters", "--config", "hsmp", "-a", "-d", "100ms", "--group-by", "package")
    expected = {"socket_power": devices.HSMP_WATTS, "memory_clock": (2.4e9, 2.4e9), "rail_power": (180, 130),
                "ddr_max_bandwidth": (460e9, 460e9), "ddr_bandwidth": (115e9, 46e9),
                "ddr_utilisation": (0.25, 0.1), "c0_residency": (0.75, 0.25),
                "active_clock_limit": (3.7e9, 3.5e9), "min_clock": (4e8, 4e8)}
    for metric, values in expected.items():
        assert [report.row("metrics", metric=metric, scope=f"package{socket}")["value"]
                for socket in range(len(EPYC_SOCKETS))] == approx(values), metric
    assert {row["value"] for row in report.rows("metrics", metric="xgmi_bandwidth")} == {None}


@on(EPYC)
def test_the_bmc_in_band(sonde, guest, folder, undo):
    """The workload lasts until ipmitool has read the sensors."""
    wrapper = folder / "ipmitool"
    wrapper.write_text('#!/bin/sh -e\n/usr/bin/ipmitool "$@"\n[ "$6" != elist ] || echo 1<>/tmp/read\n')
    wrapper.chmod(0o755)
    undo("rm /tmp/read")
    guest.run("mkfifo /tmp/read; for to in '1 1 23' '2 1 90'; do ipmitool raw 4 0x30 $to 0 0 0 0 0 0 0; done")
    wrapped = sonde.under("env", f"PATH={folder}:/usr/bin:/bin")
    report = wrapped.record("turbostat", "--bmc", "timeout", "200", "cat", "/tmp/read")
    assert {row["sensor"]: row["value"] for row in report.rows("sensors", source="IPMI")} == {
        "Inlet Temp": 23, "Power": 4 * 90}
    assert report.facts["server_watts_source"] == "hwmon"


@on(KUNPENG)
def test_a_kunpeng_has_cycles_where_it_is_busy_and_cpufreq_elsewhere(sonde, guest, hardware, undo):
    hardware.unplug("hisi_*")
    hardware.plug(*devices.hisilicon_uncore(KUNPENG_DIES, version=2))
    for index, sccl in enumerate(KUNPENG_DIES):
        hardware.rate(f"hisi_sccl{sccl}_l3c*", 0x7f, (index + 1) * 1e9)
    governor = f"{CPUS}/cpu5/cpufreq/scaling_governor"
    undo(f"echo {guest.run(f'cat {governor}').stdout.strip()} >{governor}")
    guest.run(f"modprobe cpufreq_powersave || :; echo powersave >{governor}")
    report = sonde.record("turbostat", "taskset", "-c", "5", "timeout", "1", "sh", "-c",
                          "while :; do :; done", status=None)
    busy = report.row("cpus", cpu=5, mhz_source="cycles")
    assert busy["mhz"] * busy["busy_share"] == approx(devices.CYCLES_PER_S / 1e6, rel=NOISE)
    idle = report.rows("cpus", mhz_source="cpufreq")
    assert idle and all(row["mhz"] == devices.cpufreq_mhz(row["cpu"]) for row in idle)
    assert column(report, "nodes", "uncore_mhz") == approx([1000, 2000, 3000, 4000], rel=NOISE)
    assert len(report.rows("uncore")) == 8
    assert column(report, "sockets", "celsius") == list(devices.CELSIUS)
    assert column(report, "sockets", "watts") == [None, None]
    assert report.facts["celsius_source"] == "thermal zone"
    assert report.findings["slow-governor"]["where"] == "CPU 5"


@on(ARM)
def test_the_chain_counts_the_instructions_of_a_machine_that_takes_4_ns_for_each(sonde):
    """The emulator also takes that long for the two that close each turn of 64."""
    report = sonde.as_ordinary_user().record("turbostat", "-d", "0.1")
    assert report.row("cpus", mhz_source="timed chain")["mhz"] == approx(250 * 64 / 66, rel=0.005)


@on(ARM)
def test_what_no_guest_has_is_read_from_files_put_in_its_place(sonde, guest, undo):
    files = {
        "acpi_cppc": {"feedback_ctrs": "ref:1000 del:5000", "nominal_freq": 2000, "nominal_perf": 200,
                      "reference_perf": 100},
        "cpufreq": {"scaling_governor": "ondemand", "scaling_max_freq": 2600000, "cpuinfo_max_freq": 3000000},
        "cpuidle/state0": {"name": "WFI", "time": 7},
        "thermal_throttle": {"core_throttle_count": 3, "package_throttle_count": 10},
    }
    undo(f"umount {CPUS}/cpu0; rm -r /tmp/cpu0")
    guest.run("\n".join([
        *(f"mkdir -p /tmp/cpu0/{folder}; echo {text} >/tmp/cpu0/{folder}/{name}"
          for folder, texts in files.items() for name, text in texts.items()),
        f"cp -r {CPUS}/cpu0/topology /tmp/cpu0; chmod -R a+w /tmp/cpu0; mount --bind /tmp/cpu0 {CPUS}/cpu0"]))
    report = sonde.as_ordinary_user().record("turbostat", "sh", "-c", """
        cd /tmp/cpu0; sleep 0.01
        echo ref:2000 del:7600 >acpi_cppc/feedback_ctrs; echo 5007 >cpuidle/state0/time
        echo 5 >thermal_throttle/core_throttle_count; echo 11 >thermal_throttle/package_throttle_count
        i=0; while [ $i -lt 5000 ]; do i=$((i + 1)); done""")
    # The reference runs at half of 2000 MHz.
    assert report.row("cpus", mhz_source="CPPC")["mhz"] == approx(1000 * 2600 / 1000)
    asleep_s = report.row("idle_states", state="WFI")["share"] * report.facts["elapsed_s"]
    assert asleep_s == approx(5e-3, rel=0.05)
    assert report.row("sockets")["throttlings"] == 3
    assert set(report.findings) == {"thermal-throttling", "frequency-capped"}
