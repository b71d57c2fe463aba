"""The workload runs as it would alone, and a recording survives what ends it."""

import json
import os
import re
import select
import signal
import subprocess
from contextlib import contextmanager

import pytest
from pytest import approx

from harness import TIMEOUT_S, wait_until


@pytest.fixture(scope="module")
def shares(program):
    return program("known_shares.c", "-pthread")


@contextmanager
def recording_forever(sonde, shares, *options):
    """Sonde, in a process group of its own, once it has flushed samples; and the workload's id."""
    script = f"echo $$; exec {shares} forever"
    process = sonde.start("hotspot", "-o", "rec", *options, "sh", "-c", script, start_new_session=True)
    workload = int(process.stdout.readline())
    try:
        wait_until(lambda: (sonde.folder / "rec/records").stat().st_size > 500)
        yield process, workload
    finally:
        try:
            os.kill(workload, signal.SIGKILL)
        except ProcessLookupError:
            pass
        process.communicate()


def is_alive(pid):
    with open(f"/proc/{pid}/stat") as status:
        return status.read().rpartition(")")[2].split()[0] != "Z"


@pytest.mark.parametrize(
    "script, status", [("exit 0", 0), ("exit 7", 7), ("kill -SEGV $$", 128 + signal.SIGSEGV)]
)
def test_exit_status_is_the_workloads(sonde, script, status):
    assert sonde.record("hotspot", "sh", "-c", script, status=status).facts["exit_status"] == status


@pytest.mark.parametrize("command, status", [("no-such-program", 127), ("/etc/passwd", 126)])
def test_command_that_cannot_run_leaves_nothing(sonde, folder, command, status):
    assert command in sonde.run("hotspot", command, status=status).stderr
    assert not list(folder.iterdir())


def test_workload_keeps_its_surroundings(optimised_sonde):
    script = "env; cat; ls /proc/self/fd; cat /proc/self/limits; grep -E '^(Sig[BI]|Umask)' /proc/self/status"
    sonde = optimised_sonde.under(
        "env", "--ignore-signal=HUP,CHLD", "--block-signal=USR1", "prlimit", "--nofile=64:"
    )
    options = {"input": "typed\n", "env": {"LC_ALL": "de_DE.UTF-8"}}
    profiled = sonde.run("hotspot", "--no-report", "sh", "-c", script, **options).stdout
    assert profiled == sonde.execute([*sonde.command()[:-1], "sh", "-c", script], **options).stdout


def test_ctrl_c_gives_a_normal_report(sonde, shares):
    with recording_forever(sonde, shares) as (process, _):
        os.killpg(process.pid, signal.SIGINT)
        assert re.search(r"alpha +known_shares", process.stdout.read())
        assert process.wait() == 128 + signal.SIGINT
    assert sonde.report("rec").facts["end_cause"] == "interrupted"


def test_sonde_killed(sonde, shares):
    with recording_forever(sonde, shares) as (process, workload):
        process.kill()
        process.wait()
        assert is_alive(workload)
    report = sonde.report("rec")
    assert report.facts["end_cause"] == "cut short" and any("cut short" in note for note in report.notes)
    assert report.share("alpha") > 0.8
    # The next run clears away what this one could not.
    sonde.run("hotspot", "true")


def test_lost_samples_are_shown(sonde, shares):
    with recording_forever(sonde, shares) as (process, workload):

        def used_ticks():
            with open(f"/proc/{workload}/stat") as status:
                return int(status.read().split()[13])

        process.send_signal(signal.SIGSTOP)
        before = used_ticks()
        wait_until(lambda: used_ticks() > before + 60)
        process.send_signal(signal.SIGCONT)
    report = sonde.report("rec")
    assert report.facts["lost_samples"] > 300
    assert report.share("[lost samples]") * report.facts["cpu_s"] == approx(
        report.facts["lost_samples"] / 999, rel=0.2
    )
    assert any("--frequency" in note for note in report.notes)


