"""What the library counts of MPI, against arithmetic and Open MPI's own monitoring."""

import os
import re
import signal
import subprocess
from collections import Counter, defaultdict

import pytest

from harness import ROOT, TIMEOUT_S
from measured import ABORTED, FINALISED, QUIET_MPI, RUNNING

both = pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
SEND, RECEIVE, POSTED, PROBED, COLLECTIVE, PUT, GET, DONE, CANCELLED = range(9)
WAY_SENT, WAY_PUT, WAY_GOT = range(3)
INT = 4
POLLS = ("Testsome", "Testall")


def line_of(source, text):
    lines = (ROOT / "tests/programs" / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def calls_command(program, mpi):
    binary = program("mpi_calls.c", "-pthread", compiler=f"mpicc.{mpi}")
    return f"mpirun.{mpi}", "-n", "3", str(binary), "file"


def expected_calls(rank):
    """Of mpi_calls.c: each function's count, and the integers that it moved."""
    calls = {
        "Init_thread": (1, 0), "Finalize": (1, 0),
        "Send": (10 + 1 + 1 + 60, 10 * 25 + 1 + 60 * 5),
        "Recv": (11 + 2, 250 + 50 + 60) if rank == 0 else (11, 250),
        "Sendrecv": (1, 2 * 12),
        "Irecv": (400 + 1 + 1 + 60, 400 * 3 + 1 + 60 * 5), "Isend": (400, 400 * 3),
        "Waitall": (1 + 6, 0), "Waitany": (201, 0), "Cancel": (1, 0), "Wait": (3 + 61, 0),
        "Recv_init": (1, 0), "Send_init": (1, 0), "Start": (5, 5 * 7), "Startall": (5, 5 * 7),
        "Request_free": (2, 0), "Issend": (1, 9), "Mprobe": (1, 0), "Mrecv": (1, 9),
        "Allreduce": (1, 6), "Bcast": (2, 11 + (13 if rank else 0)), "Reduce": (1, 2),
        "Gatherv": (1, rank + 1), "Scatter": (1, 5 if rank else 15), "Allgather": (1, 4),
        "Alltoallv": (1, 6), "Reduce_scatter": (1, 6),
        "Ialltoall": (1, 6), "Cart_create": (1, 0), "Neighbor_alltoall": (1, 6), "Barrier": (1, 0),
        "Comm_split": (1, 0), "Intercomm_create": (1, 0), "Comm_dup": (3, 0), "Comm_free": (3, 0),
        "Win_allocate": (1, 0), "Win_fence": (3, 0), "Put": (1, 16), "Get": (1, 8), "Fetch_and_op": (1, 1),
        "Win_free": (1, 0),
        "File_open": (2, 0), "File_close": (2, 0), "File_write_at_all": (1, 100), "File_read_at": (1, 50),
    }
    if rank:
        calls["Ssend"] = (1, 60 if rank == 1 else 50)
    return {name: (count, INT * integers) for name, (count, integers) in calls.items()}


@both
@pytest.mark.parametrize("level", ["summary", "graphic"])
def test_counts_and_bytes_are_exact(measure, program, mpi, level):
    run = measure(level, *calls_command(program, mpi))
    assert [(rank.record["rank"], rank.record["ranks"], rank.record["stage"]) for rank in run.ranks] == [
        (number, 3, FINALISED) for number in range(3)]
    for number, rank in enumerate(run.ranks):
        calls = rank.calls()
        assert all(calls.pop(poll)[0] for poll in POLLS)
        assert calls == expected_calls(number)
        assert re.fullmatch(r"(Open MPI v|MPICH )[\d.]+", rank.record["library"])
        times = [rank.record[f"{moment}_ns"] for moment in ("began", "initialised", "finalising", "seen")]
        assert times == sorted(times) and rank.record["peak_bytes"] > 1 << 20
    assert not [note for note in run.notes if "MPI" in note]


@both
def test_no_bytes_go_past_the_edge_of_a_grid(measure, program, mpi):
    binary = program("mpi_edges.c", compiler=f"mpicc.{mpi}")
    ranks = measure("summary", f"mpirun.{mpi}", "-n", "3", str(binary)).ranks
    expected = {"Neighbor_alltoall": [3, 6, 3], "Neighbor_alltoallv": [7, 12, 5],
                "Neighbor_allgather": [0, 0, 0], "Ineighbor_allgather": [2, 2, 2]}
    assert {name: [rank.calls()[name][1] / INT for rank in ranks] for name in expected} == expected


@both
def test_results_are_unchanged(measure, program, mpi, folder):
    command = calls_command(program, mpi)
    alone = subprocess.check_output(command, cwd=folder, env={**os.environ, **QUIET_MPI}, text=True,
                                    timeout=TIMEOUT_S)
    assert alone.count("is finalised") == 3
    for level in ("summary", "graphic"):
        assert sorted(measure(level, *command).process.stdout.splitlines()) == sorted(alone.splitlines())


@both
def test_pairs_are_of_world_ranks_and_sites_have_lines(measure, program, mpi):
    for number, rank in enumerate(measure("graphic", *calls_command(program, mpi)).ranks):
        right, left = (number + 1) % 3, (number + 2) % 3
        pairs = {
            (right, WAY_SENT): [10 + 1 + 400 + 5 + 1 + 1 + 60, INT * (250 + 24 + 1200 + 35 + 9 + 1 + 300)],
            (right, WAY_PUT): [2, INT * 17], (right, WAY_GOT): [1, INT], (left, WAY_GOT): [1, INT * 8],
        }
        if number:
            messages, size = pairs.get((0, WAY_SENT), (0, 0))
            pairs[0, WAY_SENT] = [messages + 1, size + INT * (60 if number == 1 else 50)]
        assert rank.pairs == pairs
        line = line_of("mpi_calls.c", "ring's send")
        ring = [send for send in rank.named("MPI_Send") if send["site"][2] == line]
        assert sum((send["sizes"] for send in ring), Counter()) == {(100).bit_length(): 10}
        assert all(activity["site"][1].endswith("mpi_calls.c") or "thread" in activity["site"][0]
                   for activity in rank.activities)


@both
def test_events_match_across_ranks(measure, program, mpi):
    ranks = measure("graphic", *calls_command(program, mpi)).ranks
    sent, received, met = defaultdict(list), defaultdict(list), defaultdict(dict)
    for number, rank in enumerate(ranks):
        for _, send in rank.transfers(SEND):
            sent[send["key"], number, send["peer"], send["tag"]].append(send["bytes"])
        for _, receive in rank.transfers(RECEIVE):
            received[receive["key"], receive["peer"], number, receive["tag"]].append(receive["bytes"])
        for event, part in rank.transfers(COLLECTIVE):
            met[part["key"], part["size"]].setdefault(number, []).append(event["activity"]["name"])
        begun, ended = (sorted(filter(None, (transfer["request"] for _, transfer in rank.transfers(*kinds))))
                        for kinds in ((SEND, POSTED, COLLECTIVE), (RECEIVE, DONE, CANCELLED)))
        assert begun == ended == list(range(1, len(begun) + 1))
        assert len(rank.transfers(CANCELLED)) == 1
    assert sum(map(len, sent.values())) == 3 * 478 + 2
    assert {key: sorted(sizes) for key, sizes in sent.items()} == {
        key: sorted(sizes) for key, sizes in received.items()}
    # The world, the ring, the inter-communicator and the window.
    assert len(met) == 4
    for (_, size), names in met.items():
        assert list(names.values()) == [names[0]] * size
    assert [send["members"] for _, send in ranks[2].transfers(SEND) if send["bytes"] == 200] == ["2,0"]


@both
def test_events_add_up_to_the_totals(measure, program, mpi):
    for rank in measure("graphic", *calls_command(program, mpi)).ranks:
        for activity in rank.activities:
            events = [event for event in rank.events if event["activity"] is activity]
            assert sum(event["calls"] for event in events) == activity["count"]
            assert sum(event["spent_ns"] for event in events) == pytest.approx(
                activity["spent_ns"], rel=0.01, abs=1000 + activity["count"])


@both
def test_each_fortran_binding_is_counted_once(measure, program, mpi):
    binary = program("mpi_bindings.f90", "-fno-optimize-sibling-calls", "-w", compiler=f"mpif90.{mpi}")
    run = measure("detail", f"mpirun.{mpi}", "-n", "2", binary)
    assert run.process.stdout.splitlines() == ["total 48"] * 2
    assert len(run.ranks) == 2
    for rank in run.ranks:
        assert rank.calls() == {
            "Init": (1, 0), "Sendrecv_replace": (1, 40), "Allreduce": (3, 36), "Waitall": (1, 0),
            "Irecv": (1, 12), "Send": (1, 12), "Wait": (2, 0), "Isend": (1, 8), "Recv": (1, 8),
            "Barrier": (1, 0), "Finalize": (1, 0)}
        lines = (ROOT / "tests/programs/mpi_bindings.f90").read_text().splitlines()
        misplaced = {activity["name"]: lines[activity["site"][2] - 1] for activity in rank.activities
                     if f"call {activity['name']}(" not in lines[activity["site"][2] - 1]}
        # As objdump shows, gfortran 12 gives this call the line of its subroutine.
        assert misplaced in ({}, {"MPI_Wait": "subroutine with_module(rank, total)"})


PYTHON_RING = """
from mpi4py import MPI
world = MPI.COMM_WORLD
for _ in range(5):
    world.Sendrecv_replace(bytearray(300), dest=1 - world.rank, source=1 - world.rank)
world.Allreduce(MPI.IN_PLACE, [bytearray(16), MPI.INT])
"""


def test_python_loads_mpi_privately(measure):
    run = measure("detail", "mpirun.openmpi", "-n", "2", "/usr/bin/python3", "-c", PYTHON_RING)
    assert len(run.ranks) == 2
    for number, rank in enumerate(run.ranks):
        calls = rank.calls()
        assert (calls["Sendrecv_replace"], calls["Allreduce"]) == ((5, 1500), (1, 16))
        assert rank.record["stage"] == FINALISED
        assert rank.pairs == {(1 - number, WAY_SENT): [5, 1500]}


MELT = """
lattice fcc 0.8442
region box block 0 6 0 6 0 6
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 3.0 1
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
fix 1 all nve
run 30
"""


def test_lammps_pairs_agree_with_open_mpis_monitoring(measure, folder):
    (folder / "melt").write_text(MELT)
    monitoring = {"OMPI_MCA_pml": "ob1,monitoring", "OMPI_MCA_pml_monitoring_enable": "2",
                  "OMPI_MCA_pml_monitoring_enable_output": "3",
                  "OMPI_MCA_pml_monitoring_filename": str(folder / "seen")}
    run = measure("detail", "mpirun.openmpi", "-n", "2", "lmp", "-in", folder / "melt", "-log", "none",
                  env=monitoring)
    assert len(run.ranks) == 2
    for number, rank in enumerate(run.ranks):
        seen = (folder / f"seen.{number}.prof").read_text()
        found = re.findall(r"^E\t\d+\t(\d+)\t(\d+) bytes\t(\d+) msgs", seen, re.M)
        assert found
        assert rank.pairs == {(int(peer), WAY_SENT): [int(count), int(size)] for peer, size, count in found}


@pytest.fixture
def fates(program):
    return program("mpi_fates.c", "-fno-optimize-sibling-calls", compiler="mpicc.mpich")


def test_a_rank_that_aborts_is_on_record(measure, fates):
    rank, = measure("summary", fates, "abort", status=7).ranks
    assert rank.record["stage"] == ABORTED
    assert rank.calls() == {"Init": (1, 0), "Sendrecv_replace": (1000, 4000), "Abort": (1, 0)}


def test_failed_calls_move_nothing_and_a_handler_may_abort(measure, fates):
    rank, = measure("detail", fates, "fail", status=7).ranks
    assert (rank.record["stage"], rank.calls()["Send"]) == (ABORTED, (2, 0))


def test_large_counts_and_persistent_collectives(measure, fates):
    calls = measure("summary", fates, "mpi-4").ranks[0].calls()
    assert (calls["Alltoallv"], calls["Allreduce_init"], calls["Start"]) == ((1, 20), (1, 0), (2, 56))


def test_partitions_are_one_message(measure, fates):
    rank, = measure("detail", fates, "partitions").ranks
    calls = rank.calls()
    assert calls["Start"] == calls["Startall"] == (1, 12 * INT)
    assert calls["Pready"] == calls["Pready_range"] == (1, 0)
    assert rank.pairs == {(0, WAY_SENT): [1001, 1012 * INT]}


def test_a_persistent_request_is_followed_to_its_new_handle(measure, program):
    rank, = measure("summary", program("mpi_fates.c", compiler="mpicc.openmpi"), "restart").ranks
    assert rank.calls()["Start"] == rank.calls()["Recv"] == (3, 300000)


def test_a_killed_rank_shows_the_call_that_it_hung_in(measure, fates):
    rank, = measure("graphic", fates, "hang", options=("--call-stack",), status=128 + signal.SIGKILL).ranks
    assert rank.record["stage"] == RUNNING
    hung, = (activity for activity in rank.activities if activity["is_under_way"])
    assert (hung["name"], hung["site"][2]) == ("MPI_Recv", line_of("mpi_fates.c", "// hangs"))
    assert hung["spent_ns"] > 0 and rank.events[-1]["activity"] is hung
    assert {talk["stack"][1][2]: talk["count"] for talk in rank.named("MPI_Sendrecv_replace")} == {
        line_of("mpi_fates.c", f"talk({count})"): count for count in (400, 600)}


def test_events_outlast_their_ring(measure, fates):
    rank, = measure("graphic", fates, "flood").ranks
    assert len(rank.transfers(SEND)) == len(rank.transfers(RECEIVE)) == 25000
    assert rank.calls()["Sendrecv_replace"] == (25000, 25000 * INT)


def test_mpi_with_no_calls_is_noted(measure, fates):
    run = measure("summary", fates, "idle")
    assert not run.ranks and any("MPI was loaded, but no call" in note for note in run.notes)


def test_another_mpi_is_left_alone_and_noted(measure, program):
    stubs = program("mpi_stubs.c", "-shared", "-fPIC", name="libstubs.so")
    script = f"import ctypes\nctypes.CDLL('{stubs}').start()"
    run = measure("summary", "/usr/bin/python3", "-c", script)
    assert run.process.stdout == "sent 3 with tag 5, which gave 42\n"
    assert not run.ranks and any("MPI was not measured" in note for note in run.notes)


def test_it_needs_no_perf_events_and_leaves_no_trace_in_the_environment(sonde, program, fates):
    forbidden = sonde.under(program("forbid_perf.c"))
    script = f"env | grep -c -e LD_PRELOAD -e link_order; {fates} end"
    report = forbidden.record("hpc-perf", "-L", "detail", "--", "sh", "-c", script, env=QUIET_MPI)
    assert report.process.stdout.split()[0] == "0"
    assert report.row("calls", call="MPI_Sendrecv_replace")["count"] == 1000
