"""`top-down` on this machine, where the kernel's accounts are all that is sure to be there."""

import json

import pytest


def time_s(report):
    return {row["state"]: row["time_s"] for row in report.rows("time")}


def test_the_threads_time_needs_no_perf_events(optimised_sonde, program):
    sonde = optimised_sonde.as_ordinary_user().under(program("forbid_perf.c"))
    report = sonde.record("top-down", "--", "sh", "-c", f"{program('known_shares.c')} tree 300; sleep 0.6")
    assert not report.rows("tree") and report.facts["ipc"] is None
    assert report.json["summary"].startswith("No pipeline figures")

    times = time_s(report)
    assert list(times) == ["User", "Kernel", "Waiting for a CPU", "Blocked", "Stolen"]
    assert report.row("time", state="Kernel")["how"] == "sampled"
    assert times["User"] + times["Kernel"] == pytest.approx(0.3, abs=0.1)
    # The shell waits throughout, and so does sleep while it lives.
    assert 1.1 < times["Blocked"] < report.facts["elapsed_s"] + 1
    assert sum(row["share"] for row in report.rows("time")) == pytest.approx(1)


def test_locate_intervals_and_every_format(sonde, program):
    workload = program("known_shares.c"), "tree", "300"
    report = sonde.record("top-down", "--locate", "-i", "100ms", "--", *workload)
    assert len(report.json["intervals"]) >= 3
    if not report.rows("tree") and report.facts["ipc"] is None:
        assert report.rows("functions")[0]["function"] == "alpha"
        assert report.rows("lines")[0]["file"].endswith("known_shares.c")
    for form in ("text", "csv", "html"):
        assert sonde.run("report", "-i", report.recording, "--format", form).stdout
    difference = json.loads(sonde.run("diff", "--format", "json", report.recording, report.recording).stdout)
    assert all(row["share_before"] == row["share_after"] for row in difference["tables"]["time"]["rows"])
