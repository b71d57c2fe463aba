"""Which files turbostat would read on servers that are not at hand, and of which CPU it takes each to be."""

import re

import pytest

import servers
from guest import devices
from harness import Report
from servers import CPUS


@pytest.fixture
def sensors(sonde):
    def plan(machine):
        words = ("turbostat", "--dry-run", "--machine", machine.root, "--format", "json")
        rows = Report(sonde.run(*words).stdout).rows("sensors")
        top = f"{machine.root}/sys/"
        return {row["path"].removeprefix(top): (row["quantity"], row["cpu"]) for row in rows}
    return plan


def first_cpus(machine):
    return [cpus[0] for _, cpus in sorted(machine.parts["Package"])]


def unpack_classes(archive, root):
    """The sensors in node_exporter's archive of a sysfs."""
    for entry in re.split(r"\n# ttar[- ]*\n", archive.read_text(errors="replace")):
        found = re.match(r"Path: (.*)\n(?:SymlinkTo: (.*)|Lines: \d+\n([\s\S]*)Mode)", entry)
        if found and re.search("hwmon|thermal|powercap", found[1]) and "devices/system" not in found[1]:
            path = root / found[1]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(found[2]) if found[2] else path.write_text(found[3].replace("EOF\n", ""))


def test_of_a_mixed_tree_only_the_processors_sensors_are_read(server, sensors, corpus):
    machine = server(servers.XEON_MAX)
    unpack_classes(corpus / "sensors/node_exporter-sys.ttar", machine.root)
    first, second = first_cpus(machine)
    found = sensors(machine)
    assert found["class/hwmon/hwmon0/temp1_input"] == ("socket_temperature", first)
    assert found["class/hwmon/hwmon1/temp1_input"] == ("socket_temperature", second)
    assert found["class/hwmon/hwmon1/temp1_crit"] == ("socket_temperature_limit", second)
    assert found["class/hwmon/hwmon1/temp2_input"] == ("core_temperature", second)
    assert found["class/powercap/intel-rapl:0/energy_uj"] == ("socket_power", first)
    assert {path.split("/")[2] for path in found if "hwmon" in path} == {"hwmon0", "hwmon1"}
    assert not any("intel-rapl:0:0" in path for path in found), "the cores' zone is a part of the package's"


def test_chips_go_to_sockets_by_their_addresses_and_tdie_goes_before_tctl(server, sensors):
    machine = server(servers.MILAN)
    for name, slot in (("hwmon0", "19"), ("hwmon1", "18")):
        files = {"name": "k10temp", "temp1_label": "Tctl", "temp1_input": 0,
                 "temp2_label": "Tdie", "temp2_input": 0}
        machine.write({f"sys/class/hwmon/{name}/{file}": text for file, text in files.items()})
        (machine.root / f"sys/class/hwmon/{name}/device").symlink_to(f"../../../0000:00:{slot}.3")
    first, second = first_cpus(machine)
    assert sensors(machine) == {
        "class/hwmon/hwmon1/temp1_input": ("other_temperature", first),
        "class/hwmon/hwmon1/temp2_input": ("socket_temperature", first),
        "class/hwmon/hwmon0/temp1_input": ("other_temperature", second),
        "class/hwmon/hwmon0/temp2_input": ("socket_temperature", second)}


@pytest.mark.parametrize("counters, file", [("ref:9 del:12", "acpi_cppc/feedback_ctrs"),
                                            ("ref:0 del:0", "cpufreq/scaling_cur_freq")])
def test_cppc_goes_before_cpufreq_if_the_firmware_counts(server, sensors, counters, file):
    machine = server(servers.KUNPENG_920)
    files = {"acpi_cppc/feedback_ctrs": counters, "acpi_cppc/nominal_freq": 2600,
             "acpi_cppc/nominal_perf": 260, "acpi_cppc/reference_perf": 100,
             "cpufreq/scaling_cur_freq": 2600000}
    machine.write({f"{CPUS}/cpu{cpu}/{name}": text for cpu in machine.cpus for name, text in files.items()})
    assert sensors(machine) == {f"devices/system/cpu/cpu{cpu}/{file}": ("cpu_frequency", cpu)
                                for cpu in machine.cpus}


def test_a_plan_does_not_miss_the_counters_of_other_vendors(server, sonde):
    machine = server(servers.KUNPENG_920)
    machine.add_pmus(devices.arm_core(machine.cpus))
    plan = Report(sonde.run("turbostat", "--dry-run", "--machine", machine.root, "--format", "json").stdout)
    assert [row["event"] for row in plan.rows("events")] == ["cycles"]
    assert plan.notes == []


def dmi(vendor, product):
    return {"sys/class/dmi/id/sys_vendor": vendor, "sys/class/dmi/id/product_name": product}


@pytest.mark.parametrize("files, is_virtual", [
    (dmi("Huawei", "TaiShan 200 (Model 2280)"), None),
    (dmi("OpenStack Foundation", "OpenStack Nova"), True),
    (dmi("Microsoft Corporation", "Virtual Machine"), True),
    (dmi("Amazon EC2", "c7g.large"), True),
    (dmi("Amazon EC2", "c8g.metal-24xl"), None),
    ({"sys/firmware/devicetree/base/compatible": "linux,dummy-virt\0"}, True),
    ({"sys/firmware/devicetree/base/hypervisor/compatible": "xen,xen-4.17\0xen,xen\0"}, True),
])
def test_only_the_firmware_tells_that_an_arm_machine_is_virtual(sonde, folder, files, is_virtual):
    machine = servers.Server(folder / "arm", {})
    machine.write({"sys/devices/system/cpu/online": "0",
                   "proc/cpuinfo": "CPU implementer\t: 0x48\nCPU part\t: 0xd01", **files})
    sonde.run("snapshot", "--machine", machine.root, "copy")
    words = ("counters", "--system-info", "--machine", "copy", "--format", "json")
    assert Report(sonde.run(*words).stdout).facts["virtual"] is is_virtual
