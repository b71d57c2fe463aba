"""What `top-down` makes of counts whose answer is known."""

import json

import pytest

import vendor_tables as tables

SLOTS = 4 * 10**9


def kunpeng(retiring=0.2, wasted=0.05, frontend=0.1, **more):
    """Counts of a Kunpeng 920 whose back end waits for memory, mostly beyond L2."""
    return {"cpu_cycles": SLOTS // 4, "inst_retired": int(retiring * SLOTS),
            "inst_spec": int((retiring + wasted) * SLOTS), "fetch_bubble": int(frontend * SLOTS),
            "exe_stall_cycle": 1000, "mem_stall_anyload": 700, "mem_stall_anystore": 100,
            "mem_stall_l1miss": 650, "mem_stall_l2miss": 600, **more}


def arguments(sonde, counts, model="kunpeng920", running_percent=None):
    file = tables.write_counts(sonde.folder / "counts.csv", counts, running_percent)
    return file, "--task", "top-down", "--cpu-model", model


def path(report):
    return [row["node"] for row in report.rows("tree") if row["on_path"]]


def test_the_path_leads_to_the_largest_cause(sonde):
    report = sonde.report(*arguments(sonde, kunpeng()))
    assert path(report) == ["Backend Bound", "Memory Bound", "L3 or DRAM Bound"]
    assert report.row("tree", node="L3 or DRAM Bound", parent="Memory Bound")["share"] == pytest.approx(0.39)
    assert report.facts["ipc"] == pytest.approx(0.8)
    assert list(report.findings) == ["memory-bound"]
    finding = report.findings["memory-bound"]
    assert finding["severity"] == "high"
    assert "39.0%" in finding["evidence"] and "working set" in finding["advice"]


def test_a_full_pipeline_is_no_bottleneck(sonde):
    report = sonde.report(*arguments(sonde, kunpeng(retiring=0.7)))
    assert path(report) == ["Retiring"]
    assert report.findings["retiring"]["severity"] == "low"


def test_the_path_stops_above_an_even_split(sonde):
    even = kunpeng(mem_stall_anyload=600, mem_stall_anystore=200, mem_stall_l1miss=400, mem_stall_l2miss=200)
    assert path(sonde.report(*arguments(sonde, even))) == ["Backend Bound", "Memory Bound"]


