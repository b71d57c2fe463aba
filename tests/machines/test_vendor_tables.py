"""The vendors' tables as configs.

Each event gets a made-up count under its raw code, which is put together here from the manuals' layouts.
Python then evaluates the vendor's own formula, and Sonde must give the same in base units.
"""

import json
import math
import re
import zlib

import pytest

import servers
from guest import devices

SECONDS, TSC_HZ, PACKAGES, CORES = 2, 2.5e9, 1, 24
CONSTANTS = {"#smt_on": 1, "#system_tsc_freq": TSC_HZ, "#num_packages": PACKAGES, "#num_cores": CORES,
             "#num_cpus_online": 2 * CORES}
FUNCTIONS = {"d_ratio": lambda a, b: a / b if b else 0, "min": min, "max": max}
LINUX = ["amdzen2", "amdzen3", "amdzen4", "amdzen5", "hisilicon/hip08", "hisilicon/hip09"]
INTEL = ["skylakex", "icelakex", "sapphirerapids", "graniterapids"]
ARM = ["n1", "n2", "n2-r0p3", "n3", "v1", "v2", "v3"]
AMD_FIELDS = {"RdWrMask": 8, "EnAllSlices": 46, "EnAllCores": 47, "SliceId": 48, "ThreadMask": 56}
SLOT_FIELDS = ["RETIRING", "BAD_SPECULATION", "FRONTEND_BOUND", "BACKEND_BOUND", "HEAVY_OPERATIONS",
               "BRANCH_MISPREDICTS", "FETCH_LATENCY", "MEMORY_BOUND"]


class Counts(dict):
    def __missing__(self, event):
        return self.setdefault(event, 10**8 + zlib.crc32(event.encode()))

    def write(self, path):
        rows = [f"{count};;{event}" for event, count in self.items()]
        path.write_text("\n".join([*rows, f"{SECONDS * 10**9};ns;duration_time\n"]))


def load(path):
    return json.loads(path.read_text())


def number(row, column):
    text = row.get(column, "0").split(",")[0]
    return int(text, 16 if text.lower().startswith("0x") else 10)


def evaluate(formula, names):
    try:
        return eval(formula, {**FUNCTIONS, **names})
    except ZeroDivisionError:
        return None


def report_of(sonde, table, counts, *options):
    counts.write(sonde.folder / "counts.csv")
    (sonde.folder / "machine.json").write_text(json.dumps(
        {"metrics": {"helper": {name: str(value) for name, value in CONSTANTS.items()}}}))
    return sonde.report("counts.csv", "--config", f"{table},./machine.json", *options)


def assert_values(report, expected):
    found = {row["metric"]: row["value"] for row in report.rows("totals") if row["set"] != "os"}
    wrong = {name: (found.get(name), value) for name, value in expected.items()
             if found.get(name) != pytest.approx(value, rel=1e-7)}
    assert expected and not wrong, (wrong, report.notes)


def linux_code(row, is_arm, cmask):
    unit, event, umask = row.get("Unit"), number(row, "EventCode"), number(row, "UMask")
    if "ConfigCode" in row:
        return f"{unit.replace(',', '1_')}0/config={number(row, 'ConfigCode'):#x}/"
    config = event & 0xff | event >> 8 << 32 | (umask & 0xff) << 8 | (umask >> 8 | cmask) << 24
    config |= sum(number(row, column) << shift for column, shift in AMD_FIELDS.items())
    return f"amd_{unit[:-3].lower()}/config={config:#x}/" if unit else f"r{event if is_arm else config:x}"


@pytest.mark.parametrize("cpu", LINUX)
def test_perfs_tables_give_their_formulas_values(sonde, corpus, cpu):
    folder, is_arm = corpus / "events/linux" / cpu, "hisilicon" in cpu
    files = [*((corpus / "events/linux").glob("*.json") if is_arm else ()), *folder.rglob("*.json")]
    events = {row["EventName"].lower(): row for file in files for row in load(file) if "EventName" in row}
    metrics = {row["MetricName"]: row for file in folder.rglob("*.json") for row in load(file)
               if "MetricName" in row}
    counts = Counts()

    def value_of(match):
        name = match[0]
        if name in FUNCTIONS or name == "duration_time":
            return name
        if name in metrics:
            return f"({expand(metrics[name]['MetricExpr'])})"
        name, _, cmask = name.lower().removeprefix("cpu@").rstrip("@").partition(r"\,cmask\=")
        if "@" in name:
            return str(counts[f"r{int(name.split('=')[1], 16):x}"])
        row = events.get("ex_ret_instr" if name == "instructions" else name)
        # What no table has is an alias in sysfs.
        return str(counts[linux_code(row, is_arm, int(cmask or "0", 0)) if row else name])

    def expand(formula):
        return re.sub(r"\w+@[^@]*@|\b[A-Za-z][\w.]*", value_of, formula)

    expected = {}
    for name, row in metrics.items():
        scale, unit = re.fullmatch(r"([\d.]+(?:e-?\d+)?)(.*)", row.get("ScaleUnit", "1")).groups()
        factor = 0.01 if unit.startswith("%") else {"MB/s": 1e6, "MiB": 2**20, "ns": 1e-9}.get(unit, 1)
        value = evaluate(expand(row["MetricExpr"]), {"duration_time": SECONDS})
        expected[name] = value * float(scale) * factor
    assert_values(report_of(sonde, folder, counts), expected)


