"""What it costs to watch the whole system at intervals of a second."""

import shutil
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from figures import Figure, bounded, seconds
from measure import Failure, Runner, interleave

TASKS = ("turbostat", "memory", "top-down")


def cpu_s(pid: int) -> float:
    """Of all its threads, by the process's CPU clock (see clock_getcpuclockid)."""
    return time.clock_gettime(~pid << 3 | 2)


def watch(runner: Runner, binary: Path, task: str, span_s: int) -> tuple[float, float]:
    """Its CPU time to start, and then a second, with sub-reports. Both ends lie between ticks."""
    recording = runner.folder / "watching"
    shutil.rmtree(recording, ignore_errors=True)
    with runner.start([binary, task, "--interval", "1", "--duration", str(span_s + 2), "--log-level", "2",
                       "--output", recording]) as sonde:
        time.sleep(1.75)
        before_s = cpu_s(sonde.pid)
        time.sleep(span_s)
        after_s = cpu_s(sonde.pid)
    if sonde.returncode != 0:
        raise Failure(f"sonde {task} exited with {sonde.returncode}")
    return before_s, (after_s - before_s) / span_s


def watching_figures(runner: Runner, binary: Path, scale: float, rounds: int) -> Iterator[Figure]:
    span_s = max(2, round(10 * scale))
    results = interleave(rounds, *(partial(watch, runner, binary, task, span_s) for task in TASKS))
    for task, runs in zip(TASKS, results):
        yield bounded(f"`{task}` on the whole system, each second: share of a core",
                      (share for _, share in runs), at_most=0.001,
                      sonde=f"{seconds(median(share for _, share in runs))} a second, "
                            f"after {seconds(median(start_s for start_s, _ in runs))} to start")
