"""The set `memory` of every CPU: its codes and formulas against the vendors' tables."""

import random
import re

import pytest

import vendor_tables as tables

XEON = ["skylakex", "icelakex", "sapphirerapids", "graniterapids"]
SECONDS = 2


def uncore_events(model):
    codes = {name: tables.terms_of_code(event["code"])
             for name, event in tables.own_config(model)["events"].items()}
    return {name: terms for name, (kind, terms) in codes.items() if kind != "core"}


@pytest.mark.parametrize("model", XEON)
def test_xeon_uncore_has_intels_codes(corpus, model):
    theirs = {name: tables.terms_of_entry(entry)
              for name, entry in tables.intel_events(corpus, model, "uncore").items()}
    ours = uncore_events(model)
    assert len(ours) >= 6 and ours == {name: theirs[name] for name in ours}


def test_kunpeng_uncore_has_linuxs_codes(corpus):
    theirs = {name: int(entry.get("ConfigCode") or entry["EventCode"], 0)
              for name, entry in tables.linux_events(corpus, "hisilicon/hip08").items()}
    ours = {name: terms.get("event", 0) for name, terms in uncore_events("kunpeng920").items()}
    assert len(ours) == 7 and ours == {name: theirs[name] for name in ours}


def memory_report(sonde, model, counts):
    file = tables.write_counts(sonde.folder / "counts.csv", counts | {"duration_time": SECONDS * 10**9})
    return sonde.report(file, "--task", "memory", "--cpu-model", model)


def random_counts(model):
    """Misses are fewer than accesses."""
    seeded = random.Random(model)
    return {name: seeded.randrange(10**6, 10**7) * (1 if re.search("miss|refill|replacement", name) else 100)
            for name in tables.own_config(model)["events"]}


def test_neoverse_misses_are_arms(sonde, corpus):
    counts = random_counts("neoverse-v2")
    report, formulas = memory_report(sonde, "neoverse-v2", counts), tables.arm_metrics(corpus, "neoverse-v2")
    arms = {"L1D": "l1d_cache", "L1I": "l1i_cache", "L2": "l2_cache", "L3": "ll_cache_read",
            "L1D TLB": "l1d_tlb", "L1I TLB": "l1i_tlb", "L2 TLB": "l2_tlb"}
    for cache, name in arms.items():
        row = report.row("misses", cache=cache)
        expected = [tables.evaluate(formulas[f"{name}_{figure}"], counts)
                    for figure in ("miss_ratio", "mpki")]
        assert [row["miss_share"], row["mpki"]] == pytest.approx(expected), cache
    row = report.row("ddr")
    assert row["bytes_per_s"] == pytest.approx(64 * counts["hnf_mc_reqs"] / SECONDS)
    assert row["read_bytes_per_s"] is None and row["used_share"] is None


@pytest.mark.parametrize("model", XEON)
def test_xeon_figures_are_intels(sonde, corpus, model):
    counts = random_counts(model)
    report, formulas = memory_report(sonde, model, counts), tables.intel_metrics(corpus, model)

    def intel(name):
        name = name if name in formulas else name.replace("_2nd_level", "")  # as Skylake's table has it
        return tables.evaluate(formulas[name], counts | {"durationtimeinseconds": SECONDS})

    facts = [report.facts[f"ddr_{way}_bytes_per_s"] / 1e6 for way in ("read", "write")]
    assert facts == pytest.approx([intel("memory_bandwidth_read"), intel("memory_bandwidth_write")])
    names = {"L1D": "l1d_mpi", "L1I": "l1_i_code_read_misses_with_prefetches_per_instr",
             "L2I": "l2_demand_code_mpi", "L2I TLB": "itlb_2nd_level_mpi"}
    for cache, name in names.items():
        assert report.row("misses", cache=cache)["mpki"] == pytest.approx(1000 * intel(name)), cache
    walks = intel("dtlb_2nd_level_load_mpi") + intel("dtlb_2nd_level_store_mpi")
    assert report.row("misses", cache="L2D TLB")["mpki"] == pytest.approx(1000 * walks)
    remote = report.row("locality", access="read")["cross_chip_per_s"]
    assert remote == pytest.approx(counts["unc_cha_requests.reads_remote"] / SECONDS)


def test_zen3_has_a_row_for_each_channel(sonde):
    beats = [4 * 10**8, 10**8, 10**8, 0, 0, 0, 0, 0]
    report = memory_report(sonde, "zen3",
                           {f"dram_channel_data_controller_{i}": n for i, n in enumerate(beats)})
    assert [row["bytes_per_s"] for row in report.rows("ddr")] == [64 * n / SECONDS for n in beats]
    evidence = report.findings["uneven-channels"]["evidence"]
    assert "channel0 carried 2.00 times the mean of the 3 controllers" in evidence


def test_impossible_hit_rate_is_left_out_and_said(sonde):
    report = memory_report(sonde, "kunpeng920", {"rd_cpipe": 1000, "rd_hit_cpipe": 1100})
    assert report.row("caches")["hit_share"] is None and "l3_hit_share" not in report.facts
    assert any("l3_miss_share came to -10.0%" in note for note in report.notes)


def test_a_further_cpu_is_data(sonde):
    (sonde.folder / "mine.yaml").write_text("""
        events: { stack_reads: hbm_ctl/event=1/ }
        metrics:
          memory:
            hbm_read_bandwidth: { unit: bytes_per_second, formula: 32 * stack_reads / duration_time }
    """)
    file = tables.write_counts(sonde.folder / "counts.csv", {"stack_reads": 1000, "duration_time": 10**9})
    report = sonde.report(file, "--task", "memory", "--config", "mine.yaml", "-m", "4")
    assert report.row("hbm")["read_bytes_per_s"] == 32000
