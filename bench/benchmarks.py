"""The benchmarks. Each yields its figures; the first line of its docstring is its help."""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from cgroup import busy_cgroup
from counting import counting_figures, long_report_figures
from figures import Figure, bounded, ratio, seconds, size
from hpc_report import hpc_report_figures
from interfaces import interface_figures
from locks import locks_figures
from measure import Command, Cost, Failure, Runner, interleave
from misses import misses_figures
from mpi import mpi_figures
from nodes import nodes_figures
from profilers import AS_NOBODY, Perf, Samply, Sonde
from serving import serving_figures
from spe import spe_figures
from roofline import kernel_figures, roof_figures
from switching import switching_figures
from system import system_figures
from translating import translating_figures
from viewer import size_figure, speed_figures
from watching import watching_figures
from workloads import BUILD_FILES, Workloads


class Bench:
    """What the benchmarks share."""

    def __init__(self, runner: Runner, scale: float, rounds: int, cgroup_s: int) -> None:
        self.runner = runner
        self.scale = scale
        self.rounds = rounds
        self.cgroup_s = cgroup_s
        self.workloads = Workloads(runner, scale)
        self.sonde = Sonde(runner)
        self.perf = Perf(runner)
        self.samply = Samply(runner)
        # `report` leaves its recording here, as a new one would cost `import` minutes at the larger size.
        self.python_perf_data = runner.folder / "python.perf.data"


def costs(title: str, ours: list[Cost], theirs: list[Cost], faster: float | None,
          smaller: float | None) -> Iterator[Figure]:
    yield ratio(f"{title}: exit to report", seconds, (cost.after_exit_s for cost in ours),
                (cost.after_exit_s for cost in theirs), faster)
    yield ratio(f"{title}: peak memory", size, (cost.peak_bytes for cost in ours),
                (cost.peak_bytes for cost in theirs), smaller)
    # Sonde works while the workload runs, which the time from its exit does not show.
    yield ratio(f"{title}: the profiler's CPU time", seconds, (cost.cpu_s for cost in ours),
                (cost.cpu_s for cost in theirs))


def full_reports(bench: Bench, workload: Command) -> list[list[Cost]]:
    return interleave(bench.rounds, partial(bench.sonde.profile, workload),
                      partial(bench.perf.profile, workload, Perf.STACKS, Perf.FULL_REPORT))


def report(bench: Bench) -> Iterator[Figure]:
    """From Python's exit to a report with stacks, inlines and lines."""
    ours, theirs = full_reports(bench, bench.workloads.long_python())
    bench.perf.data.rename(bench.python_perf_data)
    samples, = bench.sonde.facts("samples")
    yield from costs(f"Python, {samples:,} samples", ours, theirs, 10, 10 if bench.scale >= 10 else None)


def import_perf_data(bench: Bench) -> Iterator[Figure]:
    """Report a perf.data with DWARF stacks."""
    data = bench.python_perf_data
    if not data.exists():
        bench.runner.run([*bench.perf.record(*Perf.STACKS), "--", *bench.workloads.long_python()])
        bench.perf.data.rename(data)
    title = f"Report of a {size(data.stat().st_size)} perf.data"
    ours, theirs = interleave(bench.rounds,
                              lambda: bench.runner.time([bench.sonde.binary, "report", "-i", data]),
                              lambda: bench.runner.time(bench.perf.report(*Perf.FULL_REPORT, data=data)))
    data.unlink()
    yield ratio(f"{title}: time", seconds, (run.elapsed_s for run in ours),
                (run.elapsed_s for run in theirs), 5)
    yield ratio(f"{title}: peak memory", size, (run.peak_bytes for run in ours),
                (run.peak_bytes for run in theirs))


