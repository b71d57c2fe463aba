"""Zen 2 to Zen 5, against Linux's tables and against counts that perf and LIKWID took on real machines."""

import random
import re
from decimal import Decimal

import pytest

import vendor_tables as tables
from harness import Report

ZENS = ["zen2", "zen3", "zen4", "zen5"]
KINDS = {None: "core", "L3PMC": "l3", "DFPMC": "df", "UMCPMC": "umc"}
L3_FIELDS = ("EnAllCores", "EnAllSlices", "SliceId", "ThreadMask")
SECONDS = 2


def key_of(kind, terms):
    return kind, frozenset(terms.items())


def linux_codes(corpus, model):
    return {name: key_of(KINDS[entry.get("Unit")], tables.terms_of_entry(entry) |
                         {field.lower(): int(entry[field], 0) for field in L3_FIELDS if field in entry})
            for name, entry in tables.linux_events(corpus, f"amd{model}").items()}


def own_codes(model):
    """By every name that an event has."""
    return {name.strip(): key_of(*tables.terms_of_code(event["code"]))
            for first, event in tables.own_config(model)["events"].items() if not first.startswith("hsmp_")
            for name in [first, *filter(None, event.get("also", "").split(","))]}


def codes_beyond_the_table(corpus, model):
    """What Sonde counts and that generation's table does not list, each from its own source."""
    other = linux_codes(corpus, "zen4" if model != "zen4" else "zen5")
    if model in ("zen2", "zen3"):
        return {code for code in other.values() if code[0] == "umc"}  # which models.yaml says that they lack
    # The fabric's masks are the same in both, and each table lists only some of them.
    codes = {code for name, code in other.items() if re.search(r"_beats_(dram_|cs)\d", name)}
    width = {"zen4": 6, "zen5": 8}[model]
    codes.add(key_of("core", {"event": 0x1a0, "umask": 1, "cmask": width}))
    if model == "zen5":
        table = linux_codes(corpus, model)
        for kind in ("scalar_single", "packed_single", "scalar_double", "packed_double"):
            terms = dict(table[f"fp_ret_sse_avx_ops.{kind}_flops"][1])
            codes.add(key_of("core", terms | {"umask": terms["umask"] | 0x0f}))  # as LIKWID has them
    return codes


@pytest.mark.parametrize("model", ZENS)
def test_events_have_linuxs_codes(corpus, model):
    ours, theirs = own_codes(model), linux_codes(corpus, model)
    shared = ours.keys() & theirs.keys()
    assert {name: ours[name] for name in shared} == {name: theirs[name] for name in shared}
    unnamed = set(ours.values()) - {ours[name] for name in shared} - codes_beyond_the_table(corpus, model)
    assert not {name for name, code in ours.items() if code in unnamed}


def metrics_of(sonde, model, counts, seconds):
    file = tables.write_counts(sonde.folder / "counts.csv", counts | {"duration_time": round(seconds * 1e9)})
    return {row["metric"]: row["value"] for row in sonde.report(file, "--cpu-model", model).rows("metrics")}


LINKS_OUT = "cross_socket_outbound_data_bandwidth_for_local_socket"
NEED_CLOCKS = {"utilization", "effective_frequency"}
# Totals in the older tables, which are rates here as they are in Zen 5's.
RATE_OF_TOTAL = {
    "nps1_die_to_dram": ("dram_bandwidth", 64),
    "all_remote_links_outbound": (LINKS_OUT, 32),
    "local_socket_outbound_data_from_all_links": (LINKS_OUT, 64),
    **{f"dram_{way}_data_for_{side}_processor": (f"dram_{way}_bandwidth_for_{side}_socket", 64)
       for way in ("read", "write") for side in ("local", "remote")},
    **{f"{side}_socket_upstream_dma_{way}_data": (f"upstream_dma_{way}_bandwidth_for_{side}_socket", 64)
       for way in ("read", "write") for side in ("local", "remote")},
}


def in_base_units(entry):
    factor, unit = re.fullmatch(r"([\d.e-]+\d|\d)(.*)", entry.get("ScaleUnit", "1")).groups()
    return float(factor) * (0.01 if unit.startswith("%") else 1e6 if unit == "MB/s" else 1)


