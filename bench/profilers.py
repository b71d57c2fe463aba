"""Sonde and its peers, each run as a user who knows it would run it."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from measure import ROOT, Command, Cost, Failure, Runner

FREQUENCY_HZ = "999"
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "sonde-dev"


class Sonde:
    """Keeps only its latest recording."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self.recording = runner.folder / "recording"
        # The ordinary user may not be able to reach the repository.
        self.binary = Path(shutil.copy(ROOT / "build/sonde", runner.folder))

    def recording_with(self, task: str, *options: str) -> Command:
        return [self.binary, task, "--output", self._runner.vacant(self.recording.name), *options]

    def hotspot(self, *options: str) -> Command:
        return self.recording_with("hotspot", *options)

    def profile(self, workload: Command, *options: str, user: Command = ()) -> Cost:
        """Records, and prints the usual text report."""
        return self._runner.profile([*user, *self.hotspot(*options)], workload)

    def recording_bytes(self) -> int:
        return sum(file.stat().st_size for file in self.recording.rglob("*") if file.is_file())

    def report(self, form: str) -> Path:
        return self._runner.run([self.binary, "report", "-i", self.recording, "--format", form])

    def rows(self, table: str) -> list[dict[str, Any]]:
        return list(json.loads(self.report("json").read_bytes())["tables"][table]["rows"])

    def facts(self, *names: str) -> list[float]:
        facts = json.loads(self.report("json").read_bytes())["facts"]
        if any(facts.get(name) is None for name in names):
            raise Failure(f"the report lacks one of {', '.join(names)}")
        return [facts[name] for name in names]


class Perf:
    """The newest perf that Debian has, run with the loader and libraries of its own release."""

    STACKS = ("--call-graph", "dwarf")
    # One pass gives stacks, inlines and lines. A table of functions, which Sonde prints too, takes another.
    FULL_REPORT = ("--inline", "--sort", "sym,srcline")
    LINES_REPORT = ("--sort", "srcline")

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self.data = runner.folder / "perf.data"

    @cached_property
    def command(self) -> Command:
        architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
        fetch: Command = [ROOT / "scripts/debian-root", architecture, "trixie-backports,trixie", "linux-perf"]
        root = Path(subprocess.check_output(fetch, text=True).strip())
        loader = next(root.glob("usr/lib/*-linux-gnu/ld-linux-*"))
        return [loader, "--library-path", loader.parent, root / "usr/bin/perf"]

    def version(self) -> str:
        return self._runner.run([*self.command, "version"]).read_text().strip()

    def record(self, *options: str) -> Command:
        self.data.unlink(missing_ok=True)
        # The first two flags spare perf an idle second and a copy of every binary.
        return [*self.command, "record", "--no-bpf-event", "--no-buildid-cache", "--freq", FREQUENCY_HZ,
                "--output", self.data, *options]

    def report(self, *options: str, data: Path | None = None) -> Command:
        return [*self.command, "report", "--stdio", "--input", data or self.data, *options]

    def profile(self, workload: Command, record: tuple[str, ...], report: tuple[str, ...]) -> Cost:
        recording = self._runner.profile(self.record(*record), workload)
        return recording.then(self._runner.time(self.report(*report)))

    def compressed_bytes(self, workload: Command) -> int:
        self._runner.run([*self.record("-z", *self.STACKS), "--", *workload])
        return self.data.stat().st_size


@contextmanager
def paranoia_at_most(level: int) -> Iterator[None]:
    setting = Path("/proc/sys/kernel/perf_event_paranoid")
    before = int(setting.read_text())
    if before <= level:
        yield
        return
    try:
        setting.write_text(str(level))
        yield
    finally:
        setting.write_text(str(before))


class Samply:
    """samply 0.13: the one on PATH, or else conda-forge's."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    @cached_property
    def _binary(self) -> Path:
        binary = Path(shutil.which("samply") or CACHE / "samply/bin/samply")
        if not binary.exists():
            if not shutil.which("micromamba"):
                raise Failure("put samply on PATH, or micromamba to fetch it with")
            subprocess.run(["micromamba", "create", "--quiet", "--yes", "--prefix", CACHE / "samply",
                            "--channel", "conda-forge", "samply=0.13"], stdout=subprocess.DEVNULL, check=True)
        return binary

    def recording_bytes(self, workload: Command) -> int:
        profile = self._runner.folder / "samply.json.gz"
        command: Command = [self._binary, "record", "--save-only", "--rate", FREQUENCY_HZ, "-o", profile]
        # Without a PMU, samply does not start at a higher level, even as root.
        with paranoia_at_most(1):
            self._runner.run([*command, "--", *workload])
        return profile.stat().st_size
