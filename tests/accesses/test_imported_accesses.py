"""`report --task numafast` and `--task miss` on perf.data files whose samples are known."""

import json
import subprocess

import pytest

from memory_samples import (CODE, FOUR_NODES, HIT, MISS, NOBODY, PERIOD, REMOTE, START_NS, TWO_NODES, Server,
                            ibs_file, ibs_sample, operation, overflow, process, spe_file, switch_in, trace)
from perf_data import ROUND, attribute, file_form, pipe_form, sample


def loads(count, node=0, server=FOUR_NODES, start_ns=START_NS, **more):
    return b"".join(operation(CODE, start_ns + 1000 * (n + 1), physical=server.physical(node), **more)
                    for n in range(count))


@pytest.fixture
def imported(sonde, folder):
    def report(data, task="numafast", *more):
        (folder / "perf.data").write_bytes(data)
        return sonde.report(folder / "perf.data", "--task", task, *more)

    return report


def cells(report):
    return {(row["source"], row["target"]): row["share"] for row in report.rows("matrix") if row["share"]}


def test_the_score_and_the_matrix(imported):
    """The pieces are longer than the reader's window, and hits do not count."""
    near = loads(3000, context=7) + loads(500, 3, events=HIT, context=7)
    report = imported(spe_file([process(7, "near"), process(8, "far"), trace(0, near),
                                trace(2, loads(1000, 0, context=8) + loads(1000, 3, context=8))]))
    assert cells(report) == pytest.approx({(0, 0): 0.6, (1, 0): 0.2, (1, 3): 0.2})
    assert report.facts["score"] == pytest.approx((32 - (0.6 * 10 + 0.2 * 12 + 0.2 * 32)) / (32 - 10))
    assert [(row["command"], row["score"]) for row in report.rows("processes")] == [
        ("far", pytest.approx(10 / 22)), ("near", 1)]
    node = report.row("nodes", node=1)
    assert (node["local_share"], node["cross_die_share"], node["cross_socket_share"]) == (0, 0.5, 0.5)
    traffic = report.row("matrix", source=0, target=0)["bytes_per_s"]
    assert traffic == pytest.approx(3000 * PERIOD * 64 / report.facts["elapsed_s"])
    assert (report.facts["source"], report.facts["skipped_records"]) == ("Arm SPE", 0)
    assert any("taken to be 12" in note for note in report.notes)


def test_text_leaves_out_the_pairs_of_nodes_with_no_access(imported, sonde):
    report = imported(spe_file([process(7, "app"), trace(2, loads(60, 3, context=7))]))
    text = sonde.run("report", "-i", "perf.data", "--task", "numafast").stdout
    _, _, *rows = text[text.index("From node to node"):].partition("\n\n")[0].splitlines()
    assert [row.split()[:2] for row in rows if "%" in row] == [["1", "3"]]
    assert len(report.rows("matrix")) == 16


def test_sonde_itself_is_never_blamed(imported, sonde):
    data = spe_file([process(7, "app"), trace(2, loads(60, 3, context=7))])
    assert imported(data, "numafast", "--output", "kept").findings
    file = next((sonde.folder / "kept").glob("*.ses"))
    session = json.loads(file.read_text())
    session["details"]["sonde_pid"] = 7
    file.write_text(json.dumps(session))
    assert not sonde.report("kept").findings


def test_sparse_nodes_and_one_with_no_memory(imported):
    server = Server({0: "0-1", 8: "2-3", 9: "", 40: "4-7"}, ("0-3", "4-7"), bare=(8,))
    report = imported(spe_file([process(7, "app"), trace(2, loads(60, 0, server, context=7)),
                                trace(4, loads(60, 9, server, context=7))], server))
    assert cells(report) == {(8, 0): 0.5, (40, 9): 0.5}
    assert {(row["source"], row["target"]) for row in report.rows("matrix")} == {
        (source, target) for source in (0, 8, 40) for target in (0, 9, 40)}
    assert report.row("nodes", node=9)["local_share"] is None


