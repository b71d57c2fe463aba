"""The time and memory that the report of a large MPI job takes, on generated recordings."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from figures import Figure, seconds, size
from measure import ROOT, Runner

RANKS, PEERS, STEPS = 4096, 36, 4


def report_cost(runner: Runner, sonde: Path, recording: Path, form: str, rounds: int) -> tuple[float, float]:
    runs = [runner.time([sonde, "report", "-i", recording, "--format", form]) for _ in range(rounds)]
    return median(run.elapsed_s for run in runs), median(run.peak_bytes for run in runs)


def generated(runner: Runner, ranks: int, level: str) -> Path:
    folder = runner.folder / "job"
    shutil.rmtree(folder, ignore_errors=True)
    runner.run(["python3", ROOT / "tests/hpc_perf/job_script.py", ROOT / "build/tests/hpc_perf/generated_job",
                folder, str(ranks), level, str(PEERS), str(STEPS if level == "graphic" else 1)])
    return folder


def hpc_report_figures(runner: Runner, sonde: Path, scale: float, rounds: int) -> Iterator[Figure]:
    ranks = round(RANKS * max(scale, 0.25))
    for level, forms in ("summary", ["text"]), ("detail", ["text", "json", "html"]), ("graphic",
                                                                                      ["text", "html"]):
        recording = generated(runner, ranks, level)
        costs = {form: report_cost(runner, sonde, recording, form, rounds) for form in forms}
        for form, (time_s, peak_bytes) in costs.items():
            limit_s, limit_bytes = 5 * ranks / RANKS, 500e6 * ranks / RANKS
            yield Figure(f"`hpc-perf -L {level}`: {form} report of {ranks:,} ranks with {PEERS} peers each",
                         f"{seconds(time_s)}, {size(peak_bytes)}", "", "",
                         f"under {seconds(limit_s)} and {size(limit_bytes)}", time_s < limit_s
                         and peak_bytes < limit_bytes)
        if level == "summary":
            continue
        quarter = report_cost(runner, sonde, generated(runner, ranks // 4, level), "text", rounds)
        growth = [whole / part for whole, part in zip(costs["text"], quarter)]
        yield Figure(f"`hpc-perf -L {level}`: time and memory at four times the ranks", "",
                     f"a quarter: {seconds(quarter[0])}, {size(quarter[1])}",
                     f"{growth[0]:.1f}x, {growth[1]:.1f}x",
                     "at most 4.4x", max(growth) <= 4.4)
