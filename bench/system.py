"""What it costs to watch the whole system with `sonde system`."""

import shutil
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from figures import Figure, bounded, percent, ratio
from measure import ROOT, Command, Runner, interleave

SETTLE_S = 2.5
THREADS = 5000
# It gives the same of each thread, but nothing of the machine.
PIDSTAT = ["pidstat", "-t", "-urdw", "1"]


def steady_share(runner: Runner, command: Command, duration_s: int) -> float:
    """The share of a core that a command of one thread takes once it has started."""
    with runner.start(command) as process:
        times = Path(f"/proc/{process.pid}/schedstat")
        try:
            time.sleep(SETTLE_S)
            before_ns = int(times.read_text().split()[0])
            time.sleep(duration_s)
            return (int(times.read_text().split()[0]) - before_ns) / 1e9 / duration_s
        finally:
            process.terminate()


def system_figures(runner: Runner, sonde: Path, scale: float, rounds: int) -> Iterator[Figure]:
    recording, duration_s = runner.folder / "system", 5 if scale < 1 else 10

    def watch() -> float:
        shutil.rmtree(recording, ignore_errors=True)
        return steady_share(runner, [sonde, "system", "-l", "2", "--no-report", "-o", recording], duration_s)

    contenders = watch, partial(steady_share, runner, PIDSTAT, duration_s)
    ours, theirs = interleave(rounds, *contenders)
    yield bounded("`system` at 1 s: share of a core", ours, at_most=0.001)
    yield ratio("`system` at 1 s: against a peer", percent, ours, theirs, 2, "pidstat")

    threads = int(THREADS * min(scale, 4))
    runner.run(["cc", "-O2", "-pthread", ROOT / "tests/programs/loads.c", "-o", "loads"])
    with runner.start(["./loads", "threads", str(threads)]) as crowd:
        try:
            ours, theirs = interleave(rounds, *contenders)
        finally:
            crowd.kill()
    yield ratio(f"`system` at 1 s, with {threads:,} more threads", percent, ours, theirs, 2, "pidstat")
