"""Every task through every interface, on a small recording and on one of ten times the run."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from figures import Figure, seconds
from measure import Command, Runner
from mpi import MELT, MPIRUN
from serving import serving
from workloads import Workloads

FORMATS = ("text", "json", "html")
# Options that keep a task to its own workload, or that make its report the largest.
TASKS: dict[str, Command] = {
    "run": ["--no-page"], "hotspot": [], "top-down": [], "miss": [], "roofline": [], "memory": [],
    "numafast": [],
    "hpc-perf": ["-L", "graphic"], "counters": [], "turbostat": [], "sched": ["--own-wakeups"], "locks": [],
    "system": [],
}


def workload_of(task: str, runner: Runner, workloads: Workloads, size: int) -> Command:
    """About half a second for each `size`."""
    if task in ("hpc-perf", "roofline"):
        (runner.folder / "melt").write_text(MELT.format(50 * size))
        return [*([*MPIRUN, "--use-hwthread-cpus", "-n", "2"] if task == "hpc-perf" else []), "lmp", "-in",
                "melt"]
    if task in ("locks", "sched", "run"):
        return ["sh", "-c", f"seq {1_000_000 * size} | zstd -T2 -9 | zstd -d | sort --parallel=2 | tail -1"]
    return workloads.build(40 * size) if task in ("hotspot", "system") else workloads.python(rounds=25 * size)


def interface_figures(runner: Runner, sonde: Path, workloads: Workloads) -> Iterator[Figure]:
    data = runner.folder / "interfaces"
    data.mkdir()
    with serving(sonde, data) as server:
        for task, options in TASKS.items():
            times: list[list[float]] = []
            for size in (1, 10):
                name = f"{task}-{len(times)}"
                runner.run([sonde, task, *options, "--no-report", "-o", data / name, "--",
                            *workload_of(task, runner, workloads, size)])
                direct = [runner.time([sonde, "report", "-i", data / name, "--format", form])
                          for form in FORMATS]
                times.append([*(usage.elapsed_s for usage in direct),
                              server.time(f"tasks/-/{name}/report", "format=html")])
                shutil.rmtree(data / name)
            growth = max(large / small for small, large in zip(*times))
            small, large = ("; ".join(map(seconds, row)) for row in times)
            yield Figure(f"{task}: text; JSON; HTML; the server", small, f"at ten times: {large}",
                         f"{growth:.1f}x",
                         "at most 10x", growth <= 10)
