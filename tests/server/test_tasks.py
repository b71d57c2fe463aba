"""Tasks through the API. The witnesses are the command line, the data folder and /proc."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import wait_until
from serving import serving

COUNT = ["sh", "-c", "i=0; while [ $i -lt 60000 ]; do i=$((i+1)); done"]


def waiter(pid_file, prelude=""):
    """A command that tells its parent's id and its own, and runs until it is ended."""
    return ["sh", "-c",
            f"{prelude}echo $PPID $$ >{pid_file}.new; mv {pid_file}.new {pid_file}; exec sleep 200"]


def pids_in(pid_file):
    wait_until(pid_file.exists)
    return [int(word) for word in pid_file.read_text().split()]


def runs(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_a_task_is_a_recording_and_a_recording_a_task(server, sonde, data):
    made = server.create(name="a 'name' ü", project="p", options={"frequency": 500}, command=COUNT)
    task = server.ended(made)
    assert (made, task["state"], task["end_cause"]) == ("p/a 'name' ü", "finished", "workload exited")
    by_hand = sonde.report(data / made)
    assert server.report(made).json == by_hand.json
    assert by_hand.facts["samples"] > 0 and by_hand.facts["frequency_hz"] == 500
    assert shlex.split(task["command_line"]) == ["sonde", "hotspot", "--frequency", "500", "--", *COUNT]
    assert server.report(made, to="1ms").facts["elapsed_s"] == 0.001

    sonde.run("hotspot", "--output", data / "typed", "--", *COUNT)
    assert {key: task["state"] for key, task in server.tasks().items()} == {
        made: "finished", "-/typed": "finished"}
    compared = json.loads(sonde.run("diff", data / made, data / "typed", "--format", "json").stdout)
    assert server.call("GET", "diff", before=made, after="-/typed") == compared
    assert "not made here" in server.refusal(409, "POST", "tasks/-/typed/again")

    again = server.call("POST", f"tasks/{made}/again", status=201)["id"]
    assert again == f"{made}-2" and server.ended(again)["order"]["command"] == COUNT
    assert "taken" in server.refusal(409, "PATCH", f"tasks/{again}", {"name": "a 'name' ü"})
    moved = server.call("PATCH", f"tasks/{again}", {"name": "b", "project": "q"})
    assert (moved["id"], moved["order"]["project"], moved["order"]["name"]) == ("q/b", "q", "b")
    assert sonde.report(data / "q/b").facts["exit_status"] == 0
    server.call("DELETE", "tasks/q/b")
    assert sorted(os.listdir(data)) == ["p", "sonde-serve.log", "typed"]

    started = [json.loads(line) for line in (data / "sonde-serve.log").read_text().splitlines()]
    assert [(line["task"], line["client"]) for line in started] == [(made, "127.0.0.1"), (again, "127.0.0.1")]
    assert shlex.split(started[0]["command_line"])[-3:] == COUNT

    with ThreadPoolExecutor(50) as clients:
        reports = clients.map(lambda number: server.report(made, to=10 + number % 3), range(50))
        assert {report.facts["samples"] for report in reports} == {by_hand.facts["samples"]}


def test_an_ordinary_user_serves_records_and_deletes(user_sonde, data):
    with serving(user_sonde, data) as server:
        task = server.create("run", command=COUNT, project="mine")
        assert server.ended(task)["end_cause"] == "workload exited"
        assert server.report(task).facts["samples"] > 0
        assert server.fetch("GET", f"tasks/{task}/package")
        assert (data / task).stat().st_uid != 0
        server.call("DELETE", f"tasks/{task}")
    assert os.listdir(data) == ["sonde-serve.log"]


def test_lists_may_be_typed_with_spaces(sonde, data):
    with serving(sonde, data, "--nodes", "a, b", "--host", "one.example, two.example") as server:
        assert server.call("GET", "server")["nodes"] == ["a", "b"]
        assert server.send("GET", "/api/tasks", Host="two.example")[0] == 200
    refusal = sonde.run("serve", "--listen", "127.0.0.1:0", "--nodes", "a b", status=2)
    assert "'a b' is no node" in refusal.stderr


def test_packages_and_perf_data_go_out_and_come_in(server, sonde, folder, data):
    made = server.create(name="first", command=[*COUNT, "hunter2"])
    server.ended(made)
    package = server.fetch("GET", f"tasks/{made}/package")
    assert b"hunter2" in package and b".task" not in package
    assert b"hunter2" not in server.fetch("GET", f"tasks/{made}/package", redact="true")
    copy = server.call("POST", "import", package, 201, name="first")
    assert (copy["id"], copy["state"], copy["order"]) == ("-/first-2", "finished", None)
    assert server.report(copy["id"]).json == server.report(made).json

    perf_data = folder / "perf.data"
    subprocess.run(["perf", "record", "-q", "--no-bpf-event", "-N", "-e", "cpu-clock:u", "-o", perf_data,
                    "--",
                    *COUNT], check=True)
    samples = subprocess.check_output(["perf", "script", "-F", "time", "-i", perf_data]).count(b"\n")
    imported = server.call("POST", "import", perf_data.read_bytes(), 201, name="perf", project="p")
    assert server.report(imported["id"]).facts["samples"] == samples

    assert "notes.bin" in server.refusal(422, "POST", "import", b"\0" * 600, name="notes.bin")
    assert sorted(os.listdir(data)) == ["first", "first-2", "p", "sonde-serve.log"]


def test_the_form_follows_from_the_options(server, sonde):
    analyses = {analysis["name"]: analysis for analysis in server.call("GET", "analyses")["analyses"]}
    for name in ("hotspot", "locks", "numafast"):
        text = sonde.run(name, "--help").stdout
        assert all(f"--{option['name']}" in text for option in analyses[name]["options"])
    assert "dwarf" not in [option["name"] for option in analyses["hotspot"]["options"]]
    frequency, = (option for option in analyses["hotspot"]["options"] if option["name"] == "frequency")
    assert (frequency["type"], frequency["default"], frequency["least"]) == ("integer", "999", 1)

    def check(**order):
        return server.call("POST", "check", {"analysis": "hotspot", "command": "./app 'a b'", **order})

    assert check(directory="/")["command_line"] == "cd / && sonde hotspot -- ./app 'a b'"
    assert check(command="a | b")["command_line"] == "sonde hotspot -- sh -c 'a | b'"
    assert "--frequency 499 " in check(options={"frequency": 499.0})["command_line"]
    assert "--duration" in check(options={"interval": 5, "duration": 1})["problem"]
    assert server.call("GET", "doctor")["tables"]["features"]["rows"]
    assert server.process.pid in [row["pid"]
                                  for row in server.call("GET", "processes")["tables"]["processes"]["rows"]]

    for order, words in [
        ({"analysis": "serve"}, "'analysis' must"),
        ({"options": {"frequency": "fast"}}, "--frequency takes a whole number"),
        ({"options": {"output": "elsewhere"}}, "no option 'output'"),
        ({"options": {"no-stacks": 1}}, "true or false"),
        ({"options": {"max-size": "3G"}}, "at most 2 GiB"),
        ({"command": [1]}, "'command' must"),
        ({"command": []}, "command is empty"),
        ({"analysis": "hpc-perf", "options": {"otf2": "trace"}}, "no option 'otf2'"),
        ({"command": "'open"}, "quote"),
        ({"directory": "/no/such"}, "no folder"),
        ({"runs": 2}, "needs 'every_s'"),
        ({"colour": "red"}, "no member 'colour'"),
    ]:
        assert words in server.refusal(400, "POST", "tasks",
                                       {"analysis": "hotspot", "command": "true", **order})
    assert "JSON object" in server.refusal(400, "POST", "tasks", b"{")
    assert server.tasks() == {}


def test_a_report_is_that_of_the_equal_command_line(server, sonde, data):
    # One process takes the most time, and another the most memory.
    script = f"dd if=/dev/zero of=/dev/null bs=16M count=1; {COUNT[2]}"
    made = server.create("system", options={"sort": "memory"}, command=script)
    ran = server.create("run", command=COUNT)
    server.ended(made)
    plain, ordered = sonde.report(data / made[2:]).json, sonde.report(data / made[2:], "--sort=memory").json
    assert server.report(made).json == ordered != plain == server.report(made, sort="cpu").json
    server.ended(ran)
    as_hotspot = sonde.report(data / ran[2:], "--task", "hotspot")
    assert server.report(ran, analysis="hotspot").json == as_hotspot.json


def test_why_a_task_ended(server, folder):
    lost = server.create(command=["no-such-program"])
    failing = server.create(command="echo out; echo err >&2; exit 3")
    timed = server.create(options={"duration": "50ms"}, command=waiter(folder / "timed"))
    full = server.create("counters", options={"max-size": "4K", "interval": 10},
                         command=waiter(folder / "full"))
    stopped = server.create(options={"interval": "100ms", "duration": 150},
                            command=waiter(folder / "stopped"))
    cancelled = server.create(command=waiter(folder / "cancelled"))

    assert server.ended(lost)["state"] == "failed" and "no-such-program" in server.task(lost)["failure"]
    assert "no result" in server.refusal(409, "GET", f"tasks/{lost}/report")
    assert server.ended(failing)["exit_status"] == 3
    assert server.task(failing)["output"].startswith("out\nerr\n")

    for task, cause in ((timed, "time up"), (full, "size limit")):
        wait_until(lambda: server.task(task)["end_cause"])
        assert (server.task(task)["state"], server.task(task)["end_cause"]) == ("running", cause)
        server.call("POST", f"tasks/{task}/stop")
        assert server.ended(task)["end_cause"] == cause

    command = pids_in(folder / "stopped")[1]
    wait_until(lambda: len(server.report(stopped).json.get("intervals", [])) >= 2)
    assert server.report(stopped).facts["end_cause"] == "still recording"
    assert server.task(stopped)["progress"]["duration_s"] == 150
    assert "running" in server.refusal(409, "DELETE", f"tasks/{stopped}")
    server.call("POST", f"tasks/{stopped}/stop")
    assert server.ended(stopped)["end_cause"] == "stopped" and not runs(command)

    command = pids_in(folder / "cancelled")[1]
    server.call("POST", f"tasks/{cancelled}/cancel")
    task = server.ended(cancelled)
    assert (task["state"], task["has_result"], runs(command)) == ("cancelled", False, False)
    wait_until(lambda: sorted(os.listdir(task["folder"])) == [".task.json", ".task.log"])


def test_a_restart_after_kill_shows_each_true_state(sonde, data, folder):
    with serving(sonde, data) as server:
        ids = {name: server.create(name=name, command=waiter(folder / name))
               for name in ("on", "ends", "dies")}
        ids["later"] = server.create(name="later", command=["true"], start_at=time.time() + 3600)
        pids = {name: pids_in(folder / name) for name in ("on", "ends", "dies")}
        ids["due"] = server.create(name="due", command=["true"], start_at=time.time() + 1, every_s=1, runs=2)
        assert "another 'sonde serve'" in sonde.run("serve", "--data", data, status=125).stderr
        server.end(signal.SIGKILL)

    os.kill(pids["ends"][1], signal.SIGTERM)
    # The shell's parent is Sonde, which leads the task's process group.
    os.killpg(pids["dies"][0], signal.SIGKILL)
    wait_until(lambda: not runs(pids["ends"][0]) and not runs(pids["dies"][0]))
    shutil.copytree(data / "later", data / "copy")
    with sonde.start("hotspot", "--output", data / "typed", "--", *waiter(folder / "typed")) as typed:
        typed_command = pids_in(folder / "typed")[1]
        try:
            with serving(sonde, data) as server:
                wait_until(lambda: server.tasks().get("-/due-2", {}).get("state") == "finished")
                assert {task["name"]: task["state"] for task in server.tasks().values()} == {
                    "on": "running", "ends": "finished", "dies": "cut short", "later": "scheduled",
                    "due": "finished", "due-2": "finished", "copy": "failed", "typed": "running"}
                assert server.report(ids["dies"]).facts["end_cause"] == "cut short"
                assert "command line" in server.refusal(409, "POST", "tasks/-/typed/stop")
                assert server.call("POST", f"tasks/{ids['later']}/cancel")["state"] == "cancelled"
                server.call("POST", f"tasks/{ids['on']}/stop")
                assert server.ended(ids["on"])["end_cause"] == "stopped"
        finally:
            os.kill(typed_command, signal.SIGKILL)
            typed.communicate()


def test_a_task_that_is_being_started_has_not_failed(sonde, data):
    # The start halts at its line in the log, which is a pipe too small for it.
    data.mkdir(mode=0o700)
    os.mkfifo(data / "sonde-serve.log")
    with open(data / "sonde-serve.log", "r+b", buffering=0) as log, serving(sonde, data) as server:
        with ThreadPoolExecutor() as pool:
            made = pool.submit(server.create, name="slow", command=["true", "x" * 100_000])
            log.read(1)
            state = server.task("-/slow")["state"]
            while not log.read(1 << 20).endswith(b"\n"):
                pass
        assert (state, server.ended(made.result())["state"]) == ("running", "finished")


def test_the_disk_keeps_its_floor(sonde, data, folder, as_root):
    data.mkdir()
    small_disk = ("unshare", "--mount", "sh", "-c",
                  f'mount -t tmpfs -o size=16m,mode=700 none {data} && exec "$@"',
                  "-")
    with serving(sonde.under(*small_disk), data, "--min-free", "8M") as server:
        task = server.create(command=waiter(folder / "pids", f"head -c 9M /dev/zero >{data}/filler; "))
        command = pids_in(folder / "pids")[1]
        wait_until(lambda: server.task(task)["end_cause"])
        assert server.task(task)["end_cause"] == "low disk" and runs(command)
        limit, = re.findall(r"--max-size=(\d+)", server.report(task).facts["command"])
        assert int(limit) <= 8 << 20
        assert "keeps 8" in server.refusal(507, "POST", "tasks", {"analysis": "hotspot", "command": "true"})
        assert "keeps 8" in server.refusal(507, "POST", "import", b"")
