"""Reports of jobs whose every call is given, so that each figure follows by arithmetic."""

import itertools
import json
import random
import re
import shutil
import subprocess
from collections import Counter

import pytest
from pytest import approx

from job_script import (ABORTED, RUNNING, call, cancelled, collective, done, generate, posted, probed, rank,
                        receive, samples, send, stencil)


@pytest.fixture
def job(build_folder, folder):
    numbers = itertools.count()

    def recording(lines, level="graphic", ranks=None):
        lines = list(lines)
        ranks = ranks or sum(line.startswith("rank") for line in lines)
        program = build_folder / "tests/hpc_perf/generated_job"
        return generate(program, folder / f"job-{next(numbers)}", ranks, level, lines)

    return recording


def late_sender(late=2):
    return [rank(0, 2.2), call("MPI_Send", 80, late, late + 0.1, send(1, 1000), function="produce"),
            rank(1, 2.2), call("MPI_Recv", 88, 0.1, late + 0.1, receive(0, 1000), function="consume")]


def late_receiver(late=2):
    return [rank(0, 2.2), call("MPI_Send", 80, 0.1, late + 0.1, send(1)),
            rank(1, 2.2), call("MPI_Recv", 88, late, late + 0.1, receive(0))]


def uneven(others=1):
    """Rank 2 works for 4 s, and then all meet."""
    for number, work in enumerate((others, others, 4, others)):
        yield from (rank(number, 5), samples("assemble", 7, 1), samples("solve", 12, work - 1),
                    call("MPI_Allreduce", 30, work, 4.5, collective()))


def blocking(name="MPI_Recv"):
    return [line for number in (0, 1) for line in (rank(number, 3), call(name, 9, 2, 3))]


def chatter(size=16):
    return [line for number in (0, 1)
            for line in (rank(number, 2), call("MPI_Isend", 9, 1, 2, send(1 - number, size), count=100000))]


def team(second=1, entries=10, wait="join", serial=0):
    """A region of 4 s, in which thread 0 works throughout."""
    return [rank(0, 4 + serial), samples("read_input", 3, serial),
            call("work", 1, 0, 4, in_team=True, count=entries, function="sweep"),
            call("work", 1, 0, second, thread=1, in_team=True, count=entries, function="sweep"),
            call(wait, 1, second, 4, thread=1, in_team=True, count=entries, function="sweep")]


def bound(first="0"):
    return [rank(0, 2, first), rank(1, 2, "0"), rank(2, 2, "0", host="b")]


def on_cores(count, second):
    return [rank(0, 2, "0"), f"cores {count}", rank(1, 2, second)]