def lines(bench: Bench) -> Iterator[Figure]:
    """Hot lines in wb_command's large DWARF. Neither profiler records stacks."""
    workload = bench.workloads.workbench()
    ours, theirs = interleave(bench.rounds, partial(bench.sonde.profile, workload, "--no-stacks"),
                              partial(bench.perf.profile, workload, (), Perf.LINES_REPORT))
    yield from costs("Hot lines of wb_command", ours, theirs, 2, 2)


def startup(bench: Bench) -> Iterator[Figure]:
    """Record and report `true`."""
    def sonde_s() -> float:
        return bench.runner.time([*bench.sonde.hotspot(), "--", "true"]).elapsed_s

    def perf_s() -> float:
        recording = bench.runner.time([*bench.perf.record(), "--", "true"])
        return recording.elapsed_s + bench.runner.time(bench.perf.report()).elapsed_s

    ours, theirs = interleave(7 * bench.rounds, sonde_s, perf_s)
    yield ratio("Record and report `true`", seconds, ours, theirs, 5)


def recording(bench: Bench) -> Iterator[Figure]:
    """The size of a recording, and its share of whole stacks."""
    def sonde_bytes(workload: Command) -> int:
        bench.sonde.profile(workload)
        return bench.sonde.recording_bytes()

    for name, workload in bench.workloads.programs().items():
        # Sizes hardly vary from run to run.
        ours, samply, perf = interleave(1, partial(sonde_bytes, workload),
                                        partial(bench.samply.recording_bytes, workload),
                                        partial(bench.perf.compressed_bytes, workload))
        samples, whole = bench.sonde.facts("samples", "whole_stack_share")
        yield ratio(f"{name}: recording size", size, ours, samply, 1, peer="samply")
        yield ratio(f"{name}: recording size", size, ours, perf, 10, peer="perf -z")
        yield bounded(f"{name}: whole stacks", [whole], at_least=0.99, sonde=f"{samples:,} samples")


def overhead(bench: Bench) -> Iterator[Figure]:
    """The workload's slowdown at 999 Hz, and Sonde's CPU time from its start to the end of its report."""
    def unprofiled(workload: Command) -> Cost:
        return Cost(bench.runner.time(workload), 0, 0, 0)

    for name, workload in bench.workloads.programs().items():
        ours, alone = interleave(2 * bench.rounds - 1, partial(bench.sonde.profile, workload),
                                 partial(unprofiled, workload))
        ours_s, alone_s = ([cost.workload.elapsed_s for cost in runs] for runs in (ours, alone))
        yield bounded(f"{name}: slowdown", (slow / fast - 1 for slow, fast in zip(ours_s, alone_s)),
                      at_most=0.02, sonde=seconds(median(ours_s)), peer=f"alone {seconds(median(alone_s))}")
        yield bounded(f"{name}: Sonde's CPU time against the workload's",
                      (cost.cpu_s / cost.workload.cpu_s for cost in ours), at_most=0.02,
                      sonde=seconds(median(cost.cpu_s for cost in ours)),
                      peer=f"workload {seconds(median(cost.workload.cpu_s for cost in ours))}")


def run(bench: Bench) -> Iterator[Figure]:
    """The workload's slowdown under `sonde run`."""
    def run_s(workload: Command) -> float:
        return bench.runner.profile(bench.sonde.recording_with("run"), workload).workload.elapsed_s

    def alone_s(workload: Command) -> float:
        return bench.runner.time(workload).elapsed_s

    for name, workload in {**bench.workloads.programs(), "make": bench.workloads.build()}.items():
        ours, alone = interleave(2 * bench.rounds - 1, partial(run_s, workload), partial(alone_s, workload))
        yield bounded(f"{name}: slowdown under `run`", (slow / fast - 1 for slow, fast in zip(ours, alone)),
                      at_most=0.03, sonde=seconds(median(ours)), peer=f"alone {seconds(median(alone))}")


def interfaces(bench: Bench) -> Iterator[Figure]:
    """Report every task as text, JSON and HTML and through the server, at two sizes."""
    return interface_figures(bench.runner, bench.sonde.binary, bench.workloads)