def test_workload_that_removes_the_recording(sonde, shares):
    sonde.run("hotspot", "-o", "rec", "sh", "-c", f"{shares} tree 900; rm -r rec; {shares} tree 300")
    assert sonde.report("rec").facts["sampled_cpu_s"] == approx(1.2, rel=0.15)


def test_signal_for_the_whole_job(sonde):
    script = "trap '' USR1; kill -USR1 0; sleep 0.1; exit 3"
    report = sonde.record("hotspot", "sh", "-c", script, status=3, start_new_session=True)
    assert report.facts["end_cause"] == "workload exited"


def test_sonde_holds_no_pipe_of_the_workloads_open(sonde):
    ours, theirs = os.pipe()
    script = f"exec {theirs}>&-; read go"
    process = sonde.start("hotspot", "bash", "-c", script, pass_fds=[theirs], stdin=subprocess.PIPE)
    os.close(theirs)
    try:
        assert select.select([ours], [], [], TIMEOUT_S)[0] and os.read(ours, 1) == b""
    finally:
        os.close(ours)
        process.communicate("go\n")


def test_proc_of_another_namespace_is_refused(optimised_sonde, as_root):
    refusal = optimised_sonde.under("unshare", "--pid", "--fork").run("hotspot", "true", status=125)
    assert "/proc" in refusal.stderr


def test_max_size(sonde, program):
    report = sonde.record(
        "hotspot", "--max-size", "8K", "-f", 9999, "--no-stacks", program("busy.c"), "clock", 2000
    )
    assert report.facts["end_cause"] == "size limit" and report.facts["samples"] > 100
    assert sum(file.stat().st_size for file in report.recording.iterdir()) <= 8192


def test_full_disk(sonde, folder, shares, as_root):
    (folder / "disk").mkdir()
    fill = f"{shares} tree 1500; cat /dev/zero >disk/filler; {shares} tree 3000; echo done >&2"
    script = 'mount -t tmpfs -o size=256k none disk && "$@"; status=$?; cp -r disk/rec .; exit $status'
    process = sonde.under("unshare", "--mount", "sh", "-c", script, "sh").run(
        "hotspot", "-o", "disk/rec", "--format", "json", "--output-file", "-", "sh", "-c", fill
    )
    assert "done" in process.stderr
    for facts in (json.loads(process.stdout)["facts"], sonde.report("rec").facts):
        assert facts["end_cause"] == "disk full" and facts["samples"] > 450
    assert sonde.report("rec").share("alpha") > 0.4


def test_earlier_recording_is_never_overwritten(sonde, folder):
    sonde.run("hotspot", "-o", "rec", "true")
    before = {file: file.read_bytes() for file in (folder / "rec").iterdir()}
    assert "earlier recording" in sonde.run("hotspot", "-o", "rec", "touch", "ran", status=2).stderr
    sonde.run("report", "-i", "rec", "--output-file", "rec/records", status=2)
    assert before == {file: file.read_bytes() for file in (folder / "rec").iterdir()}
    assert not (folder / "ran").exists() and (folder / "rec").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("damage", ["flip", "foreign", "session", "missing"])
def test_damaged_input_gets_one_line(sonde, folder, shares, damage):
    sonde.run("hotspot", "-o", "rec", shares, "tree", 50)
    records = folder / "rec/records"
    if damage == "flip":
        data = bytearray(records.read_bytes())
        data[100] ^= 1
        records.write_bytes(data)
    elif damage == "session":
        (folder / "rec/rec.ses").write_text('{"sonde_format": 1, ')
    process = sonde.run(
        "report", "-i", {"foreign": shares, "missing": "nothing"}.get(damage, "rec"), status=125
    )
    assert (process.stdout, len(process.stderr.splitlines())) == ("", 1)


