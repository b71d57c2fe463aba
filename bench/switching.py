"""What `sonde sched` adds to a context switch, beside perf's scheduler tracepoints."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from context import Bench
from figures import Figure, ratio
from measure import ROOT, Command, Failure, interleave
from profilers import AS_NOBODY

ROUNDS = 400_000
# Those of `perf sched record`. Both profilers watch only the workload, which makes all its own wakeups.
TRACEPOINTS = ("sched_switch", "sched_stat_runtime", "sched_process_fork", "sched_wakeup_new",
               "sched_migrate_task", "sched_waking")


@dataclass(frozen=True)
class Switch:
    """What one switch costs."""

    ns: float
    stored_bytes: float


def microseconds(value: float) -> str:
    return f"{value / 1000:.2f} µs"


def sched(bench: Bench) -> Iterator[Figure]:
    """Trace a storm of context switches, beside perf's scheduler tracepoints."""
    runner, perf = bench.runner, bench.perf
    program = runner.folder / "switches"
    runner.run(["cc", "-O2", "-g", ROOT / "bench/inputs/switches.c", "-o", program])

    def measure(profiler: Command, stored: Path | None = None) -> Switch:
        output = runner.run([*profiler, program, str(round(ROUNDS * bench.scale))])
        ns, count = map(float, output.read_text().split())
        return Switch(ns, stored.stat().st_size / count if stored else 0)

    def with_perf() -> Switch:
        perf.data.unlink(missing_ok=True)
        events = ",".join(f"sched:{name}" for name in TRACEPOINTS)
        return measure([*perf.command, "record", "--no-bpf-event", "--no-buildid-cache", "-R", "-c", "1",
                        "-m", "1024", "-e", events, "--output", perf.data, "--"], perf.data)

    def with_sonde(user: Command, *options: str) -> Switch:
        profiler = bench.sonde.recording_with("sched", "--own-wakeups", "--no-report", *options)
        switch = measure([*user, *profiler, "--"], bench.sonde.recording / "records")
        if any(bench.sonde.facts("lost_records")):
            raise Failure("Sonde lost records")
        return switch

    ways = {"with wakers and stacks": partial(with_sonde, ()),
            "with wakers": partial(with_sonde, (), "--no-stacks"),
            "as an ordinary user": partial(with_sonde, AS_NOBODY)}
    alone, theirs, *ours = interleave(bench.rounds, partial(measure, ()), with_perf, *ways.values())
    perf.data.unlink()

    def added(runs: list[Switch]) -> Iterator[float]:
        return (run.ns - bare.ns for run, bare in zip(runs, alone, strict=True))

    for way, runs in zip(ways, ours, strict=True):
        yield ratio(f"`sched` {way}: time added to a switch", microseconds, added(runs), added(theirs), 2)
    yield ratio("`sched`: bytes stored a switch", lambda value: f"{value:.1f}",
                (run.stored_bytes for run in ours[0]), (run.stored_bytes for run in theirs), 10)
