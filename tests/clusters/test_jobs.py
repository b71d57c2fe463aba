"""The ranks of a real launcher make one recording."""

import json
import os
import re

import pytest

from cluster import write_program
from harness import Report
from slurm import slurm

ENV = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "OMPI_MCA_pml": "ob1",
       "OMPI_MCA_btl": "self,vader,tcp", "OMPI_MCA_rmaps_base_oversubscribe": "1",
       "OMPI_MCA_hwloc_base_binding_policy": "none", "OMPI_MCA_mpi_yield_when_idle": "1"}
ROUNDS = 5


@pytest.fixture(scope="session")
def ring(program):
    return lambda library: program("mpi_job.c", compiler=f"mpicc.{library}")


@pytest.fixture
def job(sonde, folder):
    """Runs a command in which `job.sonde` stands for Sonde's words, and gives the report that it writes."""

    def run(*command, status=0, env={}):
        process = sonde.execute([str(word) for word in command], env=ENV | env)
        assert status in (None, process.returncode), process.stderr
        assert "Sanitizer" not in process.stderr and "runtime error" not in process.stderr, process.stderr
        report = folder / "job.json"
        text = report.read_text()
        report.unlink()
        return Report(text, process=process)

    run.sonde = lambda *words: [sonde.binary, *words, "--format=json", f"--output-file={folder}/job.json"]
    return run


def check_ring(report, ranks):
    # Each round moves the tokens on by one rank.
    assert f"token {-ROUNDS % ranks}\n" in report.process.stdout
    calls = report.rows("calls", call="MPI_Sendrecv_replace")
    assert [(row["rank"], row["count"]) for row in calls] == [(rank, ROUNDS) for rank in range(ranks)]
    assert {row["call"] for row in report.rows("calls")} <= {
        "MPI_Init", "MPI_Comm_rank", "MPI_Comm_size", "MPI_Sendrecv_replace", "MPI_Barrier", "MPI_Finalize"}
    assert not report.facts["missing_ranks"] and not report.facts["cut_short_ranks"]
    assert not report.facts["unfinished_ranks"]


def test_a_killed_rank_is_named_and_the_others_are_reported(job, ring, sonde, folder):
    report = job("mpirun.mpich", "-n", 3, *job.sonde("hpc-perf", "-o", "job"), ring("mpich"), ROUNDS,
                 "kill", 1, status=None)
    assert report.process.returncode != 0
    assert report.findings["ranks-ended-early"]["where"] == "rank 1"
    assert report.facts["exit_status"] == 128 + 9
    assert [row["count"] for row in report.rows("calls", call="MPI_Sendrecv_replace")] == [ROUNDS] * 3

    (folder / "job/rank-2").rename(folder / "elsewhere")
    later = sonde.report(folder / "job")
    assert later.facts["missing_ranks"] == [2]
    assert [row["rank"] for row in later.rows("ranks")] == [0, 1]

    rank = {"PMI_RANK": "2", "PMI_SIZE": "3", "PMI_JOBID": "another"}
    assert "never overwritten" in sonde.run("hpc-perf", "-o", "job", "true", env=rank, status=2).stderr


def test_sonde_starts_a_launcher_of_two_programs_and_one_aborts(job, ring):
    program = [ring("openmpi"), ROUNDS, "abort", 1]
    report = job(*job.sonde("hpc-perf"), "mpirun.openmpi", "-n", 1, *program, ":", "-n", 1, *program,
                 status=7)
    assert "Rank 1 called MPI_Abort" in report.findings["ranks-ended-early"]["evidence"]
    assert [row["rank"] for row in report.rows("ranks")] == [0, 1]


def test_any_task_makes_a_job_if_asked(job):
    report = job(*job.sonde("system", "--job"), "mpirun.mpich", "-n", 2, "sh", "-c", "exit $((PMI_RANK * 3))",
                 status=3)
    assert [(row["rank"], row["exit_status"]) for row in report.rows("ranks")] == [(0, 0), (1, 3)]