@pytest.mark.parametrize("finding, level, faulty, mended, where, words", [
    ("late-sender", "graphic", late_sender(), late_sender(0.1), "consume at app.c:88",
     "Rank 1 waits 1.90 s in MPI_Recv at app.c:88 because rank 0 sends late, in MPI_Send at .*:80.*950 ms"),
    ("late-receiver", "graphic", late_receiver(), late_receiver(0.1), "step at app.c:80",
     "Rank 0 waits 1.90 s in MPI_Send at app.c:80 because rank 1 receives late.*950 ms"),
    ("collective-wait", "graphic", [*uneven()], [*uneven(4)], "step at app.c:30",
     "9.00 s.*is rank 2.*2.25 s"),
    ("rank-imbalance", "detail", [*uneven()], [*uneven(4)], "solve at app.c:12", "Rank 2 .* 2.25 s"),
    ("rank-imbalance", "summary", [*uneven()], [*uneven(4)], "rank 2", "2.25 s"),
    ("blocking-calls", "detail", blocking(), blocking("MPI_Waitall"), "step at app.c:9", "up to 1.00 s"),
    ("blocking-calls", "summary", blocking(), blocking("MPI_Waitall"), "MPI_Recv", "up to 1.00 s"),
    ("mpi-bound", "summary", blocking(), [rank(0, 3)], None, "66.7%"),
    ("tiny-messages", "detail", chatter(), chatter(65536), "step at app.c:9", "200,000 times.*998 ms"),
    ("thread-imbalance", "detail", team(), team(4), "sweep at app.c:1", "37.5%.*1.50 s"),
    ("thread-imbalance", "summary", team(), team(4), None, "1.50 s"),
    ("tiny-regions", "detail", team(entries=10**6), team(), "sweep at app.c:1", "4.00 µs.*1.50 s"),
    ("lock-contention", "detail", team(wait="lock"), team(), "sweep at app.c:1", "1.50 s"),
    ("serial-code", "detail", team(4, serial=6), team(4), "read_input at app.c:3", "6.00 s.*3.00 s"),
    ("shared-cpus", "detail", [rank(0, 2), f"starved {10**9}"], [rank(0, 2), f"starved {10**8}"],
     "rank 0 on a",
     "waited 1.00 s"),
    ("oversubscribed", "summary", bound(), bound("1"), "rank 0 on a", "2(.00)? threads for each.*1.00 s"),
    ("shared-cores", "summary", on_cores(2, "2"), on_cores(2, "1"), "rank 0 on a",
     "2(.00)? threads on each.*1.00 s"),
    ("shared-cores", "summary", on_cores(2, "2"), on_cores(1, "1"), "rank 0 on a", "CPU 0"),
])
def test_a_finding_names_place_and_gain_and_is_silent_once_mended(sonde, job, finding, level, faulty, mended,
                                                                  where, words):
    found = sonde.report(job(faulty, level)).findings[finding]
    assert found["where"] == where
    assert re.search(words, found["evidence"]), found["evidence"]
    assert finding not in sonde.report(job(mended, level)).findings


def test_efficiencies_and_times_of_uneven_ranks(sonde, job):
    report = sonde.report(job(uneven()))
    # Outside MPI: 1.5, 1.5, 4.5 and 1.5 s of 5.
    expected = {"run_s": 5, "load_balance": 0.5, "communication_efficiency": 0.9, "parallel_efficiency": 0.45,
                "mpi_s": 2.75, "openmp_efficiency": None, "cpi": None}
    assert {name: report.facts[name] for name in expected} == approx(expected)
    assert [row["mpi_s"] for row in report.rows("ranks")] == approx([3.5, 3.5, 0.5, 3.5])
    solve = report.row("functions", function="solve")
    assert [solve[column] for column in ("least_s", "mean_s", "most_s", "most_rank")] == approx(
        [0, 0.75, 3, 2])
    step = report.rows("critical_path")[0]
    assert (step["step"], step["rank"]) == ("work before MPI_Allreduce at app.c:30", 2)
    assert [step["time_s"], step["excess_s"]] == approx([4, 2.25])
    assert len(report.rows("worst_calls")) == 1


def test_the_times_of_a_hybrid_rank_add_up(sonde, job):
    report = sonde.report(job([*team(serial=6), call("MPI_Barrier", 5, 8, 9),
                               call("MPI_File_write", 6, 9, 10)]))
    assert {row["part"]: row["mean_s"] for row in report.rows("time")} == approx({
        "Compute": 6.5, "In parallel regions": 2.5, "On one thread": 4, "MPI": 2, "Synchronisation": 1,
                                                                                  "I/O": 1,
        "OpenMP waiting": 1.5, "Barriers": 1.5})
    # The threads work for 4 + 4 + 1 s of 2 x 10.
    assert [report.facts[name] for name in ("parallel_efficiency", "serial_s", "parallel_s")] == approx(
        [0.45, 6, 4])


def test_teams_crowd_their_cpus_only_while_they_run(sonde, job):
    report = sonde.report(job([rank(0, 100, "0"), *team()[2:]], "detail"))
    assert report.row("ranks")["crowding_gain_s"] == approx(4 / 2)
    assert "oversubscribed" not in report.findings


