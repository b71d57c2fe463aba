"""Run commands under stopwatch.c, and tell a profiler's costs from its workload's."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parent.parent

Command = Sequence[str | Path]
Result = TypeVar("Result")


class Failure(Exception):
    """A command failed, so its benchmark has no figure."""


@dataclass(frozen=True)
class Usage:
    """What a command and its children cost, on the machine's monotonic clock."""

    started_s: float
    ended_s: float
    cpu_s: float
    peak_bytes: int

    @property
    def elapsed_s(self) -> float:
        return self.ended_s - self.started_s


@dataclass(frozen=True)
class Cost:
    """What a profiler cost. The workload's own CPU time and memory are not in it."""

    workload: Usage
    after_exit_s: float
    cpu_s: float
    peak_bytes: int

    def then(self, step: Usage) -> "Cost":
        """The cost with a further command, which is taken to start at once."""
        return Cost(self.workload, self.after_exit_s + step.elapsed_s, self.cpu_s + step.cpu_s,
                    max(self.peak_bytes, step.peak_bytes))


class Runner:
    """Runs commands in a scratch folder that any user can write to."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.chmod(0o777)
        # A home of its own keeps the user's settings and caches out of the figures.
        self.environment = {"PATH": "/usr/bin:/bin", "HOME": str(folder), "LC_ALL": "C.UTF-8",
                            "OMP_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}
        self._stopwatch = folder / "stopwatch"
        self.run(["cc", "-O2", ROOT / "bench/stopwatch.c", "-o", self._stopwatch])

    def vacant(self, name: str) -> Path:
        """A path for a recording. Any earlier one is removed, since Sonde would not overwrite it."""
        shutil.rmtree(self.folder / name, ignore_errors=True)
        return self.folder / name

    def start(self, command: Command) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL,
                                stdout=subprocess.DEVNULL)

    def run(self, command: Command) -> Path:
        """Gives the file that holds the command's output until the next command runs."""
        output = self.folder / "output"
        with output.open("wb") as stream:
            process = subprocess.run(command, cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL,
                                     stdout=stream, stderr=subprocess.PIPE)
        if process.returncode != 0:
            errors = os.fsdecode(process.stderr).strip()
            raise Failure(f"{shlex.join(map(str, command))} exited with {process.returncode}: {errors}")
        return output

    def time(self, command: Command) -> Usage:
        self.run([self._stopwatch, "usage.json", *command])
        return self._take_usage("usage.json")

    def profile(self, profiler: Command, workload: Command) -> Cost:
        self.run([self._stopwatch, "--watch", "both.json", *profiler, "--",
                  self._stopwatch, "workload.json", *workload])
        both, alone = self._take_usage("both.json"), self._take_usage("workload.json")
        return Cost(alone, both.ended_s - alone.ended_s, both.cpu_s - alone.cpu_s, both.peak_bytes)

    def _take_usage(self, name: str) -> Usage:
        file = self.folder / name
        usage = Usage(**json.loads(file.read_text()))
        file.unlink()
        return usage


def interleave(rounds: int, *contenders: Callable[[], Result]) -> list[list[Result]]:
    """Each contender's results. They take turns to go first, so that drift favours none."""
    results: list[list[Result]] = [[] for _ in contenders]
    for number in range(rounds):
        for turn in range(len(contenders)):
            index = (number + turn) % len(contenders)
            results[index].append(contenders[index]())
            print(".", end="", file=sys.stderr, flush=True)
    return results
