"""What it costs to watch the whole system at intervals of a second."""

import time
from collections.abc import Iterator
from functools import partial
from statistics import median

from context import Bench
from figures import Figure, bounded, percent, ratio, seconds
from measure import ROOT, Command, Failure, interleave

TASKS = ("turbostat", "memory", "top-down")
THREADS = 5000
# It gives the same of each thread as `system`, but nothing of the machine.
PIDSTAT = ["pidstat", "-t", "-urdw", "1"]


def cpu_s(pid: int) -> float:
    """Of all its threads, by the process's CPU clock (see clock_getcpuclockid)."""
    return time.clock_gettime(~pid << 3 | 2)


def watch(bench: Bench, command: Command, settle_s: float, span_s: int) -> tuple[float, float]:
    """Its CPU time to start, and then its share of a core. Both ends must lie between ticks."""
    with bench.runner.start(command) as process:
        try:
            time.sleep(settle_s)
            before_s = cpu_s(process.pid)
            time.sleep(span_s)
            after_s = cpu_s(process.pid)
            if process.poll() is not None:
                raise Failure(f"{command[0]} exited with {process.returncode}")
        finally:
            process.terminate()
    return before_s, (after_s - before_s) / span_s


def watching(bench: Bench) -> Iterator[Figure]:
    """turbostat, memory and top-down on the whole system, at intervals of a second."""
    span_s = max(2, round(10 * bench.scale))

    def with_sub_reports(task: str) -> tuple[float, float]:
        options = "--interval", "1", "--duration", str(span_s + 3), "--log-level", "2"
        return watch(bench, bench.sonde.recording_with(task, *options), 1.75, span_s)

    results = interleave(bench.rounds, *(partial(with_sub_reports, task) for task in TASKS))
    for task, runs in zip(TASKS, results):
        yield bounded(f"`{task}` on the whole system, each second: share of a core",
                      (share for _, share in runs), at_most=0.001,
                      sonde=f"{seconds(median(share for _, share in runs))} a second, "
                            f"after {seconds(median(start_s for start_s, _ in runs))} to start")


def system(bench: Bench) -> Iterator[Figure]:
    """Watch the whole system once a second, also with thousands of threads."""
    def share(command: Command) -> float:
        return watch(bench, command, 2.5, 5 if bench.scale < 1 else 10)[1]

    def own_share() -> float:
        return share(bench.sonde.recording_with("system", "--log-level", "2", "--no-report"))

    contenders = own_share, partial(share, PIDSTAT)
    ours, theirs = interleave(bench.rounds, *contenders)
    yield bounded("`system` at 1 s: share of a core", ours, at_most=0.001)
    yield ratio("`system` at 1 s: against a peer", percent, ours, theirs, 2, "pidstat")

    threads = int(THREADS * min(bench.scale, 4))
    bench.runner.run(["cc", "-O2", "-pthread", ROOT / "tests/programs/loads.c", "-o", "loads"])
    with bench.runner.start(["./loads", "threads", str(threads)]) as crowd:
        try:
            ours, theirs = interleave(bench.rounds, *contenders)
        finally:
            crowd.kill()
    yield ratio(f"`system` at 1 s, with {threads:,} more threads", percent, ours, theirs, 2, "pidstat")
