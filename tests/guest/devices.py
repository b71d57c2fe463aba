"""PMUs and sensors as Linux's drivers present them, for the lab's module to plug in and for snapshots.

They are built from the drivers' sources and the vendors' manuals, not recorded on hardware.
"""

from dataclasses import dataclass, field

CYCLES_PER_S = 2_000_000_000
INSTRUCTIONS_PER_S = 3_000_000_000
OTHER_EVENTS_PER_S = 1_000_000


@dataclass(frozen=True, eq=False)
class Device:
    """module/ says what each kind makes of its argument and dials. A file whose text is None shows a dial."""

    kind: str
    name: str
    argument: str = ""
    files: dict = field(default_factory=dict)
    dials: dict = field(default_factory=dict)  # under the device's name: a number, or two


def listed(cpus):
    return ",".join(map(str, cpus))


def pmu(name, style, counters, formats, events=None, files=None, dials=None):
    """`counters` is how many run at once, and the largest group that opens (0 for any)."""
    return Device("pmu", name, style, {
        **{f"format/{term}": bits for term, bits in formats.items()},
        **{f"events/{event}": code for event, code in (events or {}).items()},
        **(files or {}),
    }, {"counters": counters, **(dials or {})})


def uncore_pmu(name, domains, cpus, counters, formats, events=None, files=None, dials=None):
    """It counts for each domain, a list of CPUs, on the first of them. Events on other CPUs move there."""
    owners = {cpu: domains[0][0] for cpu in cpus} | {cpu: domain[0] for domain in domains for cpu in domain}
    files = {"cpumask": listed(sorted(domain[0] for domain in domains)), **(files or {})}
    dials = {f"owner:{cpu}": owner for cpu, owner in owners.items()} | (dials or {})
    return pmu(name, "uncore", counters, formats, events, files, dials)


def core_dials(generic):
    """`generic` maps PERF_TYPE_HARDWARE's numbers to configs. Every event counts, as it would on hardware."""
    return {
        **{f"generic:{number}": config for number, config in generic.items()},
        f"{generic[0]:x}:0": CYCLES_PER_S, f"{generic[1]:x}:0": INSTRUCTIONS_PER_S,
        "other": OTHER_EVENTS_PER_S,
    }


def arm_core(cpus):
    events = {"l1d_cache_refill": 0x03, "l1d_cache": 0x04, "inst_retired": 0x08, "br_mis_pred": 0x10,
              "cpu_cycles": 0x11, "inst_spec": 0x1b, "stall_frontend": 0x23, "stall_backend": 0x24}
    generic = {0: 0x11, 1: 0x08, 2: 0x04, 3: 0x03, 5: 0x10, 7: 0x23, 8: 0x24}
    return pmu("armv8_pmuv3_0", "core", (6, 7), {"event": "config:0-15", "long": "config1:0"},
               {name: f"event={code:#06x}" for name, code in events.items()},
               {"cpus": listed(cpus), "caps/slots": "0x00000000"},
               {"bits": 0xffff, "takes:11": 0, **core_dials(generic)})


def spe(cpus, burst=1, context=True):
    """It writes `burst` records a millisecond, of the loads that a program has marked."""
    formats = {"ts_enable": "config:0", "pa_enable": "config:1", "pct_enable": "config:2",
               "jitter": "config:16", "branch_filter": "config:32", "load_filter": "config:33",
               "store_filter": "config:34", "event_filter": "config1:0-63", "min_latency": "config2:0-11"}
    files = {f"format/{term}": bits for term, bits in formats.items()}
    return Device("spe", "arm_spe_0", "", {**files, "cpumask": listed(cpus), "caps/min_interval": "1024"},
                  {"burst": burst, "context": int(context)})


