"""What `sonde locks` costs a program, and how true its times are."""

import json
import shutil
from collections.abc import Iterator
from functools import partial
from operator import sub, truediv
from pathlib import Path
from statistics import median

from figures import Figure, Unit, bounded, size, with_range
from measure import ROOT, Command, Runner, interleave

ROUNDS = 20_000_000


def nanoseconds(value: float) -> str:
    return f"{value:.1f} ns"


def factor(value: float) -> str:
    return f"{value:.2f}x"


class Locks:
    """Runs programs with and without Sonde."""

    def __init__(self, runner: Runner, sonde: Path) -> None:
        self.runner = runner
        self.sonde = sonde
        self.recording = runner.folder / "locks"
        runner.run(["cc", "-O2", "-g", "-pthread", ROOT / "bench/inputs/contend.c", "-o", "contend"])
        runner.run(["cc", "-O2", "-g", "-pthread", ROOT / "tests/programs/waits.c", "-o", "waits"])

    def profiler(self, *options: str) -> Command:
        shutil.rmtree(self.recording, ignore_errors=True)
        return [self.sonde, "locks", "--no-report", "--output", self.recording, *options]

    def round_ns(self, arguments: list[str], method: str | None) -> float:
        before = [*self.profiler("--method", method), "--"] if method else []
        return float(self.runner.run([*before, "./contend", *arguments]).read_text())

    def compare(self, rounds: int, arguments: list[str], method: str = "library") -> list[list[float]]:
        return interleave(rounds, *(partial(self.round_ns, arguments, way) for way in (method, None)))

    def worst_error(self) -> float:
        """Over eleven locks whose waits the program times too."""
        lines = self.runner.run([*self.profiler(), "--", "./waits", "kinds"]).read_text().splitlines()
        report = self.runner.run([self.sonde, "report", "-i", self.recording, "--format", "json"]).read_text()
        rows = json.loads(report)["tables"]["locks"]["rows"]
        ours = {row["lock"].split(",")[0]: row["wait_s"] for row in rows}
        return max(abs(float(ours[truth["lock"]] / truth["wait_s"]) - 1)
                   for truth in map(json.loads, lines) if "lock" in truth)


def beside_alone(title: str, ours: list[float], alone: list[float], results: list[float], unit: Unit,
                 at_most: float) -> Figure:
    return Figure(title, nanoseconds(median(ours)), f"alone {nanoseconds(median(alone))}",
                  with_range(results, unit), f"at most {unit(at_most)}", median(results) <= at_most)


def locks_figures(runner: Runner, sonde: Path, scale: float, rounds: int) -> Iterator[Figure]:
    locks, count = Locks(runner, sonde), int(ROUNDS * scale)
    for threads, program in ("0", "one thread"), ("1", "several threads"):
        ours, alone = locks.compare(rounds, [threads, str(count)])
        yield beside_alone(f"`locks`: added to a free lock and unlock, in a program of {program}",
                           ours, alone, list(map(sub, ours, alone)), nanoseconds, 10)

    for threads, method in ("2", "library"), ("16", "library"), ("16", "futex"):
        ours, alone = locks.compare(rounds, [threads, str(count)], method)
        yield beside_alone(f"`locks --method {method}`: {threads} threads that only contend",
                           ours, alone, list(map(truediv, ours, alone)), factor, 1.3)

    errors = (locks.worst_error() for _ in range(rounds))
    yield bounded("`locks`: largest error in a lock's time waited", errors, at_most=0.05)

    few, many = (runner.profile(locks.profiler(), ["./contend", "4", str(count * times)]).peak_bytes
                 for times in (1, 10))
    yield Figure("`locks`: peak memory at ten times the waits", size(many), f"before {size(few)}",
                 factor(many / few), "at most 1.2x", many / few <= 1.2)
