"""`sonde turbostat` on whatever the host has. The guests have sensors of known values."""

import csv
import io
import os

import pytest

CPUS = sorted(os.sched_getaffinity(0))


def test_a_user_sees_the_cpu_that_a_workload_keeps_busy(sonde):
    cpu, user = CPUS[-1], sonde.as_ordinary_user()
    report = user.record("turbostat", "-i", "0.25", "taskset", "-c", cpu, "timeout", "0.6", "sh", "-c",
                         "while :; do :; done", status=124)
    row = report.row("cpus", cpu=cpu)
    assert row["busy_share"] + row["stolen_share"] > 0.7
    assert 200 < row["mhz"] < 7000 and row["mhz_source"] in report.facts["mhz_source"]
    assert (row["mhz_source"] == "timed chain") <= any("stand-in" in note for note in report.notes)
    assert all(socket["watts"] != 0 and socket["celsius"] != 0 for socket in report.rows("sockets"))
    assert len(report.json["intervals"]) >= 3

    alone = user.report(report.recording, "--cpu", cpu)
    assert alone.rows("cpus") == [row] and alone.facts["mhz"] == pytest.approx(row["mhz"])
    text = user.run("report", "-i", report.recording, env={"COLUMNS": "80"}).stdout
    assert "Turbostat Summary Report-ALL" in text and max(map(len, text.splitlines())) <= 80
    rows = csv.reader(io.StringIO(user.run("report", "-i", report.recording, "--format", "csv").stdout))
    assert any("mhz" in row for row in rows)
    assert "<html" in user.run("report", "-i", report.recording, "--format", "html").stdout
    assert "Clock" in user.run("diff", report.recording, report.recording).stdout


def test_only_the_chosen_cpus_are_recorded(sonde):
    report = sonde.record("turbostat", "-c", CPUS[0], "-d", "10ms", "--no-chain")
    assert [row["cpu"] for row in report.rows("cpus")] == CPUS[:1]
    assert report.facts["mhz_source"] != "timed chain"
    refused = sonde.run("report", "-i", report.recording, "-c", CPUS[0] + 1, status=2)
    assert "was not recorded" in refused.stderr


def test_a_time_too_short_for_the_kernels_ticks_has_no_busy_share(sonde):
    report = sonde.record("turbostat", "-d", "20ms", "--no-chain")
    assert report.facts["busy_source"] != "/proc/stat" or report.facts["elapsed_s"] >= 0.05
