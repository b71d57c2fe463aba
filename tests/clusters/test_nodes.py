"""--nodes and `sonde node`, through OpenSSH."""

import json
import os
import signal
import tarfile
from pathlib import Path

import pytest

from harness import TIMEOUT_S, wait_until

AWKWARD = ["two words", "$(touch made)", "`touch made`", "'", '"', "; touch made", "*", "\\", "é", ""]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def start_sleepers(sonde, cluster, folder, names, *options):
    """Sonde, once each node has sent records, and the ids of what its workloads have detached."""
    script = "setsid sleep 600 & echo $! > $(hostname).pid; wait"
    process = sonde.start("system", "--nodes", ",".join(names), "-o", "nodes", "-i", "200ms", "--no-report",
                          *options, "--", "sh", "-c", script, env=cluster.env)

    def has_begun(name):
        records, pid = folder / f"nodes/node-{name}/records", folder / f"{name}.pid"
        assert process.poll() is None, process.stderr.read()
        return records.exists() and records.stat().st_size > 8 and pid.exists() and pid.read_text()

    wait_until(lambda: all(has_begun(name) for name in names))
    return process, {name: int((folder / f"{name}.pid").read_text()) for name in names}


def test_nodes_are_recorded_compared_and_packed(sonde, cluster, folder):
    # Only b fills 96 MiB. The others fill enough to hide the Sonde that their shell was before its exec.
    script = '''printf '<%s>\\n' "$@"
                [ $(hostname) = b ] && size=96M || size=32M
                dd if=/dev/zero of=/dev/null bs=$size count=1; exit 4'''
    report = sonde.record("system", "--nodes", "a,b,c,stranger", "--package", "--", "sh", "-c", script, "sh",
                          *AWKWARD, env=cluster.env, status=4)
    lines = report.process.stdout.splitlines()
    for name in "abc":
        assert [line for line in lines if line.startswith(name)] == [f"{name}: <{word}>" for word in AWKWARD]
        assert len(list(cluster[name].home.glob(".cache/sonde/*/sonde"))) == 1
        assert os.listdir(cluster[name].temporary) == []
    assert not (folder / "made").exists()
    rows = [(row["node"], row["host"], row["state"], row["exit_status"]) for row in report.rows("nodes")]
    assert rows == [*((name, name, "done", 4) for name in "abc"), ("stranger", None, "failed", None)]
    assert "Host key verification failed" in report.row("nodes", node="stranger")["cause"]
    assert report.row("spread", figure="Largest process")["odd"] == "b"
    assert ("odd-one-out", "node b") in [(found["id"], found["where"]) for found in report.json["findings"]]
    assert report.row("spread", figure="Largest process")["least"] < 64 << 20

    (report.recording / ".task.log").write_text("the server's")
    sonde.run("report", "-i", f"{report.recording}.tar", "--output", "unpacked")
    assert sonde.report(folder / "unpacked").rows("nodes") == report.rows("nodes")
    assert sonde.report(folder / "unpacked", "--part", "c").facts["host"] == "c"
    assert "no node or rank 'd'" in sonde.run("report", "-i", "unpacked", "--part", "d", status=2).stderr

    sonde.run("report", "-i", report.recording, "--redact", "-o", "redacted.tar")
    with tarfile.open(folder / "redacted.tar") as package:
        assert not [name for name in package.getnames() if ".task" in name or "node-a" in name]
    assert b"stranger" not in (folder / "redacted.tar").read_bytes()


def test_a_node_that_drops_or_hangs_fails_alone(sonde, cluster, folder):
    process, sleepers = start_sleepers(sonde, cluster, folder, "abc", "--node-timeout", "4")
    session = json.loads((folder / "nodes/nodes.ses").read_text())
    assert session["started_us"] > 0 and session["interval_ns"] == 200e6
    so_far = sonde.report(folder / "nodes")
    assert so_far.facts["end_cause"] == "still recording"
    assert {row["state"] for row in so_far.rows("nodes")} == {"recording"}

    cluster["b"].drop_connections()
    with cluster["c"].unplugged():
        wait_until(lambda: not is_running(sleepers["b"]) and not is_running(sleepers["c"]))
        wait_until(lambda: "did not answer" in (folder / "nodes/nodes.ses").read_text())
    assert is_running(sleepers["a"])
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=TIMEOUT_S)
    assert not is_running(sleepers["a"])
    wait_until(lambda: not any(os.listdir(cluster[name].temporary) for name in "abc"))

    rows = sonde.report(folder / "nodes").rows("nodes")
    assert [(row["state"], row["cause"]) for row in rows] == [
        ("done", "interrupted"), ("cut short", "the connection was lost"),
        ("cut short", "it did not answer for 4 s")]
    assert all(row["elapsed_s"] > 0 for row in rows)


def test_nothing_outlives_a_killed_sonde(sonde, cluster, folder):
    process, _ = start_sleepers(sonde, cluster, folder, "a")
    process.kill()
    process.communicate()
    wait_until(lambda: not cluster["a"].processes())
    assert os.listdir(cluster["a"].temporary) == []
    assert sonde.report(folder / "nodes").facts["end_cause"] == "cut short"


@pytest.mark.parametrize("names, complaint", [
    ("-oProxyCommand=touch made", "is no node"),
    ("a;touch made", "is no node"),
    ("user@-a", "too odd"),
    ("a,,b", "is no node"),
    ("a, a", "twice"),
])
def test_a_name_cannot_be_an_option_or_a_command(sonde, folder, names, complaint):
    process = sonde.run("system", f"--nodes={names}", "-d", "1", env={"PATH": str(folder)}, status=2)
    assert complaint in process.stderr
    assert os.listdir(folder) == []


def test_a_script_hears_of_a_node_that_failed(sonde, folder):
    # With no ssh on the PATH, only this machine is reached.
    report = sonde.record("system", "--nodes", ".,a", "--", "/bin/true", env={"PATH": str(folder)},
                          status=125)
    assert [row["state"] for row in report.rows("nodes")] == ["done", "failed"]


def test_the_summary_has_a_node_s_totals_and_not_one_cpu_s(sonde, as_root):
    summary = sonde.record("counters", "--nodes", ".", "-d", "200ms")
    own = sonde.report(summary.recording, "--part", ".").row("totals", metric="cpu_time")
    assert summary.row("nodes", node=".")["metric:cpu_time"] == own["value"] >= 0
    assert "odd-one-out" not in summary.findings


def test_this_machine_needs_no_ssh(sonde, folder):
    process = sonde.run("node", ".", "system", "--format=json", "--output-file=-", "--", "/bin/sh", "-c",
                        "exit 5", env={"PATH": str(folder), "TMPDIR": str(folder)}, status=5)
    assert json.loads(process.stdout)["facts"]["exit_status"] == 5
    assert "recorded in" not in process.stderr
    assert os.listdir(folder) == []


def test_a_workload_on_this_node_ignores_no_signal(sonde):
    """Those from 32 on are the C library's own."""
    output = sonde.run("system", "--nodes", ".", "--no-report", "grep", "Sig[BI]", "/proc/self/status").stdout
    assert [int(line.split()[-1], 16) % 2**31 for line in output.splitlines()] == [0, 0]