@pytest.mark.parametrize("counts, running_percent, cause", [
    (kunpeng(frontend=0.9), None, "impossible"),
    (kunpeng(), {"fetch_bubble": 2}, "took turns"),
    ({"cpu_cycles": SLOTS // 4, "fetch_bubble": int(0.3 * SLOTS)}, None, "missing"),
])
def test_doubtful_figures_give_no_advice(sonde, counts, running_percent, cause):
    report = sonde.report(*arguments(sonde, counts, running_percent=running_percent))
    assert not path(report) and not report.findings
    assert cause in report.json["summary"]
    assert report.row("tree", node="Backend Bound")["impossible"] == (cause == "impossible")


def test_a_blocked_count_of_instructions_is_no_bottleneck(sonde):
    report = sonde.report(*arguments(sonde, kunpeng(retiring=0, wasted=0, frontend=0)))
    assert not path(report) and not report.findings
    assert "nothing retired" in report.json["summary"]


def test_poor_coverage_below_level_1_only_shortens_the_path(sonde):
    running_percent = {"mem_stall_l2miss": 2, "inst_spec": 33}
    report = sonde.report(*arguments(sonde, kunpeng(), running_percent=running_percent))
    assert path(report) == ["Backend Bound", "Memory Bound"]
    assert report.row("tree", node="Memory Bound")["coverage"] == pytest.approx(0.33)


def test_a_node_that_outweighs_the_missing_ones_is_the_bottleneck(sonde):
    report = sonde.report(*arguments(sonde, {"cpu_cycles": SLOTS // 4, "fetch_bubble": int(0.6 * SLOTS)}))
    assert list(report.findings) == ["frontend-bound"]


def test_without_a_tree_high_rates_give_findings(sonde):
    counts = {"cpu_cycles": 2000, "inst_retired": 1000, "stall_backend": 400, "br_mis_pred_retired": 25,
              "l1d_cache_refill": 10}
    report = sonde.report(*arguments(sonde, counts, "neoverse-n1"))
    assert not report.rows("tree") and report.facts["ipc"] == 0.5
    assert report.row("rates", metric="backend_stall_share")["value"] == pytest.approx(0.2)
    assert report.row("rates", metric="l2_mpki")["value"] is None
    assert list(report.findings) == ["bad-speculation"]


def test_each_type_of_core_has_its_own_tree(sonde):
    parts = {"retiring": (20, 15), "bad-spec": (5, 5), "fe-bound": (10, 70), "be-bound": (65, 10)}
    counts = {f"{pmu}/topdown-{part}/": shares[index] * 10**7
              for part, shares in parts.items() for index, pmu in enumerate(["cpu_core", "cpu_atom"])}
    counts |= {"cpu_core/slots/": 10**9, "cpu_core/INT_MISC.UOP_DROPPING/": 0, "cpu_core/cycles/": 100,
               "cpu_core/instructions/": 300, "cpu_atom/cycles/": 100, "cpu_atom/instructions/": 50}
    report = sonde.report(*arguments(sonde, counts, "alderlake"))
    assert report.row("tree", node="Backend Bound", core_type="P-core")["share"] == pytest.approx(0.65)
    assert report.row("tree", node="Backend Bound", core_type="E-core")["share"] == pytest.approx(0.10)
    assert report.findings.keys() == {"backend-bound", "frontend-bound"}
    assert (report.facts["ipc"], report.row("rates", metric="e_core_ipc")["value"]) == (3, 0.5)


def test_levels_by_number_and_by_name(sonde):
    def nodes(level):
        return {row["node"] for row in sonde.report(*arguments(sonde, kunpeng()), "-L", level).rows("tree")}

    memory = {"Core Bound", "Memory Bound", "Resource Bound", "L1 Bound", "L2 Bound", "L3 or DRAM Bound",
              "Store Bound"}
    assert nodes("3") - nodes("1") == memory and nodes("memory") == nodes("3")
    for level, message in [("7", "from 0 to 6"), ("disk", "Backend Bound")]:
        refusal = sonde.run("report", "-i", *arguments(sonde, kunpeng()), "-L", level, status=2)
        assert message in refusal.stderr


def test_counts_of_other_events_are_refused(sonde):
    assert "--cpu-model" in sonde.run("report", "-i", *arguments(sonde, {"r1234": 5}), status=125).stderr


def test_a_users_config_grows_the_tree(sonde):
    config = sonde.folder / "own.json"

    def with_parent(parent):
        node = {"node": "Prefetch", "parent": parent, "of_parent": True, "unit": "ratio", "formula": "0.5",
                "advice": "Fetch earlier."}
        config.write_text(json.dumps({"metrics": {"top-down": {"own": node}}}))
        return *arguments(sonde, kunpeng()), "--config", config

    finding = sonde.report(*with_parent("L3 or DRAM Bound")).findings["memory-bound"]
    assert finding["advice"].startswith("Fetch earlier.")
    assert "is no node" in sonde.run("report", "-i", *with_parent("Prefetch"), status=2).stderr


def test_text_draws_the_measured_branches(sonde):
    lines = sonde.run("report", "-i", *arguments(sonde, kunpeng()), env={"COLUMNS": "80"}).stdout.splitlines()
    assert max(map(len, lines)) <= 80
    tree = [line.split() for line in lines]
    assert ["│", "├", "L3", "or", "DRAM", "Bound", "39.0%", "◀", "mem_stall_l2miss"] in tree
    assert ["└", "Resource", "Bound*", "-"] in tree
    assert not any("Rob_stall" in words for words in tree)
