"""`sonde snapshot` keeps all that a plan needs, and nothing that names the machine."""

import json
import re

import pytest

from servers import CPUS, Server

from guest import devices


def tasks(sonde):
    return sorted({row["task"] for row in
                   json.loads(sonde.run("doctor", "--format", "json").stdout)["tables"]["features"]["rows"]})


def contents(root):
    return {str(path.relative_to(root)): path.read_text() for path in root.rglob("*") if path.is_file()}


def test_this_machines_snapshot_serves_every_task(sonde, places):
    process = sonde.run("snapshot")
    assert "--machine sonde-snapshot" in process.stderr
    assert places(sonde.folder / "sonde-snapshot") == places("/")
    for task in tasks(sonde):
        here, there = (sonde.run(task, "--dry-run", "--machine", root, "--format", "json", "true").stdout
                       for root in ("/", "sonde-snapshot"))
        here, there = json.loads(here.replace("//sys", "sonde-snapshot/sys")), json.loads(there)
        # Only root may read some sensors, which a snapshot lists all the same.
        if task != "turbostat" or sonde.is_root():
            assert (there["tables"], there["notes"]) == (here["tables"], here["notes"]), task


def test_nothing_that_names_the_machine_is_kept(sonde, folder):
    server = Server(folder / "a [server]*", {})
    kept = {f"{CPUS}/online": "0", f"{CPUS}/cpu0/topology/core_id": "7", "sys/class/dmi/id/sys_vendor": "A"}
    server.write(kept | dict.fromkeys([
        "proc/sys/kernel/hostname", "proc/sys/kernel/random/boot_id", "proc/cmdline", "proc/version",
        f"{CPUS}/cpu0/topology/ppin", "sys/class/net/eth0/address", "sys/class/dmi/id/product_serial",
        "sys/class/dmi/id/product_uuid", "sys/class/dmi/id/board_asset_tag", "sys/firmware/dmi/tables/DMI",
        "sys/class/hwmon/hwmon0/power1_serial_number", "dev/hsmp",
    ], "secret"))
    server.write({"proc/cpuinfo": "processor\t: 0\nSerial\t\t: secret\nModel\t\t: Board"})
    server.write({"sys/class/hwmon/hwmon1/name": "sensor_5e:c7:e7:00:11:22_power"})
    server.add_pmus(devices.amd_core())
    sonde.run("snapshot", "--machine", server.root, "-o", "copy")

    copy = contents(folder / "copy")
    assert not [name for name, text in copy.items() if "secret" in text]
    assert (copy.pop("proc/cpuinfo"), copy.pop("dev/hsmp")) == ("processor\t: 0\nModel\t\t: Board\n", "")
    assert copy.pop("sys/class/hwmon/hwmon1/name") == "sensor__power\n"
    assert copy == {name: text for name, text in contents(server.root).items()
                    if name in kept or "event_source" in name}


@pytest.mark.parametrize("words, status, message", [
    (["."], 2, "holds files"),
    (["one", "two"], 2, "one folder"),
    (["-o", "one", "two"], 2, "one folder"),
    ([""], 2, "empty"),
    (["mine/inside"], 125, "cannot write mine/inside/.*Not a directory"),
    (["--machine", "absent"], 125, "no CPUs are listed"),
])
def test_refusals_change_nothing(sonde, folder, words, status, message):
    (folder / "mine").write_text("mine")
    assert re.search(message, sonde.run("snapshot", *words, status=status).stderr)
    assert contents(folder) == {"mine": "mine"}
