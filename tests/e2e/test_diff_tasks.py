"""`sonde diff` of the tasks that count. Their own reports, and made-up counts, give the expected figures."""

import json

import pytest

from harness import Report


def diff(sonde, *arguments):
    text = sonde.run("diff", *arguments, env={"COLUMNS": "80"}).stdout
    assert max(map(len, text.splitlines())) <= 80
    return Report(sonde.run("diff", *arguments, "--format", "json").stdout), " ".join(text.split())


def counts(file, milliseconds, faults):
    file.write_text(f"{milliseconds},msec,task-clock,1000,100.00,,\n{faults},,page-faults,1000,100.00,,\n")
    return file


def test_metrics_rank_by_factor_and_keep_their_units(sonde, folder):
    change, text = diff(sonde, counts(folder / "before", 800, 50000), counts(folder / "after", 100, 55000))
    first, faults = change.rows("metrics")[0], change.row("metrics", metric="page_faults")
    assert (first["metric"], first["factor"]) == ("cpu_time", 0.125)
    assert (faults["change"], faults["factor"]) == (5000, pytest.approx(1.1))
    assert "cpu_time fell from 800 ms to 100 ms." in text


def test_the_pipeline_tree(sonde, folder):
    """A Kunpeng 920 has four slots a cycle. The events are cycles, retired, issued and fetch bubbles."""
    for name, values in (("before", (1000, 400, 400, 400)), ("after", (1000, 2000, 2000, 400))):
        lines = [f"{value}000000,,{event},1000,100.00,,\n"
                 for event, value in zip(("r11", "r8", "r1b", "r2014"), values)]
        (folder / name).write_text("".join(lines))
    change, text = diff(sonde, "before", "after", "--task", "top-down", "--cpu-model", "kunpeng920")
    assert change.row("tree", node="Backend Bound")["change"] == pytest.approx(-0.4)
    assert change.row("tree", node="Frontend Bound")["change"] == 0
    assert "Retiring rose from 10.0% to 50.0%" in text and "Backend Bound fell from 80.0% to 40.0%" in text


def test_a_process_that_is_gone_took_no_time(sonde):
    script = "import time; sum(range(9000000)); time.sleep(0.4)"
    before = sonde.record("system", "sh", "-c", f"/usr/bin/python3 -c '{script}'; :")
    after = sonde.record("system", "true")
    file = next(after.recording.glob("*.ses"))
    session = json.loads(file.read_text())
    session["details"]["settings"]["swappiness"] = "201"
    file.write_text(json.dumps(session))

    change, text = diff(sonde, before.recording, after.recording)
    python = change.row("processes", command="python3")
    used_s = before.row("processes", command="python3")["cpu_s"]
    assert (python["cpu_s_before"], python["cpu_s_after"]) == (used_s, 0)
    assert python["peak_resident_bytes_after"] is None
    shell = before.row("processes", command="sh")
    assert change.row("processes", command="true")["cpu_s_before"] == shell["cpu_s"]
    assert "CPU time: python3 fell from" in text
    assert change.row("differences", what="swappiness")["after"] == "201"


def test_runs_of_unlike_length_go_by_shares(sonde):
    runs = [sonde.record("system", "--duration", time, "--cpu", "0") for time in ("100ms", "400ms")]
    change, _ = diff(sonde, *(run.recording for run in runs))
    assert change.json["tables"]["processes"]["columns"][0]["id"] == "cpu_share_before"
    assert "unlike-lengths" not in change.findings


def test_a_run_is_compared_as_a_task_that_it_holds(sonde):
    run, profile = (sonde.record(task, "true").recording for task in ("run", "hotspot"))
    assert "time" not in diff(sonde, run, profile, "--task", "hotspot")[0].json["tables"]
    assert "not of locks" in sonde.run("diff", profile, profile, "--task", "locks", status=2).stderr


def test_a_kind_of_time_that_one_run_lacks_was_none(sonde):
    """Counting never blocks, and sleeping does little else."""
    count = "i=0; while [ $i -lt 150000 ]; do i=$((i+1)); done"
    runs = [sonde.record("run", "--no-page", "sh", "-c", script) for script in ("sleep 0.4", count)]
    change, _ = diff(sonde, *(run.recording for run in runs))
    for state in ("Waiting for locks", "Blocked: input, output, sleeps, other programs"):
        assert change.row("time", state=state)["change_s"] is not None
    assert "time blocked" not in change.json["summary"]
    assert "Waiting for locks" not in sonde.run("report", runs[0].recording).stdout


@pytest.mark.parametrize("task, table, figure", [
    ("sched", "threads", "running_s"),
    ("locks", "locks", "wait_s"),
    ("turbostat", "cpus", "busy_share"),
    ("memory", "processes", "cpu_s"),
])
def test_a_run_against_itself_has_not_changed(sonde, program, task, table, figure):
    run = sonde.record(task, program("loads.c", "-pthread"), "contend")
    change, text = diff(sonde, run.recording, run.recording)
    assert text.startswith("Before and after") and "About as fast." in text
    figures = sorted(row[figure] for row in run.rows(table))
    assert figures
    for side in ("before", "after"):
        assert sorted(row[f"{figure}_{side}"] for row in change.rows(table)) == figures
