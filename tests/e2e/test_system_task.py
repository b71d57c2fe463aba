"""`sonde system` on known loads. The witnesses are the program's own counts, getrusage and sysstat."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

from harness import ROOT, Sonde, definitions_of, new_folder, running

# The kernel gives the user time and the system time of ended children in steps of 10 ms.
STEPS_S = 0.03
ODD_NAME = "a) b\n(c"


@pytest.fixture(scope="module")
def loads(program):
    return program("loads.c", "-pthread")


@pytest.fixture(scope="module")
def mixed(sonde_binary, public_folder, program, loads):
    """One run, as an ordinary user who may not open perf events at all."""
    sonde = Sonde(sonde_binary, new_folder(public_folder, 0o777))
    sonde = sonde.as_ordinary_user().under(program("forbid_perf.c"))
    report = sonde.record("system", "--", loads, "mixed")
    return report, json.loads(report.process.stdout), sonde


def total(rows, column):
    return sum(row[column] or 0 for row in rows)


def test_the_target_has_all_its_time_faults_and_switches(mixed):
    report, truth, _ = mixed
    used_s = truth["own_s"] + truth["children_s"]
    # Its exit comes after its own count.
    assert used_s - STEPS_S < report.facts["cpu_s"] < 1.2 * used_s
    assert report.facts["faults"] == approx(truth["faults"], rel=0.02)
    assert truth["switches"] <= report.facts["switches"] < truth["switches"] + 1000
    assert total(report.rows("processes"), "cpu_s") == approx(report.facts["cpu_s"])
    assert total(report.rows("threads"), "cpu_s") == approx(report.facts["cpu_s"], abs=STEPS_S)
    assert {row["pid"] for row in report.rows("processes", command="loads")} >= {truth["pid"]}


def test_each_thread_has_its_own_figures(mixed):
    report, truth, _ = mixed
    assert report.row("threads", name="steady")["cpu_s"] == approx(truth["steady_s"], abs=0.01)
    assert report.row("threads", name="late")["cpu_s"] == approx(truth["late_s"], abs=0.01)
    assert report.row("threads", name="toucher")["faults"] == approx(truth["touched"], abs=20)
    assert report.row("threads", name="napper")["switches"] == approx(truth["naps"], abs=20)
    assert len(report.rows("threads", name="idler")) == 200
    process = report.row("processes", pid=truth["pid"], command="loads")
    assert 0.95 < process["peak_resident_bytes"] / truth["touched_bytes"] < 2
    assert process["threads"] >= 205


def test_what_ends_between_ticks_is_told_once(mixed):
    report, truth, _ = mixed
    parent = report.row("processes", pid=truth["pid"], command="loads")
    children = [row for row in report.rows("processes") if row != parent]
    assert total(children, "cpu_s") == approx(truth["children_s"], abs=STEPS_S)
    assert report.row("processes", command=ODD_NAME)["cpu_s"] >= 0.14
    assert report.row("processes", command="[loads's children]")["cpu_s"] > 0.02
    assert report.row("threads", name="[ended under loads]")["cpu_s"] > 0.1
    assert total(children, "written_bytes") == truth["children_wrote"]
    assert parent["written_bytes"] == 0


def test_parts_of_the_time_add_up_to_the_whole(mixed):
    report, _, sonde = mixed
    parts = sonde.report(report.recording, "--interval", "300ms").json["intervals"]
    assert len(parts) >= 3
    assert sum(part["facts"]["cpu_s"] or 0 for part in parts) == approx(report.facts["cpu_s"])
    assert len(report.rows("usage")) >= 8


def test_the_rules_name_only_what_reports_have(mixed):
    """A rule with a wrong name would never hold. The table `limits` is tried in a guest."""
    report, _, _ = mixed
    for rule in (ROOT / "data/advice/system.yaml").read_text().split("\n- ")[1:]:
        table = re.search(r"table: (\w+)", rule)
        if table and table[1] == "limits":
            continue
        columns = {column["id"] for column in report.json["tables"][table[1]]["columns"]} if table else set()
        names = re.findall(r"[a-z_]+", re.search("when: (.*)", rule)[1]) + re.findall(r"{(\w+)}", rule)
        assert set(names) - {"and", "or"} <= columns | set(report.facts), rule


@pytest.mark.parametrize("settings, findings", [
    ({"governor": "powersave", "frequency_driver": "cppc_cpufreq", "clock_source": "hpet"},
     {"power-saving", "slow-clock"}),
    ({"governor": "powersave", "energy_preference": "balance_performance", "zone_reclaim_mode": "0"}, set()),
    ({"zone_reclaim_mode": "1"}, {"reclaim-by-node"}),
])
def test_settings_that_cost_speed(mixed, sonde, folder, settings, findings):
    (file,) = shutil.copytree(mixed[0].recording, folder / "copy").glob("*.ses")
    session = json.loads(file.read_text())
    session["details"]["settings"] = settings
    file.write_text(json.dumps(session))
    found = sonde.report(file).findings
    assert {"power-saving", "slow-clock", "reclaim-by-node"} & set(found) == findings


def test_one_cpu_is_not_given_the_queue_of_all(sonde, mixed):
    whole = mixed[0]
    part = sonde.report(whole.recording, "--cpu", whole.rows("cpus")[0]["cpu"])
    assert whole.facts["shows_all_cpus"]
    assert bool(part.facts["shows_all_cpus"]) == (len(whole.rows("cpus")) == 1)


def test_a_process_that_never_runs_is_mostly_waiting(sonde):
    with running("cat", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"\n")
        process.stdout.readline()
        assert "mostly-waiting" in sonde.record("system", "--pid", process.pid, "--duration", "0.6").findings


def test_settings_are_the_kernels(mixed):
    swappiness = Path("/proc/sys/vm/swappiness").read_text().strip()
    assert mixed[0].row("settings", setting="swappiness")["value"] == swappiness


@pytest.mark.parametrize("order, column", [("faults", "faults"), ("io", "written_bytes")])
def test_sorting(mixed, order, column):
    report, _, sonde = mixed
    figures = [row[column] or 0 for row in sonde.report(report.recording, "--sort", order).rows("processes")]
    assert figures[0] == approx(max(figures), rel=0.1)


@pytest.mark.parametrize("columns", [80, 120])
def test_text_fits(mixed, columns):
    report, _, sonde = mixed
    text = sonde.run("report", "-i", report.recording, env={"COLUMNS": str(columns)}).stdout
    assert max(map(len, text.splitlines())) <= columns
    assert "Use, saturation and errors" in text and r"a) b\x0a(c" in text


def test_an_attached_process_has_only_what_it_used_meanwhile(sonde, folder, loads):
    for pipe in ("go", "done"):
        os.mkfifo(folder / pipe)
    with running(loads, "cued", "go", "done", cwd=folder, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        report = sonde.record("system", "--pid", process.pid, "--tick", "50ms",
                              "sh", "-c", "echo >go; head -1 done")
    truth = json.loads(report.process.stdout)
    assert report.facts["cpu_s"] == approx(truth["own_s"] + truth["children_s"], abs=2 * STEPS_S)
    assert report.row("threads", name="late")["cpu_s"] == approx(truth["late_s"], abs=0.01)
    assert not report.rows("processes", command="sh")


def test_a_program_shorter_than_a_tick_is_whole(sonde):
    script = "import time\nwhile time.process_time() < 0.1: pass"
    report = sonde.as_ordinary_user().record("system", "--tick", "1h", "/usr/bin/python3", "-c", script)
    process = report.row("processes", command="python3")
    assert 0.08 < process["cpu_s"] < 0.2
    assert process["written_bytes"] == 0


def test_the_peak_of_a_short_program_is_never_that_of_sondes_fork(sonde, program):
    def peak(*command):
        return sonde.record("system", "--tick", "1h", *command).facts["peak_resident_bytes"]
    assert 128 << 20 <= peak(program("touch_pages.c"), 128, 0) < 140 << 20
    assert peak("true") is None


def test_a_recording_knows_which_process_was_sonde(sonde):
    report = sonde.record("system", "sh", "-c", "echo $PPID")
    details = json.loads(next(report.recording.glob("*.ses")).read_text())["details"]
    assert details["sonde_pid"] == int(report.process.stdout)


@pytest.mark.parametrize("detach", ["", "setsid"])
def test_an_orphan_that_was_never_seen_is_named(sonde, detach):
    script = f"({detach} sleep 60 >&- 2>&- & echo $!); sleep 0.2"
    report = sonde.under("setsid", "--wait").record("system", "--tick", "1h", "sh", "-c", script)
    pid = int(report.process.stdout)
    adopter = int(Path(f"/proc/{pid}/stat").read_text().split()[3])
    os.kill(pid, signal.SIGKILL)
    if detach and adopter != 1:
        pytest.skip("orphans here go to a process that may be in the same cgroup")
    assert any(f"Process {pid} (sleep)" in note for note in report.notes)


def test_the_whole_system_has_names_and_no_arguments(sonde):
    secret = "hunter2-b7e1"
    script = "printf sonde-test-spin >/proc/self/comm; echo; while :; do :; done"
    with running("sh", "-c", script, secret, env={"SECRET": secret}, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        report = sonde.as_ordinary_user().record("system", "--duration", "300ms", "--tick", "100ms")
    row = report.row("processes", pid=process.pid)
    assert row["command"] == "sonde-test-spin" and 0 < row["cpu_s"] < 1.1 * report.facts["elapsed_s"] + 0.2
    if sonde.is_root():
        assert row["read_bytes"] is None
    texts = definitions_of(report.recording)
    assert b"sonde-test-spin" in texts and secret.encode() not in texts
    assert secret not in next(report.recording.glob("*.ses")).read_text()
    assert len(report.rows("cpus")) == os.cpu_count()
    for cpu in report.rows("cpus"):
        assert cpu["busy_share"] + cpu["stolen_share"] + cpu["idle_share"] == approx(1)


def disk_totals():
    statistics = json.loads(subprocess.check_output(["iostat", "-dk", "-o", "JSON"]))
    disks = statistics["sysstat"]["hosts"][0]["statistics"][0]["disk"]
    return {disk["disk_device"]: 1024 * disk["kB_wrtn"] for disk in disks}


def test_disks_agree_with_iostat(sonde, build_folder):
    """Others may write too, so iostat gives the most that it can be, and the test's own file the least."""
    file = build_folder / f"disk-test-{os.getpid()}"
    before = disk_totals()
    report = sonde.record("system", "dd", "if=/dev/zero", f"of={file}", "bs=1M", "count=16", "conv=fsync")
    file.unlink()
    written = {disk: bytes - before[disk] for disk, bytes in disk_totals().items()}
    if max(written.values(), default=0) < 16 << 20:
        pytest.skip("the build is on no local disk")
    seen = {row["disk"]: row["write_bytes_per_s"] * report.facts["elapsed_s"] for row in report.rows("disks")}
    assert max(seen.values()) > 0.9 * (16 << 20)
    assert all(bytes <= 1.1 * written[disk] for disk, bytes in seen.items())
    for disk in report.rows("disks"):
        # Little's law. Flushes and discards are in the queue too.
        assert disk["queue_depth"] >= 0.9 * (disk["latency_s"] or 0) * disk["requests_per_s"] - 0.1


def test_a_full_listen_queue_is_found(sonde):
    script = """if 1:
        import socket, sys
        port = int(sys.argv[1])
        clients = [socket.socket() for _ in range(8)]
        for client in clients:
            client.setblocking(False)
            client.connect_ex(("127.0.0.1", port))
        server = socket.create_server(("127.0.0.1", 0))
        near, (far, _) = socket.create_connection(server.getsockname()), server.accept()
        for _ in range(500):
            near.sendall(bytes(10000))
            far.recv(10000, socket.MSG_WAITALL)
    """
    with socket.create_server(("127.0.0.1", 0), backlog=1) as server:
        report = sonde.record("system", sys.executable, "-c", script, server.getsockname()[1])
    assert report.row("protocols")["listen_drops"] >= 5
    assert "listen-overflow" in report.findings
    assert report.row("links", link="lo")["sent_bytes_per_s"] * report.facts["elapsed_s"] > 0.95 * 500 * 10000


def test_an_interval_is_whole_ticks(sonde):
    assert "whole number of ticks" in sonde.run("system", "-i", "1", "--tick", "300ms", status=2).stderr