def intel_code(events, text):
    """Raises KeyError for what Sonde leaves out."""
    name, *modifiers = text.split(":")
    if name.startswith("PERF_METRICS."):
        return f"r{(0x80 + SLOT_FIELDS.index(name.split('.')[1])) << 8:x}"
    if name == "TSC":
        return "msr/tsc/"
    row = events[name]
    field = {"c": number(row, "CounterMask"), "e": number(row, "EdgeDetect"), "u": number(row, "UMask"),
             "ocr_msr_val=": number(row, "MSRValue"), "filter1=": number(row, "FILTER_VALUE")}
    mode = ""
    for modifier in modifiers:
        if match := re.fullmatch(r"([ceu]|\w+=)(\d\w*)", modifier):
            field[match[1]] = int(match[2], 0)
        else:
            mode += {"SUP": "k", "USER": "u", "perf_metrics": "", "one_unit": ""}[modifier]
    if number(row, "PortMask") or number(row, "FCMask"):
        terms = {"event": "EventCode", "umask": "UMask", "ch_mask": "PortMask", "fc_mask": "FCMask"}
        return f"uncore_iio_0/{','.join(f'{term}={number(row, key):#x}' for term, key in terms.items())}/"
    config = number(row, "EventCode") | field["u"] << 8
    config = {0x100: 0xc0, 0x200: 0x3c}.get(config, config) if "Unit" not in row else config
    config |= (field["c"] << 24 | field["e"] << 18 | number(row, "Invert") << 23 |
               number(row, "AnyThread") << 21 | number(row, "UMaskExt") << 32)
    pmu = f"uncore_{row['Unit'].split()[0].lower()}_0" if "Unit" in row else "cpu"
    config1 = field["ocr_msr_val="] | field["filter1="] << 32
    return f"{pmu}/config={config:#x},config1={config1:#x}/{mode}"


@pytest.mark.parametrize("cpu", INTEL)
def test_intels_tables_give_their_formulas_values(sonde, corpus, cpu):
    folder = corpus / "events/intel"
    events = {row["EventName"]: row for part in ("core", "uncore")
              for row in load(folder / f"{cpu}_{part}.json")["Events"] if row.get("CounterType") != "FREERUN"}
    counts, expected, dropped = Counts(), {}, []
    for metric in load(folder / f"{cpu}_metrics.json")["Metrics"]:
        constants = {
            "HYPERTHREADING_ON": 1, "THREADS_PER_CORE": 2, "DURATIONTIMEINMILLISECONDS": 1000 * SECONDS,
            "SYSTEM_TSC_FREQ": TSC_HZ * (SECONDS if metric["Category"] == "TMA" else 1), "20": 20,
            "SOCKET_COUNT": PACKAGES, "CHAS_PER_SOCKET": 1, "CORES_PER_SOCKET": CORES,
            "system.sockets[0].cpus.count * system.socket_count": 2 * CORES}
        names = {item["Alias"]: constants[item["Name"]] for item in metric["Constants"]}
        names["DURATIONTIMEINSECONDS"] = SECONDS
        try:
            names |= {item["Alias"]: counts[intel_code(events, item["Name"])] for item in metric["Events"]}
            value = evaluate(metric["Formula"].replace("> =", ">="), names)
        except (KeyError, TypeError):
            value = math.nan
        # This one has more terms than a formula may.
        if value is math.nan or metric["MetricName"] == "Bottleneck_Other_Bottlenecks":
            dropped.append(metric["MetricName"])
            continue
        factor = {"percent": 0.01, "MB/sec": 1e6, "ns": 1e-9, "GHz": 1e9}.get(metric["UnitOfMeasure"], 1)
        expected[metric["MetricName"]] = value and value * factor
    report = report_of(sonde, folder / f"{cpu}_metrics.json", counts)
    assert_values(report, expected)
    note, = (note for note in report.notes if "Left out" in note)
    assert sorted(re.findall(r"(?<=[:,] )\w+(?=[,.])", note)) == sorted(dropped)


