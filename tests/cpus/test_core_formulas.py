"""The pipeline trees and core metrics, through `sonde report`, against what vendors publish and print."""

import random
from collections import defaultdict

import pytest

import vendor_tables as tables
from test_core_events import NEOVERSE, XEON

LEVEL_1 = {"retiring": "Retiring", "bad_speculation": "Bad Speculation", "frontend_bound": "Frontend Bound",
           "backend_bound": "Backend Bound"}


def report(sonde, model, counts, *options, task="top-down"):
    file = tables.write_counts(sonde.folder / "counts.csv", counts)
    return sonde.report(file, "--task", task, "--cpu-model", model, *options)


def shares(found):
    return {row["node"]: row["share"] for row in found.rows("tree")}


def raw_name(config, name):
    """An event as `perf stat -e rNNN` names it."""
    _, terms = tables.terms_of_code(config["events"][name]["code"])
    event = terms.pop("event", 0)
    if "umask" not in config["pmus"]["core"]["format"]:
        return f"r{event:04x}"
    shifts = {"umask": 8, "edge": 18, "any": 21, "inv": 23, "cmask": 24}
    return f"r{event & 0xff | event >> 8 << 32 | sum(terms[term] << shifts[term] for term in terms):x}"


def some_counts(config, seed):
    """A count for each core event, in no order that a formula could rely on."""
    chance = random.Random(seed)
    return {name: chance.randrange(10**8, 10**9) for name, event in config["events"].items()
            if event["code"].startswith("core/")}


def core_metrics(sonde, model, counts):
    found = report(sonde, model, counts, "--config", "core", task="counters")
    return {row["metric"]: row["value"] for row in found.rows("metrics")}


@pytest.mark.parametrize("run", ["python-L0", "python-L2", "cpu0-L1"])
@pytest.mark.parametrize("naming", ["raw", "named"])
def test_devkits_printed_values(sonde, corpus, run, naming):
    rows = [row for row in tables.recorded(corpus, "hip09-devkit-26.0.tsv") if row["run"] == run]
    counts = {row["name"]: row["value"] for row in rows if row["kind"] == "count"}
    printed = {row["name"]: row["value"] for row in rows if row["kind"] == "printed_pct"}
    if naming == "named":
        config = tables.own_config("kunpeng920b")
        names = {raw_name(config, name): name for name in some_counts(config, 0)}
        counts = {names[code].upper(): count for code, count in counts.items()}

    found = shares(report(sonde, "kunpeng920b", counts))
    assert len(found) == 58
    assert {node: f"{100 * share:.2f}" for node, share in found.items() if share is not None} == printed
    if naming == "raw":
        assert shares(report(sonde, "kunpeng920b", counts, "-L", run[-1])).keys() == printed.keys()


@pytest.mark.parametrize("names", [{}, {"cpu_cycles": "r11", "stall_slot_frontend": "r3e",
                                        "stall_slot_backend": "armv8_pmuv3_0/event=0x3d/"}])
def test_perfs_printed_values_on_neoverse_n2(sonde, corpus, names):
    for row in tables.recorded(corpus, "neoverse-n2-perf-stat.tsv"):
        counts = {"cpu_cycles": row["cpu_cycles"], row["event"]: row["count"]}
        found = report(sonde, "neoverse-n2", {names.get(name, name): counts[name] for name in counts})
        measured, = [node for node in found.rows("tree") if node["share"] is not None]
        assert measured["node"] == LEVEL_1[row["metric"]]
        assert f"{100 * measured['share']:.1f}" == row["printed_pct"]
        assert measured["approximate"], "perf left out the mispredicts, and so must we"


PERF_NODES = LEVEL_1 | {
    "backend_bound_memory": "Memory Bound", "backend_bound_cpu": "Core Bound",
    "retiring_fastpath": "Fast Path", "retiring_microcode": "Microcode",
    "frontend_bound_bandwidth": "Fetch Bandwidth Bound", "frontend_bound_latency": "Fetch Latency Bound"}
PERF_CODES = {
    "de_src_op_disp.all": "r7aa", "ex_ret_ops": "rc1", "ls_not_halted_cyc": "r76",
    "ex_ret_ucode_ops": "r1000000c2", "de_no_dispatch_per_slot.no_ops_from_frontend": "r1000001a0",
    "cpu/de_no_dispatch_per_slot.no_ops_from_frontend,cmask=0x6/": "r1060001a0",
    "de_no_dispatch_per_slot.backend_stalls": "r100001ea0", "ex_no_retire.load_not_complete": "ra2d6",
    "ex_no_retire.not_complete": "r2d6", "slots": "r400", "topdown-retiring": "r8000",
    "topdown-bad-spec": "r8100", "topdown-fe-bound": "r8200", "topdown-be-bound": "r8300",
    "INT_MISC.UOP_DROPPING": "r10ad"}