@pytest.mark.parametrize("command", [
    "mpirun -np 2 --mca btl self -x sh --oversubscribe @ app -n 3 : --wdir sh @ sh",
    "env A=mpirun mpiexec -genv A sh -env B=1 --unknown 4 -l @ app",
    "srun -n4 -J sh --mpi=pmi2 -l @ app sh",
])
def test_sonde_goes_before_each_program_of_a_launcher(sonde, folder, command):
    for name in ("mpirun", "mpiexec", "srun"):
        write_program(folder / "bin" / name, 'echo "$*"')
    words = command.replace("@ ", "").split()
    process = sonde.run("hpc-perf", *words, env={"PATH": f"{folder}/bin:{os.environ['PATH']}"}, status=125)
    assert command.endswith(" " + re.sub(r"\S+/sonde hpc-perf --as-rank-in \S+", "@", process.stdout.strip()))
    assert "no rank was recorded" in process.stderr
    assert os.listdir(folder) == ["bin"]


def test_two_hosts_with_no_shared_folder_and_clocks_far_apart(job, ring, cluster):
    words = [*job.sonde("hpc-perf", "-L", "graphic", "--mpi-only", "-o", "apart"), ring("openmpi"), ROUNDS]
    report = job(*cluster["a"].enter(cluster.local), "mpirun.openmpi", "-H", "a", "-n", 1, *words, ":",
                 "-H", "b:2", "-n", 2, "unshare", "--time", "--monotonic=5000", *words, env=cluster.env)
    check_ring(report, 3)
    assert [row["host"] for row in report.rows("ranks")] == ["a", "b", "b"]
    assert not (cluster["b"].local / "apart").exists()

    # These hosts share their time of day, which is what each start must come to.
    error_s = report.facts["clock_error_s"]
    assert error_s > 0 and report.facts["elapsed_s"] < 1000
    for rank in range(3):
        session = json.loads((cluster["a"].local / f"apart/rank-{rank}/rank-{rank}.ses").read_text())
        assert session["part"]["measured"]
        assert -error_s - 0.01 < session["part"]["zero_ns"] / 1e9 - session["started_us"] / 1e6 < 100


def test_sonde_starts_mpich_on_two_hosts(job, ring, cluster):
    report = job(*cluster["a"].enter(cluster.local), *job.sonde("hpc-perf"), "mpirun.mpich", "-hosts", "a,b",
                 "-n", 2, ring("mpich"), ROUNDS, env=cluster.env)
    check_ring(report, 2)
    assert report.facts["hosts"] == 2 and report.facts["clock_error_s"] > 0
    assert os.listdir(cluster["b"].local) == []


def test_a_rank_without_sonde_is_not_disturbed(job, ring, cluster, folder):
    program = [ring("openmpi"), ROUNDS]
    report = job(*cluster["a"].enter(folder), "mpirun.openmpi", "-H", "a", "-n", 1, *program, ":",
                 "-H", "b", "-n", 1, *job.sonde("hpc-perf"), *program, env=cluster.env)
    assert "token 1\n" in report.process.stdout
    assert report.facts["missing_ranks"] == [0] and report.facts["clock_error_s"] is None
    assert report.row("calls", call="MPI_Sendrecv_replace")["count"] == ROUNDS


def test_slurm_in_both_forms(job, ring, cluster, folder):
    there = cluster["c"].enter(folder)
    with slurm(cluster["c"], folder / "slurm") as env:
        srun, sonde = ["srun", "-n", 2], job.sonde("hpc-perf")
        check_ring(job(*there, *srun, "--mpi=pmi2", *sonde, ring("mpich"), ROUNDS, env=env), 2)
        check_ring(job(*there, *sonde, *srun, "--mpi=pmix", ring("openmpi"), ROUNDS, env=env), 2)
    assert (folder / "sonde-hpc-perf-job-1.0/rank-1").is_dir()
