"""`sonde counters` on programs whose faults and switches are known."""

import csv
import json
import os
import re
import subprocess
import zipfile

import pytest

from harness import running, wait_until

PAGES, SLEEPS = 5000, 200
# What starting a program adds.
OTHER_FAULTS = 400


@pytest.fixture(scope="module")
def known(program):
    return program("known_counts.c", "-pthread")


def value(report, metric):
    return report.row("metrics", metric=metric)["value"]


def read_csv(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.parametrize("how", [[], ["child"], ["thread"]], ids=str)
@pytest.mark.parametrize("who", ["sonde", "user_sonde"])
def test_faults_and_switches_are_counted_for_any_user(request, who, how, known):
    report = request.getfixturevalue(who).record("counters", known, PAGES, SLEEPS, *how)
    assert PAGES <= value(report, "page_faults") <= PAGES + OTHER_FAULTS
    assert SLEEPS <= value(report, "context_switches") <= 2 * SLEEPS
    busy = value(report, "cpu_time") / report.facts["elapsed_s"]
    assert value(report, "cpus_busy") == pytest.approx(busy, rel=0.05)
    for row in report.rows("metrics", value=None):
        assert row["note"]


def test_the_kernels_accounts_stand_in_where_perf_events_are_forbidden(optimised_sonde, program, known):
    report = optimised_sonde.under(program("forbid_perf.c")).record("counters", known, PAGES, SLEEPS, "child")
    assert PAGES <= value(report, "page_faults") <= PAGES + OTHER_FAULTS
    assert SLEEPS <= value(report, "context_switches") <= 2 * SLEEPS
    assert "seccomp" in report.row("metrics", metric="cpu_migrations", value=None)["note"]


@pytest.mark.parametrize("how", ["child", "thread"])
def test_no_inherit_leaves_out_what_the_target_starts(sonde, known, how):
    assert value(sonde.record("counters", "--no-inherit", known, PAGES, 0, how), "page_faults") < OTHER_FAULTS


@pytest.mark.parametrize("whom, faults", [("process", PAGES), ("worker", PAGES), ("main thread", 0)])
def test_attaches_to_a_process_or_a_thread(sonde, known, whom, faults):
    with running(known, PAGES, 0, "wait", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as target:
        worker = int(target.stdout.readline())
        option = ["-p" if whom == "process" else "-t", worker if whom == "worker" else target.pid]
        with sonde.start("collect", *option, "-I", 10, "-o", "run") as collector:
            records = sonde.folder / "run/records"
            wait_until(lambda: records.exists() and records.stat().st_size > 8)
            target.communicate("x")
            assert collector.wait() == 0
    assert faults <= value(sonde.report("run"), "page_faults") <= faults + OTHER_FAULTS


def test_custom_metrics_use_software_events_and_one_another(sonde, known):
    metrics = 'os/FaultsPerMs="page-faults/(task-clock/1e6)",os/Ms="Task-Clock/1e6",os/F=faultsperms*Ms-1'
    report = sonde.record("counters", "--metrics", metrics, known, PAGES, 0)
    assert [row["metric"] for row in report.rows("metrics")] == ["FaultsPerMs", "Ms", "F"]
    assert value(report, "F") == pytest.approx(report.row("counts", event="page-faults")["count"] - 1)
    assert report.facts["checked"] is None


def test_amds_files_and_time_series(sonde, known):
    sonde.run("collect", "--config", "OS", "-I", 20, "-o", "all", known, PAGES, SLEEPS)
    assert sorted(os.listdir(sonde.folder / "all")) == ["all.ses", "records"]
    sonde.run("report", "-i", "all/all.ses", "-T", "--set-precision", 1, "--export-session")

    totals = {row["metric"]: row for row in read_csv(sonde.folder / "all/all_os.csv")}
    assert re.fullmatch(r"\d+\.0", totals["page_faults"]["workload"])
    *intervals, least, most, mean = read_csv(sonde.folder / "all/all_os_timeseries.csv")
    faults = [float(row["page_faults"]) for row in intervals]
    assert len(faults) > 1 and sum(faults) == float(totals["page_faults"]["workload"])
    assert [row["time_s"] for row in (least, most, mean)] == ["MIN", "MAX", "AVG"]
    assert (float(least["page_faults"]), float(most["page_faults"])) == (min(faults), max(faults))
    assert min(faults) < float(mean["page_faults"]) < max(faults)
    with zipfile.ZipFile(sonde.folder / "all.zip") as archive:
        assert {"all/all.ses", "all/records", "all/all_os.csv"} < set(archive.namelist())
        assert b"page-faults" in archive.read("all/session.log")

    sonde.run("report", "--input-file", "all/all.ses", "-o", "named.csv")
    assert any(row["metric"] == "page_faults" for row in read_csv(sonde.folder / "named.csv"))
    assert read_csv(sonde.folder / "named_os.csv")


def test_no_command_word_is_needed_and_the_workload_keeps_its_status(sonde):
    cpu = min(os.sched_getaffinity(0))
    done = sonde.run("-s", "os", "--affinity", cpu, "--force", "-o", "all", "sh", "-c",
                     "grep Cpus_allowed_list /proc/self/status; exit 7", status=7)
    assert f"Cpus_allowed_list:\t{cpu}\n" in done.stdout and "--force changes nothing" in done.stdout
    assert (sonde.folder / "all/all_os.csv").exists()


def test_delay_is_in_milliseconds(sonde):
    shown = sonde.run("-D", 1500, "-I", 20, "-d", 3, "--dry-run", "-f", "json", "true").stdout
    plan = json.loads(shown)["facts"]
    assert (plan["delay_s"], plan["poll_s"], plan["duration_s"]) == (1.5, 0.02, 3)


def test_nothing_runs_when_nothing_can_be_measured(sonde):
    done = sonde.run("-m", "core/X=nowhere@event=1@", "touch", "ran", status=125)
    assert "no PMU named nowhere" in done.stderr
    assert os.listdir(sonde.folder) == []


def test_prometheus_file_is_replaced_whole_at_each_interval(sonde):
    file = sonde.folder / "sonde.prom"
    options = ["-s", "os", "-I", 20, "-f", "prometheus", "--output-file", file]
    with sonde.start(*options, "cat", stdin=subprocess.PIPE) as run:
        wait_until(file.exists)
        with file.open() as first:
            wait_until(lambda: file.stat().st_ino != os.fstat(first.fileno()).st_ino)
            assert re.search(r"^sonde\w*page_faults\w*\{.*\} \d+$", first.read(), re.MULTILINE)
        run.communicate()
    assert run.returncode == 0 and file.stat().st_mode & 0o044 == 0o044
    assert not list(sonde.folder.glob("sonde.prom.*"))


def test_only_the_full_config_reports_an_obfuscated_recording(sonde, known):
    (sonde.folder / "full.yaml").write_text(
        "metrics: {secret: {hidden_name: 31337 * page-faults / task-clock * task-clock}}")
    sonde.run("obfuscate", "--config", "full.yaml", "-o", "raw.json")
    assert "exists" in sonde.run("obfuscate", "--config", "full.yaml", "-o", "full.yaml", status=125).stderr
    sonde.run("collect", "--obfuscation", "--config", "raw.json", "-o", "run", known, PAGES, 0)
    for file in ("raw.json", "run/run.ses"):
        assert not re.search("secret|hidden_name|31337|page-faults", (sonde.folder / file).read_text())

    assert "obfuscated" in sonde.run("report", "-i", "run", status=2).stderr
    assert "none of these" in sonde.run("report", "-i", "run", "-m", "os/X=major-faults", status=2).stderr
    report = sonde.report("run", "--config", "full.yaml")
    assert PAGES <= value(report, "hidden_name") / 31337 <= PAGES + OTHER_FAULTS
    assert "raw config" in sonde.run("collect", "--obfuscation", "-s", "full.yaml", "true", status=2).stderr


def test_a_redacted_package_keeps_the_counts(sonde, known):
    report = sonde.record("counters", "-I", 20, "--package", "--redact", known, PAGES, SLEEPS)
    assert sonde.report(f"{report.recording}.tar").rows("series") == report.rows("series")
