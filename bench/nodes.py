"""`--nodes`: many against one. They are network namespaces with real sshd, and share this machine's CPUs."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from operator import truediv
from pathlib import Path
from statistics import median

from context import Bench
from figures import Figure, factor, limited, seconds, with_range
from measure import ROOT, Command, Failure, interleave

NODES = 32
NODES_MAX = 250
DURATION_S = 10
ROUNDS_MAX = 3
TARGET = 1.25


@contextmanager
def cluster(folder: Path, names: list[str]) -> Iterator[Command]:
    """The words after which a command's ssh reaches those hosts."""
    folder.mkdir()
    command: Command = [sys.executable, ROOT / "tests/cluster.py", folder, *names]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        path = process.stdout.readline().strip()
        if not path:
            raise Failure("the hosts did not start")
        yield ["env", path]


def nodes(bench: Bench) -> Iterator[Figure]:
    """Record on 32 nodes, against one."""
    runner, sonde = bench.runner, bench.sonde.binary
    names = [f"n{number}" for number in range(min(max(round(NODES * bench.scale), 2), NODES_MAX))]
    report = runner.folder / "nodes.json"
    spreads: list[float] = []

    with cluster(runner.folder / "cluster", names) as within:
        def record(hosts: list[str], duration_s: float) -> float:
            usage = runner.time([*within, sonde, "system", "--nodes", ",".join(hosts), "-d", str(duration_s),
                                 "--format", "json", "--output-file", report])
            rows = json.loads(report.read_text())["tables"]["nodes"]["rows"]
            if [row["state"] for row in rows] != ["done"] * len(hosts):
                raise Failure("a node failed")
            if len(hosts) > 1:
                spreads.append(max(row["start_s"] for row in rows))
            return usage.elapsed_s

        def log_in() -> float:
            script = "".join(f"ssh {name} true & " for name in names) + "wait"
            return runner.time([*within, "sh", "-c", script]).elapsed_s

        copying_s = record(names, 0.1) - 0.1
        one, many, logins = interleave(min(bench.rounds, ROUNDS_MAX), lambda: record(names[:1], DURATION_S),
                                       lambda: record(names, DURATION_S), log_in)

    yield limited(f"`system -d {DURATION_S}` on {len(names)} nodes", factor, map(truediv, many, one), TARGET,
                  seconds(median(many)), f"one node {seconds(median(one))}")
    yield Figure("Of that, beyond the duration", seconds(median(many) - DURATION_S),
                 f"`ssh true` to all {seconds(median(logins))}")
    yield Figure("The same when each needs a copy of Sonde", seconds(copying_s))
    yield Figure("From the first node's start to the last's", result=with_range(spreads[1:], seconds))
