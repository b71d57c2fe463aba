"""`sonde serve`: a long list of tasks, drilling into a large one, and many clients at once."""

import itertools
import json
import math
import os
import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from context import Bench
from figures import Figure, limited, seconds, size
from measure import Command, Failure

TASKS = 1000
SAMPLES = 1_000_000
CLIENTS = 50
ENDLESS = 10**7
FREQUENCY_HZ = 20_000


class Server:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        assert process.stdout
        self._pid = process.pid
        self._url, _, self._token = process.stdout.readline().strip().partition("?")
        self._opener = build_opener(ProxyHandler({}))

    def get(self, path: str, query: str = "") -> bytes:
        with self._opener.open(f"{self._url}api/{path}?{self._token}&{query}") as response:
            return bytes(response.read())

    def time(self, path: str, query: str = "") -> float:
        started_s = time.monotonic()
        self.get(path, query)
        return time.monotonic() - started_s

    def memory_bytes(self) -> int:
        """With the answers that it keeps, which are files in memory."""
        resident = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{self._pid}/status").read_text())[0]
        files = Path(f"/proc/{self._pid}/fd").iterdir()
        return 1024 * int(resident) + sum(file.stat().st_size for file in files
                                          if "memfd" in os.readlink(file))


@contextmanager
def serving(sonde: Path, data: Path) -> Iterator[Server]:
    command: Command = [sonde, "serve", "--listen", "127.0.0.1:0", "--data", data, "-l", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()


def list_figures(sonde: Path, data: Path, tasks: int, rounds: int) -> Iterator[Figure]:
    for number in range(1, tasks):
        shutil.copytree(data / "small", data / f"project-{number % 10}/task-{number}")
    time.sleep(3)
    starts, first, later = [], [], []
    for _ in range(rounds):
        launched_s = time.monotonic()
        with serving(sonde, data) as server:
            starts.append(time.monotonic() - launched_s)
            first.append(server.time("tasks"))
            later.append(server.time("tasks"))
            if len(json.loads(server.get("tasks"))["tasks"]) != tasks:
                raise Failure("the list is not whole")
    limit_s = 0.1 if tasks == TASKS else None
    yield limited(f"The server's start, which reads {tasks:,} tasks", seconds, starts, None)
    yield limited(f"List of {tasks:,} tasks, the first time", seconds, first, limit_s)
    yield limited(f"List of {tasks:,} tasks, again", seconds, later, limit_s)


def crowd_figure(server: Server, visits: int) -> Figure:
    # Each report is of another time range, so none is answered from memory.
    numbers = itertools.count(100)

    def visit(_: int) -> None:
        server.get("tasks")
        server.get("tasks/-/small")
        server.get("tasks/-/small/report", f"format=html&to={next(numbers)}")

    memory = []
    with ThreadPoolExecutor(CLIENTS) as clients:
        # First the server's store of answers fills.
        list(clients.map(visit, range(3 * CLIENTS)))
        for _ in range(4):
            list(clients.map(visit, range(visits)))
            time.sleep(0.5)
            memory.append(server.memory_bytes())
    return Figure(f"{CLIENTS} clients, {12 * visits:,} requests: memory after each quarter",
                  result=", ".join(map(size, memory)) + "; no error", target="steady",
                  met=memory[-1] <= 1.1 * memory[0])


def drill_figures(server: Server, rounds: int) -> Iterator[Figure]:
    path = "tasks/-/large/report"
    whole = json.loads(server.get(path))
    samples, elapsed_s = whole["facts"]["samples"], whole["facts"]["elapsed_s"]
    functions = [row["function"] for row in whole["tables"]["functions"]["rows"]]
    questions = {
        "a function": [f"function={name}" for name in functions if name.isidentifier()][:rounds],
        "a tenth of the time": [f"from={elapsed_s * n / 10:.3f}&to={elapsed_s * (n + 1) / 10:.3f}"
                                for n in range(rounds)],
        "every page": [f"to={elapsed_s + 1 + n:.3f}" for n in range(rounds)],
    }
    for name, queries in questions.items():
        yield limited(f"Into {samples:,} samples: {name}", seconds,
                      [server.time(path, f"format=html&{query}") for query in queries],
                      0.2 if name != "every page" and 0.9 < samples / SAMPLES < 2 else None)


def serve(bench: Bench) -> Iterator[Figure]:
    """The server's list of tasks, its drill-downs, and many clients at once."""
    runner, sonde = bench.runner, bench.sonde.binary
    data, cpus = runner.folder / "tasks", len(os.sched_getaffinity(0))
    program = shlex.join(map(str, bench.workloads.python(rounds=ENDLESS)))
    runner.run([sonde, "hotspot", "--no-report", "-o", data / "small", "--",
                "sh", "-c", f"timeout 0.3 {program}; true"])
    yield from list_figures(sonde, data, round(TASKS * bench.scale), bench.rounds)

    # By CPU time, so that a busy machine gives as many samples.
    cpu_s = math.ceil(SAMPLES * bench.scale / FREQUENCY_HZ / cpus)
    runner.run([sonde, "hotspot", "--no-report", "-f", str(FREQUENCY_HZ), "-o", data / "large", "--",
                "sh", "-c", f"prlimit --cpu={cpu_s} {program} & " * cpus + "wait"])
    with serving(sonde, data) as server:
        yield crowd_figure(server, CLIENTS * math.ceil(5 * bench.scale))
        yield from drill_figures(server, bench.rounds)