def interruption(bench: Bench) -> Iterator[Figure]:
    """The time that sampling takes from a busy loop. A shared host's noise hides it in elapsed times."""
    workload = bench.workloads.gaps()

    def share(profiler: Callable[[], Command]) -> float:
        return float(bench.runner.run([*profiler(), *workload]).read_text())

    profilers: dict[str, Callable[[], Command]] = {
        "Sonde": partial(bench.sonde.hotspot, "--no-report"),
        "Sonde without stacks": partial(bench.sonde.hotspot, "--no-report", "--no-stacks"),
        "`sonde run`": partial(bench.sonde.recording_with, "run", "--no-report"),
        "perf with DWARF stacks": partial(bench.perf.record, *Perf.STACKS),
        "perf without stacks": bench.perf.record,
    }
    alone, *others = interleave(2 * bench.rounds - 1, partial(share, list),
                                *(partial(share, profiler) for profiler in profilers.values()))
    for name, shares in zip(profilers, others):
        yield bounded(f"Time taken from a busy loop: {name}", (a - b for a, b in zip(shares, alone)),
                      at_most=0.02)


def lost(bench: Bench) -> Iterator[Figure]:
    """Lost samples, as an ordinary user at 999 Hz and as root at 9,999 Hz."""
    settings: list[tuple[str, Command, int, float]] = [("an ordinary user", AS_NOBODY, 999, 0),
                                                       ("root", [], 9999, 0.001)]
    for name, workload in bench.workloads.programs().items():
        for who, user, frequency_hz, limit in settings:
            bench.workloads.clean()
            bench.sonde.profile(workload, "--frequency", str(frequency_hz), user=user)
            kept, missed = bench.sonde.facts("samples", "lost_samples")
            yield bounded(f"{name}: lost at {frequency_hz:,} Hz as {who}", [missed / (kept + missed)],
                          at_most=limit, sonde=f"{missed:,} of {kept + missed:,}")


def build(bench: Bench) -> Iterator[Figure]:
    """The report of a build with many short processes."""
    ours, theirs = full_reports(bench, bench.workloads.build())
    yield from costs(f"Build of {bench.workloads.build_processes():,} processes", ours, theirs, 5, 10)


def cgroup(bench: Bench) -> Iterator[Figure]:
    """Memory while recording a cgroup that builds without pause. Steady means 10% more at most."""
    page_bytes = os.sysconf("SC_PAGE_SIZE")
    resident = []
    with busy_cgroup(bench.runner, bench.workloads.build(BUILD_FILES)) as name:
        deadline = time.monotonic() + bench.cgroup_s
        command = bench.sonde.hotspot("--cgroup", name, "--duration", f"{bench.cgroup_s}s")
        with bench.runner.start(command) as sonde:
            while time.monotonic() < deadline and sonde.poll() is None:
                resident.append(int(Path(f"/proc/{sonde.pid}/statm").read_text().split()[1]) * page_bytes)
                time.sleep(0.1)
    if sonde.returncode != 0:
        raise Failure(f"sonde exited with {sonde.returncode}")

    samples, = bench.sonde.facts("samples")
    # The first fifth is left for opening the binaries and meeting the common stacks.
    fifth = len(resident) // 5
    early, late = max(resident[:2 * fifth]), max(resident[-fifth:])
    yield bounded(f"Busy cgroup, {bench.cgroup_s} s and {samples:,} samples: growth of memory",
                  [late / early - 1], at_most=0.1, sonde=f"{size(late)} in the last fifth",
                  peer=f"{size(early)} by the second fifth")


def viewer(bench: Bench) -> Iterator[Figure]:
    """The HTML report: its speed with 100,000 distinct stacks, and its size for real programs."""
    yield from speed_figures(bench.runner, bench.scale, bench.rounds)
    for name, workload in bench.workloads.programs().items():
        yield size_figure(bench.sonde, name, workload)


