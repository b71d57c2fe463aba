"""Compile test programs, run Sonde and read its reports. conftest.py offers these as fixtures."""

import copy
import itertools
import json
import os
import re
import shutil
import struct
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIMEOUT_S = 120
NOBODY = 65534
# Newer kernels refuse an ordinary user's perf that so much as asks for their part of a stack.
PERF_AS_USER = ["--user-callchains"] if os.geteuid() else []
COMPILERS = {".c": "gcc", ".S": "gcc", ".cc": "g++", ".cpp": "g++", ".f90": "gfortran"}
SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|: runtime error: |-CRITICAL \*\*")


def new_folder(parent, mode):
    folder = Path(tempfile.mkdtemp(dir=parent))
    folder.chmod(mode)
    return folder


def public_copy(build, parent):
    """A copy of the build's `sonde` that any user can run, wherever the repository lies."""
    binary = build / "sonde"
    assert binary.exists(), f"{binary} is not built: see CONTRIBUTING.md"
    return Path(shutil.copy(binary, new_folder(parent, 0o755)))


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def definitions_of(recording):
    """All that a recording holds but its samples, unpacked as docs/recording-format.md says."""
    data, at, packed = (recording / "records").read_bytes(), 8, b""
    while at < len(data):
        kind, size = struct.unpack_from("<II", data, at + 4)
        packed += data[at + 32:at + 32 + size] if kind == 1 else b""
        at += 32 + size
    last_block = b"\1\0\0"
    return subprocess.check_output(["zstd", "-d"], input=packed + last_block)


@contextmanager
def running(*command, **options):
    """A process that runs until the block ends."""
    with subprocess.Popen([str(word) for word in command], **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Compiler:
    """Builds programs from a copy of `sources` in `folder`, where any user can read both."""

    def __init__(self, sources, folder):
        self.sources = shutil.copytree(sources, folder / "src")
        self._folder = folder
        self._built = {}

    def __call__(self, source, *flags, compiler=None, name=None):
        """The program, built once with `-O2 -g` and then `flags`, which may name more sources."""
        key = (source, flags, compiler, name)
        if key not in self._built:
            program = self._folder / str(len(self._built)) / (name or Path(source).stem)
            program.parent.mkdir(exist_ok=True)
            compiler = compiler or COMPILERS[Path(source).suffix]
            command = [compiler, "-O2", "-g", source, *flags, "-o", program]
            subprocess.run(command, cwd=self.sources, check=True)
            self._built[key] = program
        return self._built[key]


class Report:
    """A JSON report. `recording` and `process` are set where a run of Sonde on this machine made it."""

    def __init__(self, text, recording=None, process=None):
        self.json = json.loads(text)
        self.facts = self.json["facts"]
        self.notes = self.json["notes"]
        self.findings = {finding["id"]: finding for finding in self.json["findings"]}
        self.recording = recording
        self.process = process

    def rows(self, table, **values):
        """The table's rows that have these values."""
        rows = self.json["tables"][table]["rows"]
        return [row for row in rows if all(row.get(column) == value for column, value in values.items())]

    def row(self, table, **values):
        """The one row that has these values."""
        found = self.rows(table, **values)
        assert len(found) == 1, f"{len(found)} rows have {values}; {table} starts {self.rows(table)[:8]}"
        return found[0]

    def share(self, function, column="self_share"):
        """A function's share, summed over modules. It is 0 if the function has no row."""
        return sum(row[column] for row in self.rows("functions", function=function))


class Sonde:
    """Runs one build of Sonde in `folder`. Keyword arguments go to `subprocess`; `env` adds variables."""

    _numbers = itertools.count()

    def __init__(self, binary, folder):
        self.binary = binary
        self.folder = folder
        self._wrappers = []
        self._user = []

    def under(self, *wrapper):
        """The same Sonde, started by a wrapper such as `prlimit --nofile=64`, before any change of user."""
        wrapped = copy.copy(self)
        wrapped._wrappers = [*wrapper, *self._wrappers]
        return wrapped

    def as_ordinary_user(self):
        ordinary = copy.copy(self)
        if self.is_root():
            # BusyBox's shell would take the bare name for its own setpriv, which lacks these options.
            # In a guest, only the user who runs the emulator can own what it writes to the shared folder.
            user = os.geteuid() or NOBODY
            ordinary._user = ["/usr/bin/setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups",
                              "env", f"HOME={self.folder}"]
        return ordinary

    def is_root(self):
        return os.geteuid() == 0

    def command(self, *arguments):
        return [str(word) for word in (*self._wrappers, *self._user, self.binary, *arguments)]

    def start(self, *arguments, **options):
        """A running Sonde, for the test to signal and to wait for."""
        return subprocess.Popen(self.command(*arguments), **self._options(options))

    def execute(self, command, **options):
        return subprocess.run(command, **self._options({"timeout": TIMEOUT_S, **options}))

    def run(self, *arguments, status=0, **options):
        """The finished process, which must exit with `status` (None: any) and trip no sanitizer."""
        process = self.execute(self.command(*arguments), **options)
        errors = os.fsdecode(process.stderr or "")
        assert not SANITIZER_REPORT.search(errors), errors
        assert status in (None, process.returncode), f"exit status {process.returncode}\n{errors}"
        return process

    def record(self, task, *arguments, **options):
        """The report of a new recording, as in `record("hotspot", "--", program)`."""
        recording = self.folder / f"recording-{next(self._numbers)}"
        return self._json([task, "--output", recording], arguments, recording, options)

    def report(self, recording, *arguments, **options):
        """The report of an earlier recording, or of a file to import."""
        return self._json(["report", "-i", recording], arguments, recording, options)

    def _json(self, command, arguments, recording, options):
        file = self.folder / f"report-{next(self._numbers)}.json"
        process = self.run(*command, "--format", "json", "--output-file", file, *arguments, **options)
        return Report(file.read_text(encoding="utf-8"), recording, process)

    def _options(self, given):
        options = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        if "input" not in given:
            options["stdin"] = subprocess.DEVNULL
        return {**options, **given, "env": {**os.environ, **given.get("env", {})}}
