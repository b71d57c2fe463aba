"""Where Sonde takes each CPU to lie, against hwloc's listings of real servers."""

import pytest

import servers


def groups(topology, column, cpus):
    found = {}
    for cpu, number in zip(topology["cpu"], topology[column]):
        if number >= 0 and cpu in cpus:
            found.setdefault(number, []).append(cpu)
    return found


@pytest.mark.parametrize("name", [
    servers.KUNPENG_920, servers.CPUSETS, servers.OFFLINE_CPUS, servers.HYBRID, servers.SPARSE_NODES,
    servers.MEMORY_NODES, servers.NO_CPU_0, servers.MILAN, servers.GENOA, servers.XEON_MAX])
def test_places_are_those_that_hwloc_lists_and_a_snapshot_keeps_them(name, server, places, sonde):
    machine = server(name)
    topology = places(machine.root)
    # That listing has only what one cpuset may use. Sonde may watch the whole machine.
    is_partial = name == servers.CPUSETS
    assert topology["cpu"] == ([*range(4), *range(5, 16)] if is_partial else machine.cpus)

    def found(column):
        return groups(topology, column, machine.cpus)

    assert found("package") == {number: cpus for number, cpus in machine.parts["Package"] if cpus}
    assert sorted(found("core").values()) == sorted(machine.domains("Core"))
    assert sorted(found("ccx").values()) == sorted(cpus for _, cpus in machine.parts.get("L3Cache", []))
    # Of the nodes that lie as near, the first has the CPUs and the others only memory.
    nodes = {tuple(cpus): number for number, cpus in sorted(machine.parts["NUMANode"], reverse=True) if cpus}
    listed = {number: list(cpus) for cpus, number in nodes.items()}
    if name == servers.MEMORY_NODES:
        # Its CPUs' own nodes have no memory, so the listing leaves them out. These are their cpumap files.
        listed = {0: [0, 1], 1: [2, 3], 2: [4, 5], 3: [6, 7]}
    assert found("node").items() >= listed.items() if is_partial else found("node") == listed

    copy = machine.root.with_name("copy")
    sonde.run("snapshot", "--machine", machine.root, copy)
    assert places(copy) == topology