@pytest.mark.parametrize("names", [{}, PERF_CODES])
def test_perfs_printed_values_on_zen_and_xeon(sonde, corpus, names):
    models = {"zen4": "zen4", "zen5": "zen5", "intel": "sapphirerapids"}
    rows = [row for row in tables.recorded(corpus, "metric-vectors.tsv") if row["id"].split("-")[0] in models]
    assert len(rows) == 12
    for row in rows:
        counts = {}
        for name, count in (word.split("=") for word in row["inputs"].split()):
            name = f"cpu/{name.replace('cmask6', 'cmask=0x6')}/" if "," in name else name
            counts[names[name] if names else name] = count
        found = shares(report(sonde, models[row["id"].split("-")[0]], counts))
        for metric, printed in (word.split("=") for word in row["printed"].split()):
            expected = pytest.approx(float(printed[:-1]), abs=0.15 if row["id"].endswith("approx") else 0.05)
            assert 100 * found[PERF_NODES[metric]] == expected, row["id"]


ARM_NAMES = {
    "frontend_stall_share": "frontend_stalled_cycles", "backend_stall_share": "backend_stalled_cycles",
    "branch_miss_share": "branch_misprediction_ratio", "l1i_mpki": "l1i_cache_mpki",
    "l1d_mpki": "l1d_cache_mpki", "l2_mpki": "l2_cache_mpki", "llc_mpki": "ll_cache_read_mpki",
    "load_share": "load_percentage", "store_share": "store_percentage",
    "integer_share": "integer_dp_percentage", "simd_share": "simd_percentage",
    "scalar_fp_share": "scalar_fp_percentage", "crypto_share": "crypto_percentage",
    "sve_share": "sve_all_percentage", "flops_per_cycle": "fp_ops_per_cycle"}


@pytest.mark.parametrize("model", NEOVERSE)
def test_arms_formulas(sonde, corpus, model):
    config, formulas = tables.own_config(model), tables.arm_metrics(corpus, model)
    counts = some_counts(config, model)

    def theirs(name):
        return tables.evaluate(formulas[name], counts) / (100 if "100" in formulas[name].split() else 1)

    found = shares(report(sonde, model, counts))
    nodes = {name: keys for name, keys in config["metrics"]["top-down"].items() if "node" in keys}
    assert len(found) == len(nodes) == {"n1": 0, "n3": 20, "v3": 20}.get(model[-2:], 4)
    for name, keys in nodes.items():
        assert found[keys["node"]] / found.get(keys.get("parent"), 1) == pytest.approx(theirs(name)), name

    ours = core_metrics(sonde, model, counts)
    published = {name: ARM_NAMES.get(name, name) for name in ours if ARM_NAMES.get(name, name) in formulas}
    assert len(published) >= 17
    for name, their_name in published.items():
        assert ours[name] == pytest.approx(theirs(their_name)), name


def test_linuxs_formulas_for_kunpeng_920(sonde, corpus):
    config = tables.own_config("kunpeng920")
    counts = some_counts(config, 920)
    # Wholes must be larger than their parts, since ours are held at 0 and Linux's are not.
    factors = {
        "cpu_cycles": 10000, "fetch_bubble": 50, "exe_stall_cycle": 5000, "mem_stall_anyload": 100,
        "mem_stall_l1miss": 10, "br_mis_pred": 50, "ooo_flush_count": 10, "l2i_tlb": 10, "l2i_cache": 10,
        "inst_retired": 100, "inst_spec": 1000}
    counts = {name: count * factors.get(name, 1) for name, count in counts.items()}
    raw = {raw_name(config, name): count for name, count in counts.items()}
    by_code = {f"armv8_pmuv3_0@event={int(code[1:], 16):#x}@": count for code, count in raw.items()}
    formulas = tables.linux_metrics(corpus, "hisilicon/hip08/metrics.json")
    found = shares(report(sonde, "kunpeng920", raw))

    families = defaultdict(dict)
    for name, formula in formulas.items():
        keys = config["metrics"]["top-down"][name]
        families[keys.get("parent")][keys["node"]] = tables.evaluate(formula, counts | by_code, formulas)
    # Linux's children do not add up to their parents. Ours do, in the same proportions.
    for parent, children in families.items():
        for node, weight in children.items():
            assert found[node] == pytest.approx(found.get(parent, 1) * weight / sum(children.values())), node


