"""What `sonde hpc-perf` costs an MPI program, beside eztrace."""

import os
import re
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from figures import Figure, bounded, ratio, seconds, size
from locks import factor, nanoseconds
from measure import ROOT, Command, Runner, interleave

ROUNDS = 1_000_000
CALLS_A_ROUND = 4
STEPS = 200
MPIRUN = ["mpirun.openmpi", "--allow-run-as-root", "--mca", "pml", "ob1", "--mca", "btl", "self,vader",
          "--mca", "oob_tcp_if_include", "lo"]
MELT = """
lattice fcc 0.8442
region box block 0 20 0 20 0 20
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neighbor 0.3 bin
neigh_modify delay 0 every 20 check no
fix 1 all nve
run {}
"""


class Jobs:
    """Runs jobs alone, under eztrace, or under a level of Sonde's."""

    def __init__(self, runner: Runner, sonde: Path) -> None:
        self.runner = runner
        self.sonde = sonde
        self.recording = runner.folder / "job"
        runner.run(["mpicc.openmpi", "-O2", "-g", ROOT / "bench/inputs/messages.c", "-o", "messages"])

    def profiler(self, way: str) -> Command:
        shutil.rmtree(self.recording, ignore_errors=True)
        if way == "eztrace":
            self.recording.mkdir()
            return ["eztrace", "-t", "openmpi", "-o", self.recording]
        own: Command = [self.sonde, "hpc-perf", "-L", way, "--no-report", "--output", self.recording, "--"]
        return [] if way == "alone" else own

    def number(self, pattern: str, command: Command) -> float:
        found = re.search(pattern, self.runner.run(command).read_text())
        assert found
        return float(found[1])

    def calls(self, way: str, rounds: int) -> tuple[float, int]:
        """A call's time, and the bytes written. The profiler shares the rank's CPU, as on a full node."""
        one_cpu = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
        call_ns = self.number(r"([\d.]+) ns a call",
                              [*MPIRUN, "-n", "1", *one_cpu, *self.profiler(way), "./messages", str(rounds)])
        return call_ns, sum(file.stat().st_size for file in self.recording.rglob("*") if file.is_file())

    def lammps_s(self, way: str) -> float:
        job = [*MPIRUN, "--use-hwthread-cpus", "-n", "2", "lmp", "-in", "melt", "-log", "none"]
        return self.number(r"Loop time of ([\d.]+)", [*self.profiler(way), *job])


def call_figures(jobs: Jobs, count: int, rounds: int) -> Iterator[Figure]:
    ways = ["alone", "eztrace", "summary", "detail", "graphic"]
    results = dict(zip(ways, interleave(rounds, *(partial(jobs.calls, way, count) for way in ways))))
    added = {way: [ours[0] - alone[0] for ours, alone in zip(results[way], results["alone"])] for way in ways}
    for level, target in ("summary", 3), ("detail", None), ("graphic", 2):
        yield ratio(f"`hpc-perf -L {level}`: added to an MPI call", nanoseconds, added[level],
                    added["eztrace"], target, "eztrace")
    ours, theirs = ([written / count / CALLS_A_ROUND for _, written in results[way]]
                    for way in ("graphic", "eztrace"))
    yield ratio("`hpc-perf -L graphic`: written for a call", lambda value: f"{value:.2f} bytes", ours, theirs,
                4, "eztrace")
    few, many = median(written for _, written in results["summary"]), jobs.calls("summary", 10 * count)[1]
    yield Figure("`hpc-perf -L summary`: size at ten times the calls", size(many), f"before {size(few)}",
                 factor(many / few))


def mpi_figures(runner: Runner, sonde: Path, scale: float, rounds: int) -> Iterator[Figure]:
    jobs = Jobs(runner, sonde)
    yield from call_figures(jobs, int(ROUNDS * scale), 3 * rounds)

    (runner.folder / "melt").write_text(MELT.format(int(STEPS * scale)))
    ways = ["alone", "summary", "detail"]
    alone, *levels = interleave(3 * rounds, *(partial(jobs.lammps_s, way) for way in ways))
    for level, ours, at_most in zip(ways[1:], levels, (0.01, 0.03)):
        yield bounded(f"`hpc-perf -L {level}`: LAMMPS on two ranks slows by",
                      (our / their - 1 for our, their in zip(ours, alone)), at_most=at_most,
                      sonde=seconds(median(ours)), peer=f"alone {seconds(median(alone))}")