@pytest.mark.parametrize("model, least", [("zen2", 9), ("zen3", 10), ("zen4", 60), ("zen5", 66)])
def test_metrics_agree_with_linuxs_formulas(sonde, corpus, model, least):
    theirs, ours = linux_codes(corpus, model), own_codes(model)
    seeded = random.Random(model)
    by_code = {code: seeded.randrange(10**8, 10**9) for code in [*theirs.values(), *ours.values()]}
    values = {name: by_code[code] for name, code in (ours | theirs).items()} | {"duration_time": SECONDS}
    # Under perf's names, where it has one.
    names = {code: name for name, code in ours.items()}
    names |= {ours[name]: name for name in ours.keys() & theirs.keys()}
    got = metrics_of(sonde, model, {name: by_code[code] for code, name in names.items()}, SECONDS)
    assert {name for name, value in got.items() if value is None and name in defined(model)} <= NEED_CLOCKS

    formulas = {name: re.sub(r"cpu@.*?@", "cycles_with_no_fetch", formula)
                for name, formula in tables.linux_metrics(corpus, f"amd{model}").items()}
    expected = {}
    for entry in tables.linux_entries(corpus, f"amd{model}"):
        name = entry.get("MetricName")
        if not name:
            continue
        value = tables.evaluate(formulas[name], values, formulas)
        if name in got:
            expected[name] = value * in_base_units(entry)
        elif f"{name}_pti" in got:
            expected[f"{name}_pti"] = 1000 * value / values["ex_ret_instr"]
        elif name in RATE_OF_TOTAL:
            rate, beat_bytes = RATE_OF_TOTAL[name]
            assert in_base_units(entry) == pytest.approx(beat_bytes / 2**20, rel=0.02)
            expected[rate] = beat_bytes * value / SECONDS
    assert len(expected) >= least
    assert {name: got[name] for name in expected} == pytest.approx(expected, rel=1e-7)


def defined(model):
    metrics = tables.own_config(model)["metrics"]
    return {name for block in ("core", "l3", "df", "umc") for name in metrics[block]}


def rounds_to(value, printed):
    return f"{value:.{-Decimal(printed).as_tuple().exponent}f}" == printed


def test_recorded_counts_give_what_perf_printed(sonde, corpus):
    rows = {row["id"]: row for row in tables.recorded(corpus, "metric-vectors.tsv")
            if row["id"].startswith(("zen", "umc"))}
    assert len(rows) >= 12
    for name, row in rows.items():
        counts = {event: int(count) for event, count in (pair.split("=") for pair in row["inputs"].split())}
        counts = {re.sub(r"(.*),cmask(\d)", r"cpu/\1,cmask=0x\2/", event): count
                  for event, count in counts.items()}
        seconds = counts.pop("duration_ns", 10**9) / 1e9
        got = metrics_of(sonde, row["cpu"][:4].lower(), counts, seconds)
        for metric, printed, unit in re.findall(r"(\w+)=([\d.]+)(%|MB/s)", row["printed"]):
            value = 100 * got[metric] if unit == "%" else got[f"umc_mem_{metric}_bandwidth"] / 1e6
            if name.endswith("approx"):
                assert value == pytest.approx(float(printed), abs=0.15), (name, metric)
            else:
                assert rounds_to(value, printed), (name, metric, value)


def likwid_threads(path):
    """For each thread, what its tables print, by the name of the row."""
    rows = [[cell.strip() for cell in re.split("[|│]", line)[1:-1]] for line in path.read_text().splitlines()]
    numbers = {row[0]: [cell for cell in row[1:] if re.fullmatch(r"[\d.e-]+", cell)] for row in rows if row}
    numbers = {name: cells for name, cells in numbers.items() if cells}
    return [dict(zip(numbers, cells)) for cells in zip(*numbers.values())]


def ends_of(printed):
    """The least and the most that may have been printed so."""
    number = Decimal(printed)
    half = 0 if printed.isdigit() else Decimal(5).scaleb(number.as_tuple().exponent - 1)
    return float(number - half), float(number + half)