INTEL_NODES = LEVEL_1 | {
    "fetch_latency": "Fetch Latency Bound", "fetch_bandwidth": "Fetch Bandwidth Bound",
    **{name.lower().replace(" ", "_"): name for name in (
        "Branch Mispredicts", "Machine Clears", "Memory Bound", "Core Bound", "Light Operations",
        "Heavy Operations")}}
INTEL_PARTS = {"retiring": "retiring", "bad-spec": "bad_speculation", "fe-bound": "frontend_bound",
               "be-bound": "backend_bound", "heavy-ops": "heavy_operations", "fetch-lat": "fetch_latency",
               "br-mispredict": "branch_mispredicts", "mem-bound": "memory_bound"}
INTEL_RATES = {"ipc": ("info_thread_ipc", 1), "l1d_mpki": ("l1d_mpi", 1000), "l2_mpki": ("l2_mpi", 1000),
               "load_share": ("loads_per_instr", 1), "store_share": ("stores_per_instr", 1),
               "itlb_mpki": ("info_memory_tlb_code_stlb_mpki", 1), "flops_per_cycle": ("info_core_flopc", 1)}


@pytest.mark.parametrize("model, smt", [(model, 0) for model in XEON] + [("skylakex", 1)])
def test_intels_formulas(sonde, corpus, model, smt):
    counts = some_counts(tables.own_config(model), model)
    large = {
        "topdown.slots": 2000, "cpu_clk_unhalted.thread": 500, "cpu_clk_unhalted.thread_p_any": 700,
        "topdown-retiring": 500, "topdown-bad-spec": 200, "topdown-fe-bound": 400, "topdown-be-bound": 900,
        "topdown-fetch-lat": 150, "idq_uops_not_delivered.core": 300, "uops_issued.any": 600,
        "uops_retired.retire_slots": 500, "inst_retired.any": 450, "cycle_activity.stalls_total": 200,
        "cycle_activity.stalls_mem_any": 120, "exe_activity.bound_on_loads": 120, "idq.mite_uops": 90,
        "uops_decoded.dec0": 20, "idq_uops_not_delivered.cycles_0_uops_deliv.core": 30,
        **{f"{unit}_activity.stalls_{level}_miss": size for unit in ("cycle", "memory")
           for level, size in (("l1d", 90), ("l2", 50))}}
    counts = {name: count + large.get(name, 0) * 10**8 for name, count in counts.items()}
    values = defaultdict(int, counts, hyperthreading_on=smt)
    values |= {f"perf_metrics.{theirs}": values[f"topdown-{ours}"] for ours, theirs in INTEL_PARTS.items()}
    values |= {"topdown.slots:perf_metrics": values["topdown.slots"],
               "cpu_clk_unhalted.thread_any": values["cpu_clk_unhalted.thread_p_any"],
               "uops_decoded.dec0:c1": values["uops_decoded.dec0_cycles"],
               # With no full fill buffers, Intel's older split of L2 from DRAM is that of its newer cores.
               "l1d_pend_miss.fb_full:c1": 0, "l1d_pend_miss.fb_full_periods": 0,
               "mem_load_retired.fb_hit": 0, "mem_load_retired.l1_miss": 1,
               "cpu_clk_unhalted.distributed": 1}
    values |= {name: 0 for name in tables.intel_events(corpus, model) if name.endswith("_half")}
    formulas = tables.intel_metrics(corpus, model)
    unneeded = ["one_thread_active", *([] if smt else ["thread_p_any"])]
    for name in unneeded:
        counts.pop(f"cpu_clk_unhalted.{name}", None)

    def theirs(name):
        return tables.evaluate(formulas[name], values)

    found = shares(report(sonde, model, counts))
    for name, node in INTEL_NODES.items():
        assert 100 * found[node] == pytest.approx(theirs(name)), name
    levels = {f"{level} Bound": theirs(f"{level.lower()}_bound") for level in ("L1", "L2", "L3", "Store")}
    levels["DRAM Bound"] = theirs("dram_bound" if "dram_bound" in formulas else "l3_miss_bound")
    for node, weight in levels.items():
        assert found[node] == pytest.approx(found["Memory Bound"] * weight / sum(levels.values())), node

    if not smt:
        ours = core_metrics(sonde, model, counts)
        for name, (their_name, scale) in INTEL_RATES.items():
            assert ours[name] == pytest.approx(scale * theirs(their_name)), name


def test_every_node_is_explained(sonde):
    for model in ["kunpeng920", "kunpeng920b", "neoverse-v3", "zen4", "zen5", "sapphirerapids"]:
        rows = report(sonde, model, some_counts(tables.own_config(model), 0)).rows("tree")
        assert rows and all(row["meaning"] for row in rows), model