def test_the_work_between_quick_polls_is_not_time_in_mpi(sonde, job):
    report = sonde.report(job([rank(0, 2), f"polls 100000 {10**8}", call("MPI_Test", 9, 1, 2), rank(1, 1)]))
    assert {row["step"]: row["time_s"] for row in report.rows("critical_path")} == approx(
        {"work before MPI_Test at app.c:9": 1.9, "MPI_Test at app.c:9": 0.1})
    drawn_s = sum(row["end_s"] - row["start_s"]
                  for row in report.rows("timeline", lane="rank 0", state="MPI"))
    assert drawn_s == approx(0.1, abs=0.01)


def waits(report):
    return {(row["kind"], row["line"], row["cause_line"]): round(row["wait_s"], 6)
            for row in report.rows("waits")}


def test_receives_match_in_the_order_of_their_posting(sonde, job):
    report = sonde.report(job([
        rank(0, 9), call("MPI_Send", 1, 2, 2.1, send(1, tag=7)), call("MPI_Send", 2, 3, 3.1, send(1)),
        call("MPI_Send", 3, 5, 5.1, send(1)), call("MPI_Send", 4, 7, 7.1, send(1)),
        call("MPI_Send", 5, 8, 8.1, send(1, tag=9)),
        rank(1, 9), call("MPI_Irecv", 10, 0, 0.1, posted(1)), call("MPI_Irecv", 11, 0.1, 0.2, posted(2)),
        call("MPI_Irecv", 12, 0.2, 0.3, posted(3)),
        call("MPI_Waitall", 13, 0.3, 0.4, cancelled(1)),
        call("MPI_Waitall", 14, 1, 5.2, receive(0, request=3)),
        call("MPI_Waitall", 15, 0.5, 5.3, receive(0, request=2), thread=1),
        call("MPI_Probe", 16, 6, 7.2, probed(0)), call("MPI_Recv", 17, 7.2, 7.3, receive(0)),
        call("MPI_Recv", 18, 7.3, 7.4, receive(0, tag=7))]))
    assert waits(report) == {("late sender", 14, 3): 4, ("late sender", 15, 2): 2.5,
                             ("late sender", 16, 4): 1}
    assert (report.facts["matched_messages"], report.facts["unmatched_messages"]) == (4, 1)


def test_a_send_that_does_not_block_waits_for_nobody(sonde, job):
    assert not waits(sonde.report(job([rank(0, 3), call("MPI_Isend", 1, 0, 2, send(1)),
                                       rank(1, 3), call("MPI_Recv", 2, 1, 2, receive(0))])))


def test_a_collective_waits_only_for_the_ranks_that_it_needs(sonde, job):
    report = sonde.report(job([
        rank(0, 9), call("MPI_Bcast", 1, 1, 1.1, collective(0)), call("MPI_Reduce", 2, 3, 5.1, collective(0)),
        call("MPI_Iallreduce", 3, 6, 6.1, collective(request=1)), call("MPI_Waitall", 4, 7, 8.1, done(1)),
        rank(1, 9), call("MPI_Bcast", 1, 0, 2.1, collective(0)), call("MPI_Reduce", 2, 4, 4.1, collective(0)),
        call("MPI_Iallreduce", 3, 8, 8.1, collective(request=1)), call("MPI_Waitall", 4, 8.1, 8.2, done(1)),
        rank(2, 9), call("MPI_Bcast", 1, 2, 2.1, collective(0)), call("MPI_Reduce", 2, 5, 5.1, collective(0)),
        call("MPI_Iallreduce", 3, 6, 6.1, collective(request=1)), call("MPI_Waitall", 4, 8.5, 8.6, done(1))]))
    state = "collective wait"
    assert waits(report) == {(state, 1, 1): 1, (state, 2, 2): 2, (state, 4, 3): 1}