def counters(bench: Bench) -> Iterator[Figure]:
    """Count software events beside perf stat: once, and every 10 ms."""
    return counting_figures(bench.runner, bench.sonde, bench.perf, bench.rounds, bench.scale)


def day(bench: Bench) -> Iterator[Figure]:
    """Report a day of counts on 384 CPUs."""
    return long_report_figures(bench.runner, bench.sonde)


def system(bench: Bench) -> Iterator[Figure]:
    """Watch the whole system once a second, also with thousands of threads."""
    return system_figures(bench.runner, bench.sonde.binary, bench.scale, bench.rounds)


def watching(bench: Bench) -> Iterator[Figure]:
    """turbostat, memory and top-down on the whole system, at intervals of a second."""
    yield from watching_figures(bench.runner, bench.sonde.binary, bench.scale, bench.rounds)


def sched(bench: Bench) -> Iterator[Figure]:
    """Trace a storm of context switches, beside perf's scheduler tracepoints."""
    return switching_figures(bench.runner, bench.sonde.binary, bench.perf, bench.scale, bench.rounds)


def locks(bench: Bench) -> Iterator[Figure]:
    """Time locks that are free, and locks that are only contended."""
    return locks_figures(bench.runner, bench.sonde.binary, bench.scale, bench.rounds)


def miss(bench: Bench) -> Iterator[Figure]:
    """Model the caches beside cachegrind, and time the sampled path."""
    return misses_figures(bench.runner, bench.sonde.binary, bench.scale, bench.rounds)


def spe(bench: Bench) -> Iterator[Figure]:
    """Report an Arm SPE trace as `miss` and `numafast`."""
    return spe_figures(bench.runner, bench.sonde.binary, bench.perf, bench.scale, bench.rounds)


def hpc_report(bench: Bench) -> Iterator[Figure]:
    """Report a generated MPI job of 4,096 ranks, at each level."""
    return hpc_report_figures(bench.runner, bench.sonde.binary, bench.scale, bench.rounds)


def serve(bench: Bench) -> Iterator[Figure]:
    """The server's list of tasks, its drill-downs, and many clients at once."""
    return serving_figures(bench.runner, bench.sonde.binary, bench.workloads.python(rounds=10**7),
                           bench.scale,
                           bench.rounds)


def mpi(bench: Bench) -> Iterator[Figure]:
    """Measure MPI calls beside eztrace, and LAMMPS beside itself alone."""
    return mpi_figures(bench.runner, bench.sonde.binary, bench.scale, bench.rounds)


def roofs(bench: Bench) -> Iterator[Figure]:
    """Measure the roofs, beside likwid-bench."""
    return roof_figures(bench.runner, bench.sonde.binary, bench.rounds)


def roofline(bench: Bench) -> Iterator[Figure]:
    """Count and time numeric kernels, beside their source and their speed alone."""
    return kernel_figures(bench.runner, bench.sonde.binary, bench.scale, bench.rounds)


def translator(bench: Bench) -> Iterator[Figure]:
    """Run numeric kernels and real programs under the translator."""
    return translating_figures(bench.runner, bench.sonde.binary, bench.scale, bench.rounds)


def nodes(bench: Bench) -> Iterator[Figure]:
    """Record on 32 nodes, against one."""
    return nodes_figures(bench.runner, bench.sonde.binary, bench.scale, bench.rounds)


BENCHMARKS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    "report": report, "import": import_perf_data, "lines": lines, "startup": startup, "recording": recording,
    "overhead": overhead, "interruption": interruption,
    "lost": lost, "build": build, "cgroup": cgroup, "viewer": viewer, "system": system,
    "counters": counters, "day": day, "watching": watching, "sched": sched, "locks": locks,
    "miss": miss, "spe": spe, "serve": serve,
    "hpc-report": hpc_report,
    "mpi": mpi, "roofs": roofs, "roofline": roofline,
    "translator": translator,
    "nodes": nodes, "run": run, "interfaces": interfaces,
}
