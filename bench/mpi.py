"""What `sonde hpc-perf` costs an MPI program, beside eztrace."""

import os
import re
from collections.abc import Iterator
from functools import partial
from statistics import median

from context import Bench
from figures import Figure, factor, nanoseconds, ratio, size, slowdown
from measure import ROOT, Command, Failure, interleave

ROUNDS = 1_000_000
CALLS_A_ROUND = 4
STEPS = 200
MPIRUN = ["mpirun.openmpi", "--allow-run-as-root", "--mca", "pml", "ob1", "--mca", "btl", "self,vader",
          "--mca", "oob_tcp_if_include", "lo"]
TWO_RANKS = [*MPIRUN, "--use-hwthread-cpus", "-n", "2"]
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


def lammps(bench: Bench, steps: int) -> Command:
    (bench.runner.folder / "melt").write_text(MELT.format(steps))
    return ["lmp", "-in", "melt", "-log", "none"]


def profiler(bench: Bench, way: str) -> Command:
    """`way` is "alone", "eztrace" or a level of Sonde's. All write to the folder of Sonde's recording."""
    own = [*bench.sonde.recording_with("hpc-perf", "-L", way, "--no-report"), "--"]
    if way == "eztrace":
        bench.sonde.recording.mkdir()
        return ["eztrace", "-t", "openmpi", "-o", bench.sonde.recording]
    return [] if way == "alone" else own


def printed_number(bench: Bench, pattern: str, command: Command) -> float:
    found = re.search(pattern, bench.runner.run(command).read_text())
    if not found:
        raise Failure(f"the job printed nothing like '{pattern}'")
    return float(found[1])


def calls(bench: Bench, way: str, count: int) -> tuple[float, int]:
    """A call's time, and the bytes written. The profiler shares the rank's CPU, as on a full node."""
    one_cpu = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
    command = [*MPIRUN, "-n", "1", *one_cpu, *profiler(bench, way), "./messages", str(count)]
    return printed_number(bench, r"([\d.]+) ns a call", command), bench.sonde.recording_bytes()


def call_figures(bench: Bench, count: int, rounds: int) -> Iterator[Figure]:
    ways = ["alone", "eztrace", "summary", "detail", "graphic"]
    results = dict(zip(ways, interleave(rounds, *(partial(calls, bench, way, count) for way in ways))))
    added = {way: [ours[0] - alone[0] for ours, alone in zip(results[way], results["alone"])] for way in ways}
    for level, target in ("summary", 3), ("detail", None), ("graphic", 2):
        yield ratio(f"`hpc-perf -L {level}`: added to an MPI call", nanoseconds, added[level],
                    added["eztrace"], target, "eztrace")
    ours, theirs = ([written / count / CALLS_A_ROUND for _, written in results[way]]
                    for way in ("graphic", "eztrace"))
    yield ratio("`hpc-perf -L graphic`: written for a call", lambda value: f"{value:.2f} bytes", ours, theirs,
                4, "eztrace")
    few, many = median(written for _, written in results["summary"]), calls(bench, "summary", 10 * count)[1]
    yield Figure("`hpc-perf -L summary`: size at ten times the calls", size(many), f"before {size(few)}",
                 factor(many / few))


def mpi(bench: Bench) -> Iterator[Figure]:
    """Measure MPI calls beside eztrace, and LAMMPS beside itself alone."""
    bench.runner.run(["mpicc.openmpi", "-O2", "-g", ROOT / "bench/inputs/messages.c", "-o", "messages"])
    yield from call_figures(bench, int(ROUNDS * bench.scale), 3 * bench.rounds)

    job = [*TWO_RANKS, *lammps(bench, int(STEPS * bench.scale))]

    def loop_s(way: str) -> float:
        return printed_number(bench, r"Loop time of ([\d.]+)", [*profiler(bench, way), *job])

    ways = ["alone", "summary", "detail"]
    alone, *levels = interleave(3 * bench.rounds, *(partial(loop_s, way) for way in ways))
    for level, ours, at_most in zip(ways[1:], levels, (0.01, 0.03)):
        yield slowdown(f"`hpc-perf -L {level}`: LAMMPS on two ranks slows by", ours, alone, at_most)
