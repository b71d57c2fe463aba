"""The time and memory that the report of a large MPI job takes, on generated recordings."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from context import Bench
from figures import Figure, seconds, size
from measure import ROOT, Usage, interleave

RANKS, PEERS, STEPS = 4096, 36, 4
FORMATS = {"summary": ["text"], "detail": ["text", "json", "html"], "graphic": ["text", "html"]}


def report(bench: Bench, recording: Path, form: str = "text") -> Usage:
    return bench.runner.time([bench.sonde.binary, "report", "-i", recording, "--format", form])


def report_cost(bench: Bench, recording: Path, form: str) -> tuple[float, float]:
    runs = [report(bench, recording, form) for _ in range(bench.rounds)]
    return median(run.elapsed_s for run in runs), median(run.peak_bytes for run in runs)


def generated(bench: Bench, ranks: int, level: str) -> Path:
    folder = bench.runner.vacant(f"job-{ranks}")
    bench.runner.run(["python3", ROOT / "tests/hpc_perf/job_script.py",
                      ROOT / "build/tests/hpc_perf/generated_job", folder, str(ranks), level, str(PEERS),
                      str(STEPS if level == "graphic" else 1)])
    return folder


def hpc_report(bench: Bench) -> Iterator[Figure]:
    """Report a generated MPI job of 4,096 ranks, at each level."""
    ranks = round(RANKS * max(bench.scale, 0.25))
    limit_s, limit_bytes = 5 * ranks / RANKS, 500e6 * ranks / RANKS
    for level, forms in FORMATS.items():
        recording = generated(bench, ranks, level)
        costs = {form: report_cost(bench, recording, form) for form in forms}
        for form, (time_s, peak_bytes) in costs.items():
            yield Figure(f"`hpc-perf -L {level}`: {form} report of {ranks:,} ranks with {PEERS} peers each",
                         f"{seconds(time_s)}, {size(peak_bytes)}",
                         target=f"under {seconds(limit_s)} and {size(limit_bytes)}",
                         met=time_s < limit_s and peak_bytes < limit_bytes)
        if level == "summary":
            continue
        wholes, quarters = interleave(bench.rounds, partial(report, bench, recording),
                                      partial(report, bench, generated(bench, ranks // 4, level)))
        slower = median(whole.elapsed_s / part.elapsed_s for whole, part in zip(wholes, quarters))
        larger = median(whole.peak_bytes / part.peak_bytes for whole, part in zip(wholes, quarters))
        yield Figure(f"`hpc-perf -L {level}`: time and memory at four times the ranks", "",
                     f"a quarter: {seconds(median(part.elapsed_s for part in quarters))}",
                     f"{slower:.1f}x, {larger:.1f}x", "at most 4.4x", max(slower, larger) <= 4.4)
