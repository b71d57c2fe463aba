"""`sonde hotspot` and `sonde run`, beside perf and samply."""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from cgroup import busy_cgroup
from context import Bench
from figures import Figure, bounded, ratio, seconds, size, slowdown
from measure import Command, Cost, Failure, interleave
from profilers import AS_NOBODY, Perf
from workloads import BUILD_FILES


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
        yield slowdown(f"{name}: slowdown", ours_s, alone_s, 0.02)
        yield bounded(f"{name}: Sonde's CPU time against the workload's",
                      (cost.cpu_s / cost.workload.cpu_s for cost in ours), at_most=0.02,
                      sonde=seconds(median(cost.cpu_s for cost in ours)),
                      peer=f"workload {seconds(median(cost.workload.cpu_s for cost in ours))}")


def run(bench: Bench) -> Iterator[Figure]:
    """The workload's slowdown under `sonde run`."""
    def run_s(binding: Command, workload: Command) -> float:
        profiler = [*binding, *bench.sonde.recording_with("run")]
        return bench.runner.profile(profiler, workload).workload.elapsed_s

    def alone_s(binding: Command, workload: Command) -> float:
        return bench.runner.time([*binding, *workload]).elapsed_s

    programs = bench.workloads.programs()
    cases: dict[str, tuple[Command, Command]] = {name: ([], workload) for name, workload in programs.items()}
    # As for a rank that its launcher has bound, all of Sonde's work then comes out of the program's time.
    one_cpu: Command = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    cases |= {f"{name}, on one CPU with Sonde": (one_cpu, workload) for name, workload in programs.items()}
    cases["make"] = [], bench.workloads.build()
    for name, case in cases.items():
        ours, alone = interleave(2 * bench.rounds - 1, partial(run_s, *case), partial(alone_s, *case))
        yield slowdown(f"{name}: slowdown under `run`", ours, alone, 0.03)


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