@pytest.mark.parametrize(
    "arguments, named",
    [
        (["--bogus"], "--bogus"),
        (["-d", "soon"], "soon"),
        (["-f", "0"], "--frequency"),
        (["-c", "9999"], "9999"),
        (["-e", "nonsense"], "nonsense"),
        (["-r", "both"], "user|kernel|all"),
        (["-p", "1", "-G", "x"], "only one"),
        (["-s", "/nonexistent"], "/nonexistent"),
        (["--from", "2", "--to", "1"], "range"),
    ],
)
def test_wrong_usage_runs_nothing(sonde, folder, arguments, named):
    assert named in sonde.run("hotspot", *arguments, "touch", "ran", status=2).stderr
    assert not list(folder.iterdir())


def test_descriptor_limits(optimised_sonde, shares, as_root):
    events = [
        "-e",
        "cpu-clock,task-clock,page-faults,minor-faults,major-faults,cs,migrations,alignment-faults",
    ]
    report = optimised_sonde.under("prlimit", "--nofile=12:").record("hotspot", *events, shares, "tree", 200)
    assert report.share("alpha") > 0.4
    refusal = (
        optimised_sonde.under("prlimit", "--nofile=14:14").run("hotspot", *events, shares, status=125).stderr
    )
    assert "Too many open files" in refusal and "14" in refusal


def test_small_limit_on_locked_memory(optimised_sonde, user_sonde, shares):
    sonde = optimised_sonde.under("prlimit", "--memlock=65536").as_ordinary_user()
    report = sonde.record("hotspot", "-f", 2000, shares, "tree", 300)
    assert report.share("alpha") > 0.3
    assert any("perf_event_mlock_kb" in note for note in report.notes)


def test_recording_has_neither_environment_nor_stack(sonde, shares):
    report = sonde.record("hotspot", shares, "tree", 100, env={"TOKEN": "hunter2hunter2"})
    data = (report.recording / "records").read_bytes()[8:]
    plain = (report.recording / f"{report.recording.name}.ses").read_bytes()
    definitions = b""
    while data:
        kind, size = (int.from_bytes(data[at:at + 4], "little") for at in (4, 8))
        definitions += data[32:32 + size] if kind == 1 else b""
        data = data[32 + size:]
    plain += subprocess.run(["zstd", "-dc"], input=definitions, capture_output=True).stdout
    assert b"alpha" in plain and b"hunter2" not in plain


@pytest.mark.parametrize("kind", ["secret", "fifo", "device"])
def test_source_paths_reach_only_what_the_process_could_read(sonde, folder, program, kind, as_root):
    target = folder / "source.c"
    if kind == "secret":
        target.write_text("classified\n" * 200)
        target.chmod(0o600)
    elif kind == "fifo":
        os.mkfifo(target)
    else:
        target.symlink_to("/dev/zero")
    (folder / "app.c").write_text(
        f'#include "burn.h"\n#line 50 "{target}"\nint main(void) {{ BURN(300); }}\n'
    )
    subprocess.run(["gcc", "-O2", "-g", "-I", program.sources, "app.c", "-o", "app"], cwd=folder, check=True)

    report = sonde.record("hotspot", "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "./app")
    assert report.rows("lines")[0]["file"] == str(target)
    assert report.rows("lines")[0]["text"] is None
    if kind == "secret":
        # Nor does root's own reading of the file, for another program, open it to this one.
        (folder / "own.c").write_text((folder / "app.c").read_text().replace("#line 50", "#line 150"))
        sonde.execute(["gcc", "-O2", "-g", "-I", program.sources, "own.c", "-o", "own"], check=True)
        script = "./own; sleep 1; setpriv --reuid=65534 --regid=65534 --clear-groups ./app"
        lines = sonde.record("hotspot", "sh", "-c", script).rows("lines", file=str(target))
        assert {row["line"]: row["text"] for row in lines} == {150: "classified", 50: None}
