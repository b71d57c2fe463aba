"""On an Arm core with two threads, an old kernel gives an idle one its sibling's cycles."""

import json

import pytest

import servers
from guest import devices


@pytest.mark.parametrize("name, kernel, is_shared", [
    (servers.GENOA, "6.6.0-28.oe2403", True),
    (servers.GENOA, "6.18.2", False),
    (servers.KUNPENG_920, "5.10.0", False),
])
def test_cycles_of_whole_cpus(sonde, server, name, kernel, is_shared):
    machine = server(name)
    machine.add_pmus(devices.arm_core(machine.cpus))
    machine.write({"proc/sys/kernel/osrelease": kernel,
                   "proc/cpuinfo": "processor\t: 0\nCPU implementer\t: 0x48\nCPU variant\t: 0x0\n"
                                   "CPU part\t: 0xd02\nCPU revision\t: 0\n"})

    def plan(task, *target):
        return json.loads(sonde.run(task, "--dry-run", "--machine", machine.root, "--format", "json",
                                    *target).stdout)

    assert any("sibling's cycles" in note for note in plan("top-down")["notes"]) == is_shared
    assert not any("sibling's cycles" in note for note in plan("top-down", "true")["notes"])
    assert bool(plan("turbostat")["tables"]["events"]["rows"]) != is_shared