@pytest.mark.parametrize("name", ["zen3-flops-dp", "zen3-flops-dp-2", "zen-flops-dp-threads"])
def test_recorded_counts_give_what_likwid_printed(sonde, corpus, name):
    """LIKWID rounds its inputs too, so each figure is taken at both ends of what they may have been."""
    threads = likwid_threads(corpus / f"counts/likwid/{name}.txt")
    assert threads
    for thread in threads:
        runtimes = [ends_of(text) for row, text in thread.items() if "RDTSC" in row]
        seconds = max(low for low, _ in runtimes), min(high for _, high in runtimes)
        cycles, instructions, flops, aperf, mperf = (ends_of(thread[row]) for row in (
            "CPU_CLOCKS_UNHALTED", "RETIRED_INSTRUCTIONS", "RETIRED_SSE_AVX_FLOPS_ALL", "ACTUAL_CPU_CLOCK",
            "MAX_CPU_CLOCK"))
        # The TSC's rate is printed as 2.45 GHz, and is APERF over the time unhalted.
        unhalted = ends_of(thread["Runtime unhalted [s]"])
        tsc_hz = max(2.445e9, aperf[0] / unhalted[1]), min(2.455e9, aperf[1] / unhalted[0])
        # perf gives times in whole nanoseconds, which is too coarse for 15 microseconds.
        low, high = (metrics_of(sonde, "zen3", {event: round(1000 * count) for event, count in {
            "cycles": cycles[end], "instructions": instructions[1 - end],
            "fp_ret_sse_avx_ops.all": flops[end], "msr/aperf/": aperf[end], "msr/mperf/": mperf[1 - end],
            "msr/tsc/": tsc_hz[end] / 1000,  # write_counts() says that each was counted for a second
        }.items()}, 1000 * seconds[1 - end]) for end in (0, 1))
        for row, metric, unit in (("CPI", "cpi", 1), ("DP [MFLOP/s]", "flops", 1e6),
                                  ("Clock [MHz]", "effective_frequency", 1e6)):
            least, most = ends_of(thread[row])
            assert low[metric] / unit <= most and least <= high[metric] / unit, row


# From the table of supported parts in AMD's uProf User Guide, with Linux's generations.
PARTS = [
    (0x17, [0x30, 0x3f], "Zen 2", "core l3 df"),
    (0x17, [0x60, 0x6f], "Zen 2", "core"),
    (0x19, [0x00, 0x0f], "Zen 3", "core l3 df"),
    (0x19, [0x20, 0x2f], "Zen 3", "core"),
    (0x19, [0x10, 0x1f, 0xa0, 0xaf], "Zen 4", "core l3 df umc"),
    (0x19, [0x60, 0x7f], "Zen 4", "core l3"),
    (0x19, [0x90, 0x9f], "Zen 4", "core l3 df"),
    (0x1a, [0x00, 0x2f, 0x40, 0x4f, 0x70], "Zen 5", "core l3 df umc"),
    (0x1a, [0x60, 0x63], "Zen 5", "core l3"),
]
FOLDERS = {"core": "cpu", "l3": "amd_l3", "df": "amd_df", "umc": "amd_umc_0"}


@pytest.mark.parametrize("family, models, title, blocks", PARTS)
def test_each_part_counts_on_the_blocks_that_it_has(sonde, family, models, title, blocks):
    """Its machine shows every PMU, as Linux does even where their events are unknown."""
    config = title.lower().replace(" ", "")
    pmus = tables.own_config(config)["pmus"]
    files = {"sys/devices/system/cpu/online": "0", "proc/sys/kernel/perf_event_paranoid": "-1"}
    for number, (block, name) in enumerate(FOLDERS.items()):
        own = {f"format/{term}": bits for term, bits in pmus[block]["format"].items()}
        own |= {"type": 4} if block == "core" else {"type": 10 + number, "cpumask": 0}
        files |= {f"sys/bus/event_source/devices/{name}/{path}": text for path, text in own.items()}
    for model in models:
        files["proc/cpuinfo"] = f"vendor_id\t: AuthenticAMD\ncpu family\t: {family}\nmodel\t\t: {model}"
        for path, text in files.items():
            (sonde.folder / "machine" / path).parent.mkdir(parents=True, exist_ok=True)
            (sonde.folder / "machine" / path).write_text(f"{text}\n")
        plan = Report(sonde.run("counters", "--config", "core,l3,df,umc", "-a", "--dry-run",
                                "--machine", "machine", "--format", "json").stdout)
        used = {row["pmu"] for row in plan.rows("events")} - {"software"}
        assert used == {FOLDERS[name] for name in blocks.split()}
        # The event that counts all floating-point operations.
        flops = {"Zen 4": 0x1f03, "Zen 5": 0x0f03}.get(title, 0xff03)
        configs = {int(row["config"], 16) for row in plan.rows("events", pmu="cpu")}
        assert configs & {0x1f03, 0x0f03, 0xff03} == {flops}
        assert (0x20000078f in configs) == (title != "Zen 2")  # the op cache's accesses