@pytest.mark.parametrize("form", [file_form, pipe_form])
def test_a_late_trace_is_given_to_the_threads_that_ran_then(sonde, form):
    later_ns = START_NS + 5 * 10**9
    data = spe_file([process(7, "first"), switch_in(0, 7, START_NS), ROUND,
                     process(7, "second", time_ns=later_ns), ROUND, process(8, "other", time_ns=later_ns),
                     switch_in(0, 8, later_ns + 100_000), ROUND, overflow(later_ns), ROUND,
                     trace(0, loads(30) + loads(150, 3, start_ns=later_ns))], form=form)
    sonde.run("report", "-i", "-", "--task", "numafast", "--output", "kept", input=data, text=False)
    early, late = (sonde.report("kept", *times) for times in (("--to", "4"), ("--from", "4")))
    assert [(row["command"], row["samples"]) for row in early.rows("processes")] == [("first", 30)]
    assert {row["command"]: row["samples"] for row in late.rows("processes")} == {"second": 99, "other": 51}
    assert sonde.report("kept").facts["lost_samples"] == 1


def test_a_threads_trace_with_no_times(imported):
    report = imported(spe_file([process(7, "app"), trace(NOBODY, operation(CODE) * 80, tid=7)]), "miss")
    assert report.facts["total_misses"] == 80 * PERIOD


def test_samples_of_no_known_thread_are_lost(imported):
    report = imported(spe_file([process(7, "app"), trace(0, loads(60, context=7)), trace(1, loads(5))]))
    assert (report.facts["samples"], report.facts["lost_samples"]) == (60, 5)


@pytest.mark.parametrize("count", [100, 6000])
def test_a_file_cut_in_its_trace(imported, count):
    """The reader seeks past the longer piece."""
    data = spe_file([process(7, "app"), *[trace(cpu, loads(count, context=7)) for cpu in (0, 1)]],
                    form=pipe_form)
    whole = imported(data).facts
    assert (whole["samples"], whole["end_cause"]) == (2 * count, "end of file")
    cut = imported(data[:-len(loads(30, context=7)) - 8]).facts
    assert 2 * count - cut["samples"] in (30, 31) and cut["end_cause"] == "cut short"


def test_no_physical_addresses(imported):
    def records(events):
        return [process(7, "app"), trace(0, operation(CODE, START_NS + 1000, events=events, context=7) * 60)]

    unplaced = imported(spe_file(records(MISS)))
    assert unplaced.facts["score"] is None and any("--phys-data" in note for note in unplaced.notes)
    assert cells(imported(spe_file(records(MISS | REMOTE), TWO_NODES))) == {(0, 1): 1}


def test_ibs(imported):
    near, far = (ibs_sample(7, 3, 100 << 32 | 0x160081, physical=TWO_NODES.physical(node)) for node in (0, 1))
    data = ibs_file([process(7, "app"), near * 75, far * 25, ibs_sample(7, 0, 0) * 200])
    report = imported(data)
    assert (report.facts["source"], cells(report)) == ("AMD IBS", {(0, 0): 0.75, (0, 1): 0.25})
    assert imported(data, "miss").facts["total_misses"] == 100 * PERIOD


def test_recorded_pebs(sonde, corpus):
    file = corpus / "perf-data/quipper/perf.data.weight_struct"
    latencies = subprocess.check_output(["perf", "script", "-i", file, "-F", "weight"], text=True).split()
    report = sonde.report(file, "--task", "miss", "-m", "4", "-L", "100")
    assert report.facts["figure_samples"] == sum(int(cycles) >= 100 for cycles in latencies) > 0
    assert report.facts["source"] == "Intel PEBS"


def test_plain_miss_events(sonde, folder, imported):
    llc_load_misses = attribute(3, 0x10002)
    data = file_form([llc_load_misses], [sample(CODE, START_NS + n, period=50) for n in range(40)])
    assert imported(data, "miss").facts["total_misses"] == 2000
    refusal = sonde.run("report", "-i", folder / "perf.data", "--task", "numafast", status=125)
    assert "no samples with data addresses" in refusal.stderr
