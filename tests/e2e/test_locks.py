"""`sonde locks`, on programs that time their own waits."""

import json
import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Sonde, new_folder, running, wait_until

ROUNDS = 8
KINDS = {"index_lock": "rwlock", "config_lock": "rwlock", "spin_lock": "spin lock", "pool": "semaphore"}
# A thread may lose its CPU between its own reading of the clock and Sonde's.
noisy = pytest.mark.flaky(reruns=2)


def truths(output, key):
    lines = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    return [line for line in lines if key in line]


def named(report, table, column, name):
    """The one row with this name, which may go on with a file and a line."""
    row, = [row for row in report.rows(table) if row[column].split(",")[0] == name]
    return row


def main_site(report, lock, role):
    return report.rows("sites", lock=lock, role=role)[0]


@pytest.fixture(scope="module")
def waits(program):
    return program("waits.c", "-pthread")


@pytest.fixture(scope="module")
def static_waits(program):
    return program("waits.c", "-pthread", "-static")


@pytest.fixture
def kinds(sonde_binary, public_folder, waits):
    user = Sonde(sonde_binary, new_folder(public_folder, 0o777)).as_ordinary_user()
    return user.record("locks", "--interval", "200ms", "--", waits, "kinds")


def check_futex_operations(report):
    expected = truths(report.process.stdout, "object")
    assert len(expected) >= 3
    for truth in expected:
        row, = [row for row in report.rows("idle", kind="futex") if row["object"].startswith(truth["object"])]
        assert (row["waits"], row["wait_s"]) == (1, pytest.approx(truth["wait_s"], rel=0.05))


@noisy
def test_an_ordinary_user_gets_the_times_of_every_kind_of_lock(sonde, waits):
    report = sonde.as_ordinary_user().record("locks", "--", waits, "kinds")
    expected = truths(report.process.stdout, "lock")
    assert len(report.rows("locks")) == len(expected) == 11
    for truth in expected:
        row = named(report, "locks", "lock", truth["lock"])
        assert (row["kind"], row["waits"]) == (KINDS.get(truth["lock"], "mutex"), ROUNDS)
        assert row["wait_s"] == pytest.approx(truth["wait_s"], rel=0.05)
        assert row["longest_wait_s"] == pytest.approx(truth["longest_s"], rel=0.05)
        if row["kind"] == "semaphore":
            assert row["held_s"] is None
        else:
            # The first hold counts only from the first wait.
            assert ROUNDS * 0.0045 < row["held_s"] < truth["held_s"] * 1.05 + 0.002
    truth, = truths(report.process.stdout, "object")
    assert report.row("idle", object="work_ready")["wait_s"] == pytest.approx(truth["wait_s"], rel=0.05)


def test_locks_are_ranked_and_have_waiters_and_holders(kinds):
    times = [row["wait_s"] for row in kinds.rows("locks")]
    assert times == sorted(times, reverse=True)
    assert kinds.facts["lock_wait_s"] == pytest.approx(sum(times))
    assert not kinds.rows("locks", lock="quiet_lock")
    for row in kinds.rows("locks"):
        waiter, holder = (main_site(kinds, row["lock"], role) for role in ("waiter", "holder"))
        assert waiter["function"] in ("quick_lookup", "lock_timed")
        assert waiter["wait_s"] == pytest.approx(row["wait_s"])
        assert holder["function"] == "slow_update"
        assert 0.02 < holder["wait_s"] <= row["wait_s"]
    assert kinds.row("paths", lock="table_lock", role="holder")["path"] == "writer → slow_update"
    path = kinds.row("paths", lock="table_lock", role="waiter")["path"]
    assert path.startswith("main → ") and path.endswith("reader → quick_lookup")


