"""Real programs under real launchers. Their own timers, and arithmetic, are the witnesses."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from pytest import approx

from harness import ROOT
from hpc_library.measured import QUIET_MPI

ENVIRONMENT = {**QUIET_MPI, "OMP_NUM_THREADS": "1", "OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1"}


@pytest.fixture(scope="module")
def example(program):
    def build(name, library="openmpi"):
        shutil.copy(ROOT / "examples/mpi" / name, program.sources)
        return program(name, "-fopenmp", compiler=f"mpicc.{library}")

    return build


def line_of(name, text):
    lines = (ROOT / "examples/mpi" / name).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def run(sonde, level, ranks, *command, library="openmpi", frequency=199, **variables):
    return sonde.record("hpc-perf", "-L", level, "-f", frequency, "--", f"mpirun.{library}", "-n", ranks,
                        *command,
                        env={**ENVIRONMENT, **variables})


@pytest.mark.parametrize("library", ["openmpi", "mpich"])
def test_a_ring(sonde, example, folder, library):
    report = run(sonde, "graphic", 3, example("ring.c", library), 20, 250, library=library)
    assert "the token was passed 60 times" in report.process.stdout
    for number in range(3):
        for name in ("MPI_Send", "MPI_Recv"):
            row = report.row("calls", rank=number, call=name)
            assert (row["count"], row["bytes"]) == (20, 20000)
        rank = report.row("ranks", rank=number)
        assert rank["compute_s"] + rank["mpi_s"] == approx(rank["elapsed_s"], rel=1e-3)
    assert report.rows("pairs") == [{"source": number, "target": (number + 1) % 3, "bytes": 20000,
                                     "messages": 20}
                                    for number in range(3)]
    assert report.row("sizes")["least_bytes"] == 512
    assert report.row("sites", call="MPI_Send")["line"] == line_of("ring.c", "MPI_Send")
    assert [report.facts[f"{kind}_messages"] for kind in ("matched", "unmatched", "reversed")] == [60, 0, 0]

    sonde.run("report", "-i", report.recording, "--otf2", "trace")
    printed = subprocess.check_output(["otf2-print", "-Werror", folder / "trace/traces.otf2"], text=True)
    assert len(re.findall(r"^MPI_RECV +1 .*Sender: 0 .*Length: 1000", printed, re.MULTILINE)) == 20


def test_a_hybrid_program_before_and_after_its_fix(sonde, example):
    before, after = (run(sonde, "graphic", 2, example("halo.c"), *option, OMP_NUM_THREADS="2")
                     for option in ([], ["--overlap"]))
    assert before.process.stdout == after.process.stdout != ""
    finding = before.findings["late-sender"]
    assert finding["where"] == f"step_blocking at halo.c:{line_of('halo.c', 'MPI_Recv')}"
    assert re.match(r"Rank 1 waits .* because rank 0 sends late, in MPI_Send at halo.c", finding["evidence"])
    region = before.row("regions")
    assert region["region"] == f"move_inner_cells at halo.c:{line_of('halo.c', '#pragma')}"
    assert (region["entries"], region["threads"]) == (40, 2)

    # While the ranks take turns, only one is outside MPI, and all their work is on the critical path.
    assert before.facts["load_balance"] * before.facts["communication_efficiency"] < 0.6
    assert before.rows("critical_path")[0]["step"].startswith("work before MPI_Send")
    assert before.rows("critical_path")[0]["time_s"] > 1.5 * region["time_s"]

    def late_share(report):
        return sum(row["wait_s"]
                   for row in report.rows("waits", kind="late sender")) / report.facts["parallel_s"]

    assert late_share(after) < late_share(before) / 2


MELT = """units lj
lattice fcc 0.8442
region box block 0 16 0 5 0 5
create_box 1 box
region filled block 0 11 0 5 0 5
create_atoms 1 region filled
mass 1 1.0
velocity all create 1.44 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neigh_modify every 20 delay 0 check no
fix 1 all nve
timer sync
run 100
"""


def test_lammps_against_its_own_timers(sonde, folder):
    (folder / "melt").write_text(MELT)
    report = run(sonde, "detail", 2, "lmp", "-in", "melt", "-log", "none", frequency=1999)
    output = report.process.stdout
    timers = {name: [float(time) for time in times.split("|")]
              for name, times in re.findall(r"^(\w+) +\|((?: *[\d.e-]+ *\|){2} *[\d.e-]+)", output, re.M)}
    # Its timer Sync is around these barriers and little else.
    barriers = report.row("sites", call="MPI_Barrier", function="LAMMPS_NS::Timer::_stamp")
    assert [barriers[f"{which}_s"] for which in ("least", "mean", "most")] == approx(
        timers["Sync"], rel=0.1, abs=0.02)
    outside_loop_s = report.facts["run_s"] - float(re.search(r"Loop time of (\S+)", output)[1])
    work_s = sum(timers[name][1] for name in ("Pair", "Neigh", "Modify"))
    assert work_s <= report.facts["compute_s"] <= work_s + timers["Comm"][1] + outside_loop_s + 0.02
    own = [row for row in report.rows("functions") if row["module"]]
    assert (own[0]["function"], own[0]["most_rank"]) == ("LAMMPS_NS::PairLJCut::compute", 0)


def test_hpcc_against_its_own_timers(sonde, folder):
    lines = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text().splitlines()
    lines[5], lines[7], lines[10] = "128 Ns", "32 NBs", "1 Ps"
    (folder / "hpccinf.txt").write_text("\n".join(lines) + "\n")
    report = run(sonde, "graphic", 2, "hpcc", OMPI_MCA_pml="ob1,monitoring",
                 OMPI_MCA_pml_monitoring_enable="2",
                 OMPI_MCA_pml_monitoring_enable_output="3",
                 OMPI_MCA_pml_monitoring_filename=str(folder / "seen"))
    seen = "".join((folder / f"seen.{number}.prof").read_text() for number in range(2))
    pairs = {tuple(map(int, found))
             for found in re.findall(r"^E\t(\d+)\t(\d+)\t(\d+) bytes\t(\d+) msgs", seen, re.M)}
    assert {(row["source"], row["target"], row["bytes"], row["messages"])
            for row in report.rows("pairs")} == pairs
    results = dict(re.findall(r"^(\w+)=(.*)$", (folder / "hpccoutf.txt").read_text(), re.MULTILINE))
    assert results["Success"] == "1"
    assert report.facts["matched_messages"] == sum(row["messages"] for row in report.rows("pairs"))
    assert report.facts["unmatched_messages"] == report.facts["reversed_messages"] == 0
    # RandomAccess, which it runs in two forms, polls after each update, and does little else.
    timed_s = sum(float(results[f"MPIRandomAccess{form}_{timer}"]) for form in ("", "_LCG")
                  for timer in ("time", "CheckTime"))
    polls = report.row("mpi_functions", call="MPI_Testany")
    assert 0.1 * timed_s < polls["most_s"] and polls["least_s"] < timed_s
    updates = sum(int(results[f"MPIRandomAccess{form}_ExeUpdates"]) for form in ("", "_LCG"))
    assert polls["count"] >= updates - 4096
    assert sum(row["time_s"] for row in report.rows("critical_path")) == approx(
        report.facts["run_s"], abs=0.1)


def test_the_ranks_of_a_script_have_their_own_functions(sonde, example, folder):
    (folder / "job.sh").write_text(f"mpirun.openmpi -n 2 {example('halo.c')}\n")
    report = sonde.record("hpc-perf", "-L", "detail", "-f", 1999, "sh", "job.sh", env=ENVIRONMENT)
    drift = report.row("functions", function="drift")
    assert 0 < drift["least_s"] <= drift["most_s"] < 1.1 * max(row["compute_s"]
                                                               for row in report.rows("ranks"))


def test_programs_that_follow_one_another_do_not_crowd(sonde, program):
    loop = program("omp_loop.c", "-fopenmp")
    report = sonde.under("taskset", "-c", min(os.sched_getaffinity(0))).record(
        "hpc-perf", "sh", "-c", f"{loop} 10000000; {loop} 50000000", env=ENVIRONMENT)
    assert len(report.rows("ranks")) == 2 and "oversubscribed" not in report.findings
    assert report.facts["parallel_efficiency"] == report.facts["openmp_efficiency"]


def test_calls_that_outgrow_the_memory_leave_the_totals(optimised_sonde, example):
    laps = 600_000
    recording = run(optimised_sonde, "graphic", 1, example("ring.c"), laps).recording
    limited = optimised_sonde.under("prlimit", f"--as={400 << 20}")
    report = limited.report(recording)
    assert report.row("calls", call="MPI_Send")["count"] == laps and "waits" not in report.json["tables"]
    assert any("more memory" in note for note in report.notes)
    assert "more memory" in limited.run("report", "-i", recording, "--otf2", "trace", status=125).stderr


def test_a_program_with_neither(sonde):
    assert "no-calls-seen" in sonde.record("hpc-perf", "true").findings


def test_an_mpi_of_another_interface_is_named_as_the_cause(sonde, program):
    stubs = program("mpi_stubs.c", "-shared", "-fPIC", name="libstubs.so")
    script = f"import ctypes; ctypes.CDLL('{stubs}').start()"
    report = sonde.record("hpc-perf", "/usr/bin/python3", "-Sc", script)
    assert "binary interface" in report.findings["no-calls-seen"]["evidence"]


PORT = "/sys/class/infiniband/mlx5_0/ports/1"


def test_the_traffic_of_an_rdma_port(sonde, program, as_root):
    if subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("needs a mount namespace")
    made_up = sonde.under("unshare", "--mount", "sh", "-ec", f"""
        mount -t tmpfs none /sys/class; mkdir -p {PORT}/counters; echo '100 Gb/sec (4X EDR)' >{PORT}/rate
        echo 1000 | tee {PORT}/counters/port_xmit_data >{PORT}/counters/port_rcv_data; exec "$@"
        """, "sh")
    traffic = f"echo 5000 >{PORT}/counters/port_xmit_data; exec {program('omp_loop.c', '-fopenmp')}"
    link = made_up.record("hpc-perf", "sh", "-c", traffic, env=ENVIRONMENT).row("links", kind="RDMA")
    assert [link[column] for column in ("link", "sent_bytes", "received_bytes", "sent_packets")] == [
        "mlx5_0:1", 16000, 0, None]
    assert 0 < link["use_share"] < 0.01