@pytest.mark.parametrize("core", ARM)
def test_arms_tables_give_their_formulas_values(sonde, corpus, core):
    path = corpus / f"events/arm/neoverse-{core}.json"
    table, counts = load(path), Counts()
    names = {name: counts[f"r{int(event['code'], 16):x}"] for name, event in table["events"].items()}
    expected = {name: evaluate(metric["formula"], names) / (100 if "percent" in metric["units"] else 1)
                for name, metric in table["metrics"].items()}
    assert all(map(math.isfinite, expected.values()))
    assert_values(report_of(sonde, path, counts), expected)


def planned(sonde, *options):
    done = sonde.run("counters", "--dry-run", "--format", "json", "-a", *options)
    return json.loads(done.stdout)["tables"]["events"]["rows"]


def test_a_table_is_planned_for_a_cpu_that_sonde_does_not_know(sonde, corpus, folder):
    sizes = {"PU": 1, "Core": 1, "L3Cache": 2, "NUMANode": 4, "Package": 4}
    parts = {kind: [(at // size, list(range(at, at + size))) for at in range(0, 8, size)]
             for kind, size in sizes.items()}
    machine = servers.Server(folder / "server", parts)
    machine.write(servers.sysfs_of(parts))
    machine.identify_as("AuthenticAMD", 0x1f, 0)
    sockets = machine.domains("Package")
    machine.add_pmus(devices.amd_core(), *devices.amd_uncore(sockets, machine.domains("L3Cache")))
    rows = planned(sonde, "--machine", machine.root, "--config", corpus / "events/linux/amdzen5")
    found = {(row["pmu"], int(row["config"], 16)): row["cpus"] for row in rows}
    assert found["cpu", 0x1080001a0] == machine.cpus  # de_no_dispatch_per_slot.no_ops_from_frontend, cmask=8
    assert found["amd_df", 0x0f00fe1f] == [own[0] for own in sockets]
    assert found["amd_umc_23", 0x10a] == [sockets[1][0]]
    assert found["amd_l3", 0x0303c00000003fac] == [0, 2, 4, 6]


@pytest.mark.parametrize("cpu", INTEL[1:])
def test_intels_slots_lead_their_parts(sonde, corpus, cpu):
    table = corpus / f"events/intel/{cpu}_metrics.json"
    rows = planned(sonde, "--cpu-model", cpu, "--config", f"{table},tmal1")
    leaders = {row["group"]: row["config"] for row in reversed(rows)}
    assert {leaders[row["group"]] for row in rows if row["config"] == "0x8200"} == {"0x400"}


def write_rows(folder, **files):
    (folder / "table").mkdir()
    for name, rows in files.items():
        (folder / f"table/{name}.json").write_text(json.dumps(rows), encoding="utf-8-sig")


def test_one_metric_that_cannot_be_expressed_costs_no_other(sonde, folder):
    formulas = {"good": "a / b", "twice": "2 * good", "broken": "a / / b", "heir": "broken + 1",
                "loop": "loop2", "loop2": "loop", "odd": "a * #unheard_of", "late": "cpu@a@R",
                "other": "strcmp_cpuid_str(0x41)"}
    write_rows(folder,
               events=[{"EventName": "A", "EventCode": "0x11"}, {"EventName": "B", "EventCode": "0x8"}],
               metrics=[{"MetricName": name, "MetricExpr": formula, "ScaleUnit": "1e3per_1k"}
                        for name, formula in formulas.items()])
    for table in ("./table", "table/metrics.json"):
        report = report_of(sonde, table, Counts(r11=6, r8=3))
        assert {row["metric"]: row["value"] for row in report.rows("totals")} == {"good": 2000, "twice": 4000}
        note, = (note for note in report.notes if "Left out" in note)
        reasons = ["syntax error", "cycle", "#unheard_of", ":R"]
        assert all(word in note for word in [*list(formulas)[2:], *reasons])


def test_what_is_no_table_is_refused_with_its_place(sonde, folder):
    write_rows(folder)
    assert "has no events or metrics" in sonde.run("counters", "--config", "./table", "true", status=2).stderr
    (folder / "table/core.json").write_text('[{"EventName": "A",\n "EventCode" "1"}]')
    assert "core.json:2:" in sonde.run("counters", "--config", "./table", "true", status=2).stderr