def test_idle_waiting_is_kept_apart(kinds):
    idle = {row["object"].split(",")[0]: (row["kind"], row["waiter"]) for row in kinds.rows("idle")}
    assert idle == {
        "work_ready": ("condition", "await_work"), "arrivals": ("wake-up", "await_work"),
        "all_done": ("barrier", "await_work"), "sleep in nap": ("sleep", "nap"),
        "sleep in slow_update": ("sleep", "slow_update"),
    }
    assert named(kinds, "idle", "object", "sleep in nap")["wait_s"] >= 0.09
    assert all(row["longest_wait_s"] <= row["wait_s"] * 1.01 for row in kinds.rows("idle"))


@noisy
def test_a_sleep_has_one_name_though_its_stack_is_late_or_never_comes(sonde, waits):
    report = sonde.record("locks", "--interval", "20ms", "--", waits, "sleeps")
    counts = sorted((row["object"].split(",")[0], row["waits"]) for row in report.rows("idle"))
    assert counts == [("sleep in descend", 200), ("sleep in doze", 1000)]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_first_wait_after_chroot_has_its_name(sonde, waits):
    row = sonde.record("locks", "--", waits, "jail").row("idle")
    assert (row["object"].split(",")[0], row["waits"]) == ("sleep in doze", 20)


@noisy
def test_getting_a_mutex_back_after_a_condition_is_contention(sonde, program):
    woken = program("woken.c", "-pthread")
    report = sonde.record("locks", "--", woken, 10_000)
    truth_s = float(report.process.stdout)
    assert report.row("locks", lock="news_lock")["wait_s"] == pytest.approx(truth_s, rel=0.05)
    assert main_site(report, "news_lock", "holder")["function"] == "announce"
    assert main_site(report, "news_lock", "waiter")["function"] == "read_news"
    assert sonde.record("locks", "--", woken, 0).findings == {}


def test_a_producer_that_waits_for_room_is_idle(sonde, waits):
    report = sonde.record("locks", "--", waits, "queue")
    assert (report.rows("locks"), report.findings) == ([], {})
    assert report.row("idle", object="free_slots")["waits"] > 0


def test_a_semaphore_stays_a_lock_in_a_sub_report_that_has_one_of_its_waits(sonde, waits):
    report = sonde.record("locks", "--interval", "10ms", "--", waits, "pooled", 40)
    pool = report.row("locks", lock="pool")
    in_parts_s = sum(part["facts"]["lock_wait_s"] for part in report.json["intervals"])
    assert pool["wait_s"] - in_parts_s <= pool["longest_wait_s"] * 1.01


def test_a_python_thread_that_waits_for_work_is_in_no_deadlock(sonde):
    script = ("import queue, threading, time\n"
              "threading.Thread(target=queue.Queue().get, daemon=True).start()\n"
              "time.sleep(0.5)")
    report = sonde.record("locks", "--", "/usr/bin/python3", "-S", "-c", script)
    assert "stuck-on-lock" not in report.findings
    assert max(row["longest_wait_s"] for row in report.rows("idle", kind="wake-up")) > 0.4


def test_intervals_add_up_and_a_later_report_can_choose(sonde, kinds):
    parts = [part["facts"] for part in kinds.json["intervals"]]
    assert len(parts) > 2
    # A semaphore's first wait is idle in a sub-report that has no other.
    assert kinds.facts["lock_waits"] - sum(part["lock_waits"] for part in parts) in (0, 1)
    assert sum(part["lock_wait_s"] + part["idle_wait_s"] for part in parts) == pytest.approx(
        kinds.facts["lock_wait_s"] + kinds.facts["idle_wait_s"], rel=0.001)
    assert sonde.report(kinds.recording, "--lock", "cache").row("locks")["lock"] == "cache+0x40"
    refused = sonde.run("report", "-i", kinds.recording, "--lock", "quiet", status=2)
    assert "no thread waited" in refused.stderr
    text = sonde.run("report", "-i", kinds.recording, env={"COLUMNS": "80"}).stdout
    assert "slow_update" in text and max(map(len, text.splitlines())) <= 80
    flame = sonde.report(kinds.recording, "--table", "holder_stacks", "--lock", "table").rows("holder_stacks")
    assert [flame[0]["function"], flame[-1]["function"]] == ["table_lock", "slow_update"]


