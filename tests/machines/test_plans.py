"""What `sonde counters` would open on real servers. Encodings are worked out from the vendors' manuals."""

import json

import pytest

import servers
from guest import devices

INTEL_FORMATS = {"event": "config:0-7", **devices.X86_FORMATS}


@pytest.fixture
def plan(sonde):
    def events(machine, *arguments):
        command = ("counters", "--dry-run", "--machine", machine.root, "--format", "json")
        report = json.loads(sonde.run(*command, *arguments).stdout)
        events.notes = " ".join(report["notes"])
        rows = report["tables"]["events"]["rows"]
        for row in rows:
            row["config"] = int(row["config"], 16)
            assert row["pmu"] == "software" or row["type"] in (0, machine.pmu_type(row["pmu"]))
        return rows

    return events


@pytest.fixture
def epyc(server):
    def with_pmus(name=servers.GENOA):
        machine = server(name)
        uncore = devices.amd_uncore(machine.domains("Package"), machine.domains("L3Cache"),
                                    zen=4 if name == servers.GENOA else 3)
        machine.add_pmus(devices.amd_core(), devices.msr(), *uncore)
        return machine

    return with_pmus


def groups(rows, pmu):
    """Each group's configs, the leader first."""
    found = {}
    for row in rows:
        if row["pmu"] == pmu:
            found.setdefault(row["group"], []).append(row["config"])
    return list(found.values())


def cpus_by_pmu(rows):
    found = {}
    for row in rows:
        assert found.setdefault(row["pmu"], row["cpus"]) == row["cpus"]
    return found


def test_genoa(epyc, plan):
    machine = epyc()
    rows = plan(machine, "-a", "--config", "core,l3,df,umc")
    assert cpus_by_pmu(rows) == {
        "cpu": [*range(384)], "msr": [*range(384)], "amd_l3": [*range(0, 192, 8)], "amd_df": [0, 96],
        **{f"amd_umc_{number}": [0 if number < 12 else 96] for number in range(24)}}
    # These refuse an event that excludes any mode.
    assert {(row["user"], row["kernel"]) for row in rows if row["pmu"] != "cpu"} == {(None, None)}

    for pmu, counters in (("amd_l3", 6), ("amd_df", 16), ("amd_umc_23", 4)):
        assert max(map(len, groups(rows, pmu))) <= counters
    assert {0x10a, 0x20a} <= set(sum(groups(rows, "amd_umc_23"), []))
    # The local reads of the twelve channels. An event's bits 8-13 lie at 32, and a mask's 8-11 at 24.
    local_reads = {(event & 0xff) | event >> 8 << 32 | 0x700fe00 for event in range(0x1f, 0x300, 0x40)}
    assert 0x20700fedf in local_reads and any(local_reads <= set(group) for group in groups(rows, "amd_df"))

    def counters(group):
        return len(group) + sum(config & 0xf000000ff == 0x03 for config in group)

    assert max(map(counters, groups(rows, "cpu"))) == 6
    machine.write({"proc/sys/kernel/nmi_watchdog": 1})
    watched = plan(machine, "-a", "--config", "core")
    assert max(map(counters, groups(watched, "cpu"))) == 5
    assert set(sum(groups(watched, "cpu"), [])) == set(sum(groups(rows, "cpu"), []))

    # CPU 300 is the second thread of core 108, in the second socket's second CCX.
    some = cpus_by_pmu(plan(machine, "-C", "300", "--config", "core,l3,df,umc"))
    assert some == {"cpu": [300], "msr": [300], "amd_l3": [104], "amd_df": [96],
                    **{f"amd_umc_{number}": [96] for number in range(12, 24)}}

    raw = plan(machine, "-a", "-m", 'core/A="0x4100C2/0x4200C4",core/B="0x1004301A0",core/C="0x2C70076"')
    assert {(row["config"], row["user"], row["kernel"]) for row in raw} == {
        (0xc2, True, False), (0xc4, False, True), (0x1000001a0, True, True), (0x2840076, True, True)}


def test_milan_has_four_fabric_counters_and_no_umc(epyc, plan):
    rows = plan(epyc(servers.MILAN), "-a", "--config", "l3,df,umc")
    assert cpus_by_pmu(rows) == {"amd_l3": [*range(0, 128, 8)], "amd_df": [0, 64]}
    assert max(map(len, groups(rows, "amd_df"))) == 4
    channels = {(event & 0xff) | event >> 8 << 32 | 0x3800 for event in range(0x07, 0x200, 0x40)}
    assert 0x1000038c7 in channels and channels <= set(sum(groups(rows, "amd_df"), []))
    assert "no umc" in plan.notes


