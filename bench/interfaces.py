"""Every task through every interface, on a small recording and on one of ten times the run."""

import shutil
from collections.abc import Iterator

from context import Bench
from figures import Figure, factor, limited, seconds
from measure import Command
from mpi import TWO_RANKS, lammps
from serving import serving

FORMATS = ("text", "json", "html")
# Options that keep a task to its own workload, or that make its report the largest.
TASKS: dict[str, Command] = {
    "run": ["--no-page"], "hotspot": [], "top-down": [], "miss": [], "roofline": [], "memory": [],
    "numafast": [], "hpc-perf": ["-L", "graphic"], "counters": [], "turbostat": [],
    "sched": ["--own-wakeups"], "locks": [], "system": [],
}


def workload_of(bench: Bench, task: str, size: int) -> Command:
    """About half a second for each `size`."""
    if task in ("hpc-perf", "roofline"):
        return [*(TWO_RANKS if task == "hpc-perf" else []), *lammps(bench, 50 * size)]
    if task in ("locks", "sched", "run"):
        return ["sh", "-c", f"seq {1_000_000 * size} | zstd -T2 -9 | zstd -d | sort --parallel=2 | tail -1"]
    if task in ("hotspot", "system"):
        return bench.workloads.build(40 * size)
    return bench.workloads.python(rounds=25 * size)


def interfaces(bench: Bench) -> Iterator[Figure]:
    """Report every task as text, JSON and HTML and through the server, at two sizes."""
    runner, sonde = bench.runner, bench.sonde.binary
    data = runner.folder / "interfaces"
    data.mkdir()
    with serving(sonde, data) as server:
        for task, options in TASKS.items():
            times: list[list[float]] = []
            for size in (1, 10):
                name = f"{task}-{len(times)}"
                runner.run([sonde, task, *options, "--no-report", "-o", data / name, "--",
                            *workload_of(bench, task, size)])
                direct = [runner.time([sonde, "report", "-i", data / name, "--format", form])
                          for form in FORMATS]
                times.append([*(usage.elapsed_s for usage in direct),
                              server.time(f"tasks/-/{name}/report", "format=html")])
                shutil.rmtree(data / name)
            growth = max(large / small for small, large in zip(*times))
            small, large = ("; ".join(map(seconds, row)) for row in times)
            yield limited(f"{task}: text; JSON; HTML; the server", factor, [growth], 10, small,
                          f"at ten times: {large}")
