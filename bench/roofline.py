"""The roofs beside likwid-bench, and the counts and speeds of numeric kernels beside their own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from context import Bench
from figures import Figure, bounded, factor, limited, ratio, seconds
from measure import ROOT, Command, Runner, interleave

KERNELS = ("dense", "sparse", "stencil", "n_body", "library")
Row = dict[str, Any]


def with_translator(bench: Bench, *options: str) -> Command:
    return bench.sonde.recording_with("roofline", "--method", "translator", "--roofs", str(bench.roofs),
                                      "--no-report", *options)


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


def roofs(bench: Bench) -> Iterator[Figure]:
    """Measure the roofs, beside likwid-bench."""
    times, runs = [], []
    for _ in range(bench.rounds):
        times.append(bench.runner.time(bench.sonde.recording_with("roofline", "--roofs-only")).elapsed_s)
        runs.append([row for row in bench.sonde.rows("roofs") if "_" not in row["roof"] and row["per_s"]])
    l1_bytes = next(row["bytes"] for row in runs[0] if row["roof"] == "l1")
    their_s = 0.0
    for same in zip(*runs):
        roof, rates = same[0], [row["per_s"] for row in same]
        # It runs once for each roof, as it takes seconds to.
        theirs, took_s = likwid(bench.runner, roof, l1_bytes)
        their_s += took_s
        unit = "GB/s" if roof["bytes"] else "GFLOP/s"
        yield bounded(f"Roof {roof['roof']}, {roof['threads']} thread(s), and its distance",
                      (abs(rate / theirs - 1) for rate in rates), at_most=0.05,
                      sonde=f"{median(rates) / 1e9:.1f} {unit}",
                      peer=f"likwid-bench {theirs / 1e9:.1f} {unit}")
    yield ratio("Time to measure the roofs", seconds, times, [their_s] * bench.rounds, 10, "likwid-bench")


@dataclass(frozen=True)
class Run:
    elapsed_s: float
    flops: int
    flops_per_s: float


def alone(runner: Runner, workload: Command) -> Run:
    elapsed_s = runner.time(workload).elapsed_s
    flops, cpu_s = (runner.folder / "output").read_text().split()
    return Run(elapsed_s, int(flops), int(flops) / float(cpu_s))


def counted(bench: Bench, kernel: str, workload: Command) -> Run:
    cost = bench.runner.profile(with_translator(bench), workload)
    column, name = ("module", "openblas") if kernel == "library" else ("function", kernel)
    functions = [row for row in bench.sonde.rows("functions") if name in (row[column] or "")]
    flops = sum(row["flops"] or 0 for row in functions)
    return Run(cost.workload.elapsed_s, flops, flops / sum(row["time_s"] for row in functions))


def roofline(bench: Bench) -> Iterator[Figure]:
    """Count and time numeric kernels, beside their source and their speed alone."""
    runner = bench.runner
    runner.run(["cc", "-O3", "-g", "-march=native", "-fno-math-errno", ROOT / "bench/inputs/numeric.c",
                "-lopenblas", "-o", "numeric"])
    for kernel in KERNELS:
        workload = ["./numeric", kernel, str(bench.scale)]
        ours, native = interleave(bench.rounds, partial(counted, bench, kernel, workload),
                                  partial(alone, runner, workload))
        title, exact = f"`roofline`, {kernel}", all(run.flops == native[0].flops for run in ours)
        yield Figure(f"{title}: FLOPs", f"{ours[0].flops:,}", f"by the source {native[0].flops:,}",
                     "exact" if exact else f"{ours[0].flops / native[0].flops - 1:+.2%}",
                     *(("", None) if kernel == "library" else ("exact", exact)))
        speed, own = (median(run.flops_per_s for run in runs) for runs in (ours, native))
        yield bounded(f"{title}: FLOP/s, and its distance", [abs(speed / own - 1)], at_most=0.05,
                      sonde=f"{speed / 1e9:.2f} G", peer=f"alone {own / 1e9:.2f} G")
        factors = [slow.elapsed_s / fast.elapsed_s for slow, fast in zip(ours, native)]
        yield limited(f"{title}: run time, with the cache model", factor, factors, 1.1,
                      seconds(median(run.elapsed_s for run in ours)),
                      f"alone {seconds(median(run.elapsed_s for run in native))}")