# By version and block: counters, the largest config, formats beside `event`, and events.
HISILICON = {
    (1, "ddrc"): (8, 0x07, {"event": "config:0-4"}, {
        "flux_wr": 0x00, "flux_rd": 0x01, "flux_wcmd": 0x02, "flux_rcmd": 0x03, "pre_cmd": 0x04,
        "act_cmd": 0x05, "rnk_chg": 0x06, "rw_chg": 0x07}),
    (2, "ddrc"): (8, 0x90, {}, {"cycles": 0x00, "flux_wr": 0x83, "flux_rd": 0x84}),
    (1, "hha"): (16, 0x65, {}, {
        "rx_ops_num": 0x00, "rx_outer": 0x01, "rx_sccl": 0x02, "rx_ccix": 0x03, "rd_ddr_64b": 0x1c,
        "wr_ddr_64b": 0x1d, "rd_ddr_128b": 0x1e, "wr_ddr_128b": 0x1f}),
    (2, "hha"): (8, 0xce, {
        "srcid_cmd": "config1:0-10", "srcid_msk": "config1:11-21", "tracetag_en": "config1:22",
        "datasrc_skt": "config1:23",
    }, {"rx_ops_num": 0x00, "rx_outer": 0x01, "rx_sccl": 0x02, "hha_retry": 0x2e, "cycles": 0x55}),
    (1, "l3c"): (8, 0x59, {}, {
        "rd_cpipe": 0x00, "wr_cpipe": 0x01, "rd_hit_cpipe": 0x02, "wr_hit_cpipe": 0x03, "victim_num": 0x04,
        "rd_spipe": 0x20, "wr_spipe": 0x21, "rd_hit_spipe": 0x22, "wr_hit_spipe": 0x23}),
    (2, "l3c"): (8, 0xff, {
        "tt_core": "config1:0-7", "tt_req": "config1:8-10", "datasrc_cfg": "config1:11-15",
        "datasrc_skt": "config1:16",
    }, {"l3c_hit": 0x48, "cycles": 0x7f, "l3c_ref": 0xb8, "dat_access": 0xb9}),
}


def hisilicon_uncore(dies, version=1):
    """`dies` has each SCCL's CPUs. Version 1 is the Kunpeng 920's, and 2 the 920B's."""
    channels = range(4) if version == 1 else [f"{unit}_{half}" for unit in (0, 2, 3, 5) for half in (0, 1)]
    cpus = [cpu for own in dies.values() for cpu in own]
    pmus = []
    for index, (sccl, own) in enumerate(dies.items()):
        # Agents and slices are numbered through the machine, not within a die.
        numbers = (2 * (index ^ 1), 2 * (index ^ 1) + 1)
        for block, suffixes in (("ddrc", channels), ("hha", numbers), ("l3c", numbers)):
            counters, largest, formats, events = HISILICON[version, block]
            pmus += [uncore_pmu(f"hisi_sccl{sccl}_{block}{suffix}", [own], cpus, (counters, counters),
                                {"event": "config:0-7", **formats},
                                {name: f"config={code:#x}" for name, code in events.items()},
                                {"identifier": f"{0x30 if version == 2 else 0:#010x}"},
                                {"bits": (0xff, largest)})
                     for suffix in suffixes]
    return pmus


X86_FORMATS = {"umask": "config:8-15", "edge": "config:18", "inv": "config:23", "cmask": "config:24-31"}


def amd_core():
    events = {"cpu-cycles": "event=0x76", "instructions": "event=0xc0", "branch-instructions": "event=0xc2",
              "branch-misses": "event=0xc3", "cache-references": "event=0x60,umask=0xff",
              "cache-misses": "event=0x64,umask=0x09", "stalled-cycles-frontend": "event=0xa9"}
    generic = {0: 0x76, 1: 0xc0, 2: 0xff60, 3: 0x964, 4: 0xc2, 5: 0xc3, 7: 0xa9}
    pairs = {f"takes:{umask << 8 | 0x03:x}": 2 for umask in (0x0f, 0x1f, 0xff)}
    return pmu("cpu", "raw", (6, 6), {"event": "config:0-7,32-35", **X86_FORMATS}, events,
               dials={"bits": 0xfff84ffff, **pairs, **core_dials(generic)})