def test_the_program_behaves_as_it_does_alone(sonde, program):
    edges = program("waits_edges.c", "-pthread")
    with ThreadPoolExecutor() as pool:
        alone = pool.submit(subprocess.run, [edges], stdout=subprocess.PIPE, text=True, timeout=60)
        report = sonde.record("locks", "--", edges, status=3)
    assert report.process.stdout == alone.result().stdout
    assert report.process.stdout.count("\n") > 80
    assert report.row("idle", object="ancient")["waits"] == 1
    # One wait was cancelled, and the other left by a jump, half a second before the end.
    for name in ("never", "abandoned"):
        assert report.row("idle", object=name)["wait_s"] < report.facts["elapsed_s"] - 0.5


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_cplusplus_is_shown_by_its_own_functions(sonde, program, level):
    report = sonde.record("locks", "--", program("waits.cpp", "-std=c++17", "-pthread", level))
    locks = {row["lock"].split(",")[0]: row for row in report.rows("locks")}
    assert {name: row["kind"] for name, row in locks.items()} == {
        "store::table_lock": "mutex", "store::index_lock": "rwlock",
        "taken in store::quick_lookup<std::recursive_mutex>": "mutex",
    }
    for row in locks.values():
        assert row["holder"].startswith("store::slow_update")
        assert main_site(report, row["lock"], "waiter")["function"].startswith("store::quick_lookup")
    assert report.row("idle", kind="condition")["object"] == "store::changed"


def test_an_ordinary_user_sees_the_locks_of_rust(sonde, program, folder):
    subprocess.run(["/usr/bin/rustc", "-g", "-O", program.sources / "waits.rs"], cwd=folder, check=True)
    report = sonde.as_ordinary_user().record("locks", "--", folder / "waits")
    assert report.row("locks", kind="mutex")["lock"] == "waits::TABLE"
    assert report.row("locks", kind="rwlock")["lock"].startswith("taken in waits::main")
    assert all(row["holder"].startswith("waits::slow_update") for row in report.rows("locks"))
    assert report.row("idle", kind="condition")["object"] == "waits::CHANGED"


@noisy
def test_the_library_sees_every_futex_operation(sonde, waits):
    check_futex_operations(sonde.record("locks", "--", waits, "futex"))


def check_deadlock(report, least_s):
    for lock, holder, waiter in ("left_lock", "go_left", "go_right"), ("right_lock", "go_right", "go_left"):
        assert least_s < report.row("locks", lock=lock)["wait_s"] <= report.facts["elapsed_s"] * 1.05
        assert main_site(report, lock, "holder")["function"] == holder
        assert main_site(report, lock, "waiter")["function"] == waiter
    assert "stuck-on-lock" in report.findings


def test_a_program_killed_in_a_deadlock_shows_both_sides(sonde, waits):
    check_deadlock(sonde.record("locks", "--", waits, "deadlock", 700, status=137), 0.5)


@noisy
def test_children_count_for_as_long_as_they_live(sonde, waits):
    report = sonde.record("locks", "--", waits, "family")
    row = report.row("locks", lock="table_lock")
    assert (row["instances"], row["waits"]) == (3, 3 * ROUNDS)
    truth_s = sum(truth["wait_s"] for truth in truths(report.process.stdout, "lock"))
    assert row["wait_s"] == pytest.approx(truth_s, rel=0.05)
    assert 0.05 < report.row("locks", lock="left_lock")["wait_s"] < 0.5


@noisy
def test_a_mutex_counter_is_told_to_be_atomic_and_diff_shows_the_gain(sonde, waits):
    before, after = (sonde.record("locks", "--", waits, scene, 2_000_000) for scene in ("mutex", "atomic"))
    assert before.findings["lock-contention"]["where"] == "counter_lock"
    assert "use an atomic" in before.findings["lock-contention"]["advice"]
    assert before.row("locks")["holds"] < 4 * 2_000_000 * 1.5
    assert (after.rows("locks"), after.findings) == ([], {})
    diff = json.loads(sonde.run("diff", before.recording, after.recording, "--format", "json").stdout)
    row, = diff["tables"]["locks"]["rows"]
    assert (row["lock"], row["wait_s_before"]) == ("counter_lock", before.facts["lock_wait_s"])
    assert diff["facts"]["lock_wait_s_after"] == 0