@pytest.mark.parametrize("work, knock_on", [(0.5, 0.5), (1, 1), (3, 1)])
def test_a_late_message_is_charged_with_the_wait_at_the_next_collective(sonde, job, work, knock_on):
    """Rank 1 starts its work after rank 0 has done 1 s. The wait before the barrier is of no account."""
    end = 2 + work
    report = sonde.report(job([
        rank(0, end), call("MPI_Send", 1, 0.5, 0.5, send(1)), call("MPI_Barrier", 2, 1, 1, collective()),
        call("MPI_Send", 3, 2, 2, send(1)), call("MPI_Allreduce", 4, 2, end, collective()),
        rank(1, end), call("MPI_Recv", 1, 0, 0.5, receive(0)), call("MPI_Barrier", 2, 1, 1, collective()),
        call("MPI_Recv", 3, 1, 2, receive(0)), call("MPI_Allreduce", 4, end, end, collective())]))
    assert {row["line"]: row["gain_s"] for row in report.rows("waits")} == approx(
        {1: 0.25, 3: (1 + knock_on) / 2, 4: (work - knock_on) / 2})
    assert ("collective-wait" in report.findings) == (work > 1)


def relay(order, works):
    """Each rank works only once the one before it has sent. Also gives the end."""
    lines, time = {}, 0
    for place, number in enumerate(order):
        lines[number] = [call("MPI_Recv", 1, 0, time, receive(order[place - 1]))] if place else []
        time += works[number]
        if place + 1 < len(order):
            lines[number].append(call("MPI_Send", 2, time, time, send(order[place + 1])))
    return [line for number in sorted(order)
            for line in (rank(number, time if number == order[-1] else time - 0.001), *lines[number])], time


def test_the_critical_path_follows_a_relay(sonde, job):
    chance = random.Random(8)
    order, works = chance.sample(range(12), 12), [chance.randint(1, 99) / 100 for _ in range(12)]
    lines, end = relay(order, works)
    recording = job(lines)
    report = sonde.report(recording)
    assert [row["critical_s"] for row in report.rows("ranks")] == approx(works)
    assert [row["from"] for row in report.rows("timeline_path")] == [f"rank {number}" for number in order]
    waiting = sum(itertools.accumulate(works[number] for number in order[:-1]))
    assert "chain of ranks" in report.findings["late-sender"]["advice"]
    row = report.row("waits")
    assert [row["wait_s"], row["passed_on_share"]] == approx(
        [waiting, 1 - (end - works[order[-1]]) / waiting])


def test_the_timeline_and_a_part_of_it(sonde, job):
    recording = job(late_sender())
    report = sonde.report(recording)
    assert [(row["state"], row["end_s"]) for row in report.rows("timeline", lane="rank 1")] == [
        ("compute", 0.1), ("late sender", 2), ("MPI", 2.1), ("compute", 2.2)]
    message = report.row("timeline_messages")
    assert [message[column] for column in ("from", "to", "start_s", "end_s", "bytes")] == [
        "rank 0", "rank 1", 2, 2.1, 1000]
    text = sonde.run("report", "-i", recording, env={"COLUMNS": "80"}).stdout
    assert max(map(len, text.splitlines())) <= 80
    assert re.search(r"rank 1 +█{2,3}s{51,53}m{2,3}█{2,3}\n", text)

    part = sonde.report(recording, "--from", "500ms", "--to", "750ms")
    assert [part.facts["elapsed_s"], part.row("waits")["wait_s"]] == approx([0.25, 0.25])
    assert "ranks" not in part.json["tables"] and not part.findings
    for option in ("--from=1", "--otf2=trace"):
        assert "-L graphic" in sonde.run("report", "-i", job(late_sender(), "detail"), option,
                                         status=2).stderr


def test_ranks_that_are_missing_or_ended_early_are_named(sonde, job):
    recording = job([rank(0, 3, stage=RUNNING), call("MPI_Recv", 88, 1, 3), rank(1, 2, stage=ABORTED),
                     rank(3, 3), rank(4, 3)], ranks=6)
    with open(recording / "rank-4/records", "r+b") as file:
        file.seek(60)
        file.write(b"damage")
    report = sonde.report(recording)
    assert report.findings["missing-ranks"]["where"] == "ranks 2,4-5"
    assert report.facts["unfinished_ranks"] == [0, 1]
    assert "Rank 1 called MPI_Abort after 2.00 s" in report.findings["ranks-ended-early"]["evidence"]
    assert [row["ended"] for row in report.rows("ranks")] == ["in MPI_Recv at app.c:88", "aborted", None]
    assert not sonde.report(job(late_sender())).findings.keys() & {"missing-ranks", "ranks-ended-early"}