def ibs(cpus):
    """As in Linux 6.1, it follows no task and leaves out no mode."""
    return pmu("ibs_op", "uncore", (1, 1), {"cnt_ctl": "config:19", "l3missonly": "config:16"},
               dials={"ibs": 1, "other": 100_000_000, **{f"owner:{cpu}": cpu for cpu in cpus}})


def intel_core():
    """A Sapphire Rapids, whose loads are sampled only behind another event."""
    events = {"cpu-cycles": "event=0x3c", "instructions": "event=0xc0",
              "mem-loads": "event=0xcd,umask=0x1,ldlat=3", "mem-loads-aux": "event=0x03,umask=0x82"}
    return pmu("cpu", "raw", (8, 8), {"event": "config:0-7", "ldlat": "config1:0-15", **X86_FORMATS}, events,
               {"caps/max_precise": "3"}, {"pebs": 0x8203, **core_dials({0: 0x3c, 1: 0xc0, 3: 0x412e})})


def amd_uncore(sockets, ccxs, zen=4, channels=12):
    """Each socket and CCX is a list of CPUs. As in Linux 6.12, a group of any size opens."""
    cpus = [cpu for own in sockets for cpu in own]
    l3 = {"event": "config:0-7", "umask": "config:8-15", "coreid": "config:42-44", "enallslices": "config:46",
          "enallcores": "config:47", "sliceid": "config:48-50", "threadmask": "config:56-57"}
    df = ({"event": "config:0-7,32-37", "umask": "config:8-15,24-27"} if zen >= 4 else
          {"event": "config:0-7,32-35,59-60", "umask": "config:8-15"})
    umc = {"event": "config:0-7", "rdwrmask": "config:8-9"}
    return [
        # Rates are set by event and unit mask alone.
        uncore_pmu("amd_l3", ccxs, cpus, (6, 0), l3, dials={"bits": 0xffff}),
        uncore_pmu("amd_df", sockets, cpus, (16 if zen >= 4 else 4, 0), df),
        *(uncore_pmu(f"amd_umc_{socket * channels + channel}", [own], cpus, (4, 0), umc)
          for socket, own in enumerate(sockets) for channel in range(channels) if zen >= 4),
    ]


TSC_PER_S, APERF_PER_S, MPERF_PER_S = 2_400_000_000, 1_500_000_000, 1_200_000_000


def msr():
    """Every CPU is half busy, at 3 GHz."""
    events = {"tsc": (0, TSC_PER_S), "aperf": (1, APERF_PER_S), "mperf": (2, MPERF_PER_S),
              "irperf": (6, INSTRUCTIONS_PER_S)}
    return pmu("msr", "free", (0, 0), {"event": "config:0-63"},
               {name: f"event={code:#04x}" for name, (code, _) in events.items()},
               dials={f"{code}:0": rate for code, rate in events.values()})


# By socket. Each source differs, so that a test can tell which one was read.
POWER_PMU_WATTS, POWER_PMU_DRAM_WATTS = (210, 160), (31, 21)
POWERCAP_WATTS, POWERCAP_DRAM_WATTS = (200, 150), (30, 20)
HSMP_WATTS = (220, 170)
LIMIT_WATTS = 360
SERVER_WATTS = 520
CELSIUS = (61, 55)
POWERCAP_WRAPS_AFTER_S = 3


def power_pmu(sockets):
    codes = {"energy-pkg": (2, POWER_PMU_WATTS), "energy-ram": (3, POWER_PMU_DRAM_WATTS)}
    events, rates = {}, {}
    for name, (code, watts) in codes.items():
        events |= {name: f"event={code:#04x}", f"{name}.scale": "2.3283064365386962890625e-10",
                   f"{name}.unit": "Joules"}
        rates |= {f"{code}:0:{own[0]}": watts[socket] << 32 for socket, own in enumerate(sockets)}
    cpus = [cpu for own in sockets for cpu in own]
    return uncore_pmu("power", sockets, cpus, (64, 0), {"event": "config:0-7"}, events, dials=rates)


