"""The roofs beside likwid-bench, and the counts and speeds of numeric kernels beside their own."""

import json
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from figures import Figure, bounded, ratio, seconds, with_range
from measure import ROOT, Command, Runner, interleave

KERNELS = ("dense", "sparse", "stencil", "n_body", "library")
Row = dict[str, Any]


def roofline(runner: Runner, sonde: Path, *options: str | Path) -> Command:
    shutil.rmtree(runner.folder / "roofline", ignore_errors=True)
    return [sonde, "roofline", "--output", "roofline", "--format", "json", "--output-file", "roofline.json",
            *options]


def rows(runner: Runner, table: str) -> list[Row]:
    found: list[Row] = json.loads((runner.folder / "roofline.json").read_text())["tables"][table]["rows"]
    return found


def likwid(runner: Runner, roof: Row, l1_bytes: int) -> tuple[float, float]:
    """Its rate with the widest vectors and the same memory, and the seconds that it took."""
    width = "avx512" if "avx512f" in Path("/proc/cpuinfo").read_text() else "avx"
    kernel = {"fp64": f"peakflops_{width}_fma", "fp32": f"peakflops_sp_{width}_fma"}.get(roof["roof"])
    kilobytes = (roof["bytes"] or l1_bytes) * roof["threads"] // 1000
    usage = runner.time(["likwid-bench", "-t", kernel or f"load_{width}", "-W",
                         f"N:{kilobytes}kB:{roof['threads']}"])
    millions, = re.findall(rf"^{'MFlops' if kernel else 'MByte'}/s:\s+(\S+)",
                           (runner.folder / "output").read_text(), re.MULTILINE)
    return 1e6 * float(millions), usage.elapsed_s


def roof_figures(runner: Runner, sonde: Path, rounds: int) -> Iterator[Figure]:
    """likwid-bench runs once for each roof, as it takes seconds to."""
    times, runs = [], []
    for _ in range(rounds):
        times.append(runner.time(roofline(runner, sonde, "--roofs-only")).elapsed_s)
        runs.append([row for row in rows(runner, "roofs") if "_" not in row["roof"] and row["per_s"]])
    l1_bytes = next(row["bytes"] for row in runs[0] if row["roof"] == "l1")
    their_s = 0.0
    for same in zip(*runs):
        roof, rates = same[0], [row["per_s"] for row in same]
        theirs, took_s = likwid(runner, roof, l1_bytes)
        their_s += took_s
        unit = "GB/s" if roof["bytes"] else "GFLOP/s"
        yield bounded(f"Roof {roof['roof']}, {roof['threads']} thread(s), and its distance",
                      (abs(rate / theirs - 1) for rate in rates), at_most=0.05,
                      sonde=f"{median(rates) / 1e9:.1f} {unit}",
                      peer=f"likwid-bench {theirs / 1e9:.1f} {unit}")
    yield ratio("Time to measure the roofs", seconds, times, [their_s] * rounds, 10, "likwid-bench")


@dataclass(frozen=True)
class Run:
    elapsed_s: float
    flops: int
    flops_per_s: float


def own_account(runner: Runner, elapsed_s: float) -> Run:
    flops, cpu_s = (runner.folder / "output").read_text().split()
    return Run(elapsed_s, int(flops), int(flops) / float(cpu_s))


def alone(runner: Runner, workload: Command) -> Run:
    return own_account(runner, runner.time(workload).elapsed_s)


def counted(runner: Runner, sonde: Path, kernel: str, workload: Command) -> Run:
    cost = runner.profile(roofline(runner, sonde, "--method", "translator", "--roofs", "roofs"), workload)
    column, name = ("module", "openblas") if kernel == "library" else ("function", kernel)
    functions = [row for row in rows(runner, "functions") if name in (row[column] or "")]
    flops = sum(row["flops"] or 0 for row in functions)
    return Run(cost.workload.elapsed_s, flops, flops / sum(row["time_s"] for row in functions))


def kernel_figures(runner: Runner, sonde: Path, scale: float, rounds: int) -> Iterator[Figure]:
    runner.run(["cc", "-O3", "-g", "-march=native", "-fno-math-errno", ROOT / "bench/inputs/numeric.c",
                "-lopenblas", "-o", "numeric"])
    shutil.rmtree(runner.folder / "roofs", ignore_errors=True)
    runner.run([sonde, "roofline", "--roofs-only", "--output", "roofs"])
    for kernel in KERNELS:
        workload = ["./numeric", kernel, str(scale)]
        ours, native = interleave(rounds, partial(counted, runner, sonde, kernel, workload),
                                  partial(alone, runner, workload))
        title, exact = f"`roofline`, {kernel}", all(run.flops == native[0].flops for run in ours)
        yield Figure(f"{title}: FLOPs", f"{ours[0].flops:,}", f"by the source {native[0].flops:,}",
                     "exact" if exact else f"{ours[0].flops / native[0].flops - 1:+.2%}",
                     *(("", None) if kernel == "library" else ("exact", exact)))
        speed, own = (median(run.flops_per_s for run in runs) for runs in (ours, native))
        yield bounded(f"{title}: FLOP/s, and its distance", [abs(speed / own - 1)], at_most=0.05,
                      sonde=f"{speed / 1e9:.2f} G", peer=f"alone {own / 1e9:.2f} G")
        factors = [slow.elapsed_s / fast.elapsed_s for slow, fast in zip(ours, native)]
        yield Figure(f"{title}: run time, with the cache model",
                     seconds(median(run.elapsed_s for run in ours)),
                     f"alone {seconds(median(run.elapsed_s for run in native))}",
                     with_range(factors, "{:.2f}x".format), "at most 1.1x", median(factors) <= 1.1)
