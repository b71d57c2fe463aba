"""Commands that keep real programs busy. At scale 1 each takes two to four seconds."""

import os
import shutil
from functools import cached_property
from pathlib import Path

from measure import ROOT, Command, Runner

BUILD_FILES = 200
# gcc, cc1 and as run for each file. No target is ever made, so every `make` compiles them all.
MAKEFILE = """\
all: $(patsubst %.c,%.compile,$(wildcard *.c))
%.compile: %.c
\tgcc -O2 -c $< -o /dev/null
"""
UNIT = """\
#include <stdlib.h>
#include <string.h>

unsigned hash_{number}(const char *text)
{{
    unsigned hash = {number};
    for (size_t i = 0; i < strlen(text); i++)
        hash = hash * {number} + (unsigned char)text[i];
    return hash;
}}
"""


class Workloads:
    def __init__(self, runner: Runner, scale: float) -> None:
        self._runner = runner
        self._scale = scale
        self._inputs = Path(shutil.copytree(ROOT / "bench/inputs", runner.folder / "inputs"))

    def _times(self, usual: int) -> int:
        return max(1, round(usual * self._scale))

    def python(self, rounds: int = 120) -> Command:
        return ["/usr/bin/python3.11", self._inputs / "records.py", str(self._times(rounds))]

    def long_python(self) -> Command:
        """About 14,000 samples at scale 1."""
        return self.python(rounds=820)

    def sqlite(self) -> Command:
        return ["sqlite3", ":memory:", *[f".read {self._inputs}/orders.sql"] * self._times(5)]

    def clang(self) -> Command:
        return ["clang++", "-O2", "-c", *[self._inputs / "templates.cpp"] * self._times(1)]

    @cached_property
    def _sphere(self) -> str:
        self._runner.run(["wb_command", "-surface-create-sphere", "40000", "sphere.surf.gii"])
        return "sphere.surf.gii"

    def workbench(self) -> Command:
        steps = str(self._times(300))
        return ["wb_command", "-surface-smoothing", self._sphere, "0.5", steps, "smooth.surf.gii"]

    def gaps(self) -> Command:
        """Prints the share of its time in which it was interrupted."""
        self._runner.run(["gcc", "-O2", self._inputs / "gaps.c", "-o", "gaps"])
        return ["./gaps"]

    def programs(self) -> dict[str, Command]:
        return {"sqlite3": self.sqlite(), "python3": self.python(), "clang++": self.clang(),
                "wb_command": self.workbench()}

    def build_processes(self) -> int:
        return 3 * self._times(BUILD_FILES)

    def build(self, files: int | None = None) -> Command:
        files = files or self._times(BUILD_FILES)
        project = self._runner.folder / f"project-{files}"
        project.mkdir(exist_ok=True)
        (project / "Makefile").write_text(MAKEFILE)
        for number in range(files):
            (project / f"unit{number}.c").write_text(UNIT.format(number=number))
        return ["make", "--silent", "--directory", project, f"--jobs={len(os.sched_getaffinity(0))}"]

    def clean(self) -> None:
        """Removes what the programs wrote, so that another user can run them."""
        for name in ("templates.o", "smooth.surf.gii"):
            (self._runner.folder / name).unlink(missing_ok=True)