def test_the_call_that_a_killed_rank_hung_in_is_drawn(sonde, job):
    report = sonde.report(job([rank(0, 4, stage=RUNNING), call("MPI_Recv", 88, 1, 1.5), "killed",
                               call("MPI_Recv", 88, 2, 4)]))
    assert [(row["state"], row["end_s"]) for row in report.rows("timeline")] == [
        ("compute", 1), ("MPI", 1.5), ("compute", 2), ("MPI", 4)]


def test_a_run_is_no_shorter_than_its_calls(sonde, job):
    report = sonde.report(job([rank(0, 3, stage=RUNNING), call("MPI_Recv", 88, 0, 4)], "summary"))
    assert report.row("mpi_functions")["share"] == 1


def test_many_ranks_are_grouped(sonde, job):
    recording = job(stencil(320, 4, 2))
    report = sonde.report(recording)
    assert [(row["ranks"], row["count"]) for row in report.rows("groups")] == [
        ("0,64,…,256", 5), ("1-63,65-127,129-191,193-255,257-319", 315)]
    assert len(report.rows("pairs")) == 320 * 4 and report.facts["matched_messages"] == 320 * 4 * 2
    assert sum(row["bytes"] for row in report.rows("blocks")) == 320 * 4 * 2 * 4096
    assert report.row("calls", rank=77, call="MPI_Isend")["bytes"] == 4 * 2 * 4096
    assert len(sonde.run("report", "-i", recording).stdout.splitlines()) < 150
    chosen = sonde.report(recording, "--rank", "7,300")
    assert {row["lane"] for row in chosen.rows("timeline")} == {"rank 7", "rank 300"}


def test_a_comparison_and_a_redacted_package(sonde, job, folder):
    before, after = job(late_sender()), job(late_sender(1))
    tables = json.loads(sonde.run("diff", before, after, "--format", "json").stdout)["tables"]
    assert [row["change_s"] for row in tables["waits"]["rows"]] == approx([-1])
    tables = json.loads(sonde.run("diff", before, job(late_receiver()), "--format", "json").stdout)["tables"]
    assert {row["kind"]: row["change_s"] for row in tables["waits"]["rows"]} == approx(
        {"late sender": -1.9, "late receiver": 1.9})

    crowded = job([rank(0, 2, "0", "secret1"), rank(1, 2, "0", "secret2")])
    sonde.run("report", "-i", crowded, "--redact", "--package", "-o", folder / "shared.tar")
    shutil.rmtree(crowded)
    report = sonde.report(folder / "shared.tar")
    assert report.facts["hosts"] == 2 and "secret" not in json.dumps(report.json["tables"])


def test_otf2_print_reads_the_export(sonde, job, folder):
    sonde.run("report", "-i", job(stencil(4, 2, 3)), "--otf2", "trace")
    printed = subprocess.run(["otf2-print", "-Werror", "-A", folder / "trace/traces.otf2"], check=True,
                             text=True,
                             capture_output=True)
    assert not printed.stderr and "INVALID" not in printed.stdout
    events = Counter(line.split()[0]
                     for line in printed.stdout.splitlines() if line.startswith(("MPI_", "ENTER")))
    assert events == {"ENTER": 4 * 3 * 6, "MPI_ISEND": 24, "MPI_ISEND_COMPLETE": 24, "MPI_IRECV_REQUEST": 24,
                      "MPI_IRECV": 24, "MPI_COLLECTIVE_BEGIN": 12, "MPI_COLLECTIVE_END": 12}
    assert re.search(r"MPI_ISEND +3 +2000 +Receiver: 0 .*Tag: 0, Length: 4096", printed.stdout)
    assert "exists" in sonde.run("report", "-i", job(late_sender()), "--otf2", "trace", status=2).stderr
