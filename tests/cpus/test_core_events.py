"""The event codes of the Arm and Intel cores, against their vendors' tables."""

import pytest

import vendor_tables as tables

NEOVERSE = [f"neoverse-{core}" for core in ("n1", "n2", "n2-r0p3", "n3", "v1", "v2", "v3")]
XEON = ["skylakex", "icelakex", "sapphirerapids", "graniterapids"]


def core_events(model):
    events = tables.own_config(model)["events"]
    codes = {name: tables.terms_of_code(event["code"]) for name, event in events.items()
             if event["code"].startswith("core/")}
    return {name: terms for name, (_, terms) in codes.items()}


@pytest.mark.parametrize("model", NEOVERSE)
def test_neoverse_has_arms_codes(corpus, model):
    theirs = tables.arm_events(corpus, model)
    ours = core_events(model)
    assert ours == {name: tables.terms_of_entry(theirs[name]) for name in ours}


def test_kunpeng_has_the_codes_that_linux_names(corpus):
    common = tables.linux_events(corpus, "common-and-microarch.json", "recommended.json")
    # These are named by the kernel's driver, and not by perf's tables.
    driver = {"l2i_cache": "0x27", "l2i_cache_refill": "0x28", "ll_cache": "0x32", "ll_cache_miss": "0x33"}
    common |= {name: {"EventCode": code} for name, code in driver.items()}
    named = common | tables.linux_events(corpus, "hisilicon/hip08/core-imp-def.json")
    formulas = " ".join(tables.linux_metrics(corpus, "hisilicon/hip08/metrics.json").values())
    for name, terms in core_events("kunpeng920").items():
        if name in named:
            assert terms == tables.terms_of_entry(named[name]), name
        else:
            assert f"event\\={terms['event']:#x}@" in formulas, name

    devkit = {int(row["name"][1:], 16) for row in tables.recorded(corpus, "hip09-devkit-26.0.tsv")
              if row["kind"] == "count"}
    ours = core_events("kunpeng920b")
    assert devkit <= {terms["event"] for terms in ours.values()}
    for name, terms in ours.items():
        assert terms == tables.terms_of_entry(common[name]) if name in common else terms["event"] in devkit


@pytest.mark.parametrize("model", XEON)
def test_xeon_has_intels_codes(corpus, model):
    table = tables.intel_events(corpus, model)
    theirs = {name: tables.terms_of_entry(entry) for name, entry in table.items()}
    # The kernel knows two fixed counters by their twins' codes, and gives the parts of `slots` its own.
    theirs["inst_retired.any"] = theirs["inst_retired.any_p"]
    theirs["cpu_clk_unhalted.thread"] = theirs["cpu_clk_unhalted.thread_p"]
    parts = "retiring bad-spec fe-bound be-bound heavy-ops br-mispredict fetch-lat mem-bound".split()
    theirs |= {f"topdown-{part}": {"umask": 0x80 + index} for index, part in enumerate(parts)}
    # Skylake's table repeats the mask of 4_flops here.
    both = [theirs[f"fp_arith_inst_retired.{kind}"] for kind in ("256b_packed_single", "512b_packed_double")]
    theirs["fp_arith_inst_retired.8_flops"]["umask"] = sum(terms["umask"] for terms in both)
    theirs["uops_decoded.dec0_cycles"] = theirs.get("uops_decoded.dec0", {}) | {"cmask": 1}
    ours = core_events(model)
    assert ours == {name: theirs[name] for name in ours}

    config = tables.own_config(model)
    counters = int(config["pmus"]["core"]["counters"])
    for name in ours.keys() & table.keys():
        event, allowed = config["events"][name], table[name]["Counter"]
        if allowed.startswith("Fixed"):
            assert event["counters"] == "0", name
        else:
            assert int(event.get("fits", counters)) == len(allowed.split(",")), name