def powercap_zones():
    def zone(name, parent, watts):
        return Device("powercap", name, parent, dials={
            "energy": (0, watts * 10**6), "range": POWERCAP_WRAPS_AFTER_S * watts * 10**6,
            "limit": LIMIT_WATTS * 10**6})

    return [device for socket in (0, 1) for device in (
        zone(f"rapl/package-{socket}", "", POWERCAP_WATTS[socket]),
        zone(f"rapl/package-{socket}/dram", f"rapl/package-{socket}", POWERCAP_DRAM_WATTS[socket]))]


def hwmon(name, chip, **files):
    """A file with a number shows a dial, which tests may turn."""
    dials = {file: value for file, value in files.items() if isinstance(value, int)}
    return Device("hwmon", name, chip, files | dict.fromkeys(dials), dials)


def k10temp(socket):
    """Its device is named as the socket's data fabric is on PCI. The dies are 2 and 4 degrees below Tctl."""
    return hwmon(f"0000:00:{0x18 + socket:x}.3", "k10temp",
                 temp1_label="Tctl", temp1_input=CELSIUS[socket] * 1000,
                 temp3_label="Tccd1", temp3_input=(CELSIUS[socket] - 2) * 1000,
                 temp4_label="Tccd2", temp4_input=(CELSIUS[socket] - 4) * 1000)


def power_meter():
    return hwmon("ACPI000D:00", "power_meter", power1_average=SERVER_WATTS * 10**6)


def thermal_zones():
    return [Device("thermal", f"zone{socket}", "acpitz", dials={"temp": CELSIUS[socket] * 1000})
            for socket in (0, 1)]


LEAST_MHZ, MOST_MHZ = 1000, 3700


def cpufreq_mhz(cpu):
    return 2600 - 100 * cpu


def cpufreq(driver, cpus):
    return Device("cpufreq", "cpufreq", driver, dials={
        "least": LEAST_MHZ * 1000, "most": MOST_MHZ * 1000,
        **{str(cpu): cpufreq_mhz(cpu) * 1000 for cpu in cpus}})


# Of a Genoa, by message: the words of each socket's reply.
HSMP_REPLIES = {
    0x02: [(0x477200,)] * 2,  # firmware 71.114.0
    0x03: [(5,)] * 2,  # protocol
    0x04: [(watts * 1000,) for watts in HSMP_WATTS],
    0x06: [(LIMIT_WATTS * 1000,)] * 2,
    0x07: [(400_000,)] * 2,  # the highest limit
    0x0b: [(0,)] * 2,  # PROCHOT
    0x0f: [(1800, 2400)] * 2,  # fabric and memory MHz
    0x10: [(3700,), (3500,)],  # the cores' limit in MHz
    0x11: [(75,), (25,)],  # percent in C0
    0x14: [(460 << 20 | 115 << 8 | 25,), (460 << 20 | 46 << 8 | 10,)],  # DDR: most GB/s, used GB/s, percent
    0x19: [(3700 << 16 | 0x10,), (3500 << 16 | 0x08,)],  # limited by the part's maximum, and by power
    0x1b: [(180_000,), (130_000,)],  # all rails, in mW
    0x1c: [(3700 << 16 | 400,)] * 2,  # most and least MHz
}


def hsmp():
    dials = {"sockets": 2}
    for message, replies in HSMP_REPLIES.items():
        dials[str(message)] = (0, len(replies[0]))
        dials |= {f"{message}:{socket}": words for socket, words in enumerate(replies)}
    return Device("hsmp", "hsmp", dials=dials)