@noisy
def test_rare_long_holds_show_among_many_short_ones(sonde, waits):
    report = sonde.record("locks", "--", waits, "stalls", 200_000)
    assert report.row("locks")["long_hold_share"] > 0.5
    assert "slow now and then" in report.findings["lock-contention"]["advice"]


def test_a_crowd_behind_a_long_section_gets_both_kinds_of_advice(sonde, waits):
    report = sonde.record("locks", "--", waits, "crowd", 20)
    assert "section in hog smaller" in report.findings["lock-contention"]["advice"]
    assert "fewer threads" in report.findings["oversubscribed"]["advice"]


def ask_memcached(address, requests):
    with socket.create_connection(address) as connection, connection.makefile("rwb") as stream:
        for _ in range(requests):
            stream.write(b"set key 0 0 60000\r\n" + b"x" * 60000 + b"\r\nget key\r\n")
            stream.flush()
            assert stream.readline() == b"STORED\r\n"
            assert stream.readline() == b"VALUE key 0 60000\r\n"
            assert stream.read(60007).endswith(b"x\r\nEND\r\n")


def test_memcached_serves_as_ever_and_its_waits_are_named(sonde, folder):
    ports, user = folder / "ports", sonde.as_ordinary_user()
    server = [shutil.which("memcached"), "-l", "127.0.0.1", "-p", "-1", "-U", "0", "-t", "4", "-A"]
    with user.start("locks", "--output", "served", "--no-report", "--", *server,
                    env={"MEMCACHED_PORT_FILENAME": str(ports)}) as process:
        wait_until(ports.exists)
        address = "127.0.0.1", int(ports.read_text().split()[2])
        try:
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(ask_memcached, [address] * 8, [300] * 8))
        finally:
            with socket.create_connection(address) as connection:
                connection.sendall(b"shutdown\r\n")
        process.communicate()
    report = sonde.report(folder / "served")
    assert report.facts["exit_status"] == 0
    assert report.rows("locks")
    assert {"condition", "sleep"} <= {row["kind"] for row in report.rows("idle")}
    assert report.facts["idle_wait_s"] > report.facts["elapsed_s"]
    assert all(row["module"].endswith("/memcached") for row in report.rows("sites"))


def test_a_static_program_needs_privilege_and_is_told_so(sonde, static_waits):
    process = sonde.as_ordinary_user().run("locks", "--", static_waits, "one", status=125)
    assert "futex calls of a static program" in process.stderr and process.stdout == ""


@noisy
def test_tracepoints_time_a_static_program(sonde, static_waits, as_root):
    report = sonde.record("locks", "--", static_waits, "kinds,futex")
    assert report.facts["method"] == "futex"
    for truth in truths(report.process.stdout, "lock"):
        if truth["lock"].endswith(("_lock", "0x40")) and truth["lock"] != "spin_lock":
            row = report.row("locks", lock=truth["lock"], kind=KINDS.get(truth["lock"], "mutex"))
            assert (row["holder"], row["held_s"]) == ("slow_update", None)
            assert row["wait_s"] == pytest.approx(truth["wait_s"], rel=0.05)
    assert report.row("idle", kind="condition")["object"] == "work_ready"
    report.process.stdout = report.process.stdout.replace('"object": "work_ready"', '"": 0')
    check_futex_operations(report)


def test_attaching_finds_a_deadlock_that_began_before(sonde, waits, as_root):
    with running(waits, "deadlock", 100_000, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        check_deadlock(sonde.record("locks", "--pid", process.pid, "--duration", "0.6"), 0.4)