def test_kunpeng_920(server, plan):
    machine = server(servers.KUNPENG_920)
    dies = dict(zip((3, 1, 7, 5), machine.domains("NUMANode")))
    uncore = devices.hisilicon_uncore(dies)
    machine.add_pmus(devices.arm_core(range(128)), *uncore)
    rows = plan(machine, "-a", "--config", "core,memory")
    first_cpus = {"3": 0, "1": 32, "7": 64, "5": 96}
    assert cpus_by_pmu(rows) == {"armv8_pmuv3_0": [*range(128)],
                                 **{pmu.name: [first_cpus[pmu.name[len("hisi_sccl")]]] for pmu in uncore}}
    assert [sorted(group) for group in groups(rows, "hisi_sccl5_ddrc3")] == [[0x00, 0x01]]
    assert max(len(set(group) - {0x11}) for group in groups(rows, "armv8_pmuv3_0")) == 6

    one_die = cpus_by_pmu(plan(machine, "-C", "40-41", "--config", "memory"))
    assert one_die.pop("armv8_pmuv3_0") == [40, 41]
    assert one_die == {pmu.name: [32] for pmu in uncore if pmu.name.startswith("hisi_sccl1_")}


def test_xeon_slots_lead_their_group(server, plan):
    machine = server(servers.XEON_MAX)
    sockets = machine.domains("Package")
    machine.add_pmus(devices.pmu("cpu", "raw", 8, INTEL_FORMATS), *(
        devices.uncore_pmu(f"uncore_imc_{name}", sockets, machine.cpus, 4, INTEL_FORMATS)
        for name in (0, 1, "free_running_0")))
    rows = plan(machine, "-a", "--config", "top-down,memory")
    owners = [cpus[0] for cpus in sockets]
    assert cpus_by_pmu(rows) == {"cpu": machine.cpus, "uncore_imc_0": owners, "uncore_imc_1": owners}
    with_fractions = [group for group in groups(rows, "cpu") if {*range(0x8000, 0x8800, 0x100)} & set(group)]
    assert with_fractions and {group[0] for group in with_fractions} == {0x400}
    assert [sorted(group) for group in groups(rows, "uncore_imc_1")] == [[0xcf05, 0xf005]]


def test_each_type_of_core_counts_on_its_own_cpus(server, plan):
    machine = server(servers.HYBRID)
    machine.add_pmus(devices.pmu("cpu_core", "raw", 8, INTEL_FORMATS, files={"cpus": "0-11"}),
                     devices.pmu("cpu_atom", "core", 6, INTEL_FORMATS, files={"cpus": "12-19"}))
    rows = plan(machine, "-C", "10-13", "--config", "core")
    assert cpus_by_pmu([row for row in rows if row["pmu"] != "software"]) == {
        "cpu_core": [10, 11], "cpu_atom": [12, 13]}
    assert all({0xc0, 0x3c} <= set(sum(groups(rows, pmu), [])) for pmu in ("cpu_core", "cpu_atom"))

    generic = plan(machine, "-a", "--cpu-model", "generic", "--metrics", "instruction_count")
    assert {(row["pmu"], row["type"], row["config"]) for row in generic} == {
        (pmu, 0, machine.pmu_type(pmu) << 32 | 1) for pmu in ("cpu_core", "cpu_atom")}


@pytest.mark.parametrize("name, owners", [(servers.NO_CPU_0, [4, 5]), (servers.OFFLINE_CPUS, [0, 1, 3, 6]),
                                          (servers.SPARSE_NODES, [0, 12, 24, 36])])
def test_offline_cpus_and_sparse_nodes(server, plan, name, owners):
    machine = server(name)
    machine.identify_as("AuthenticAMD", 25, 17)
    sockets = machine.domains("Package")
    machine.add_pmus(devices.amd_core(), *devices.amd_uncore(sockets, sockets, channels=0))
    arguments = ("--metrics", 'ipc,df/Beats="0x1f"')
    assert cpus_by_pmu(plan(machine, "-a", *arguments)) == {"cpu": machine.cpus, "amd_df": owners}
    last = sockets[-1][-1]
    assert cpus_by_pmu(plan(machine, "-C", last, *arguments)) == {"cpu": [last], "amd_df": sockets[-1][:1]}
