"""Measure Sonde beside its peers, and print a Markdown table. Run it as root on a quiet machine."""

import argparse
import os
import re
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import sampling
from context import Bench
from counting import counters, day
from figures import HEADER, Figure, table_row
from hpc_report import hpc_report
from interfaces import interfaces
from locks import locks
from measure import Failure, Runner
from misses import miss
from mpi import mpi
from nodes import nodes
from roofline import roofline, roofs
from serving import serve
from spe import spe
from switching import sched
from translating import translator
from viewer import viewer
from watching import system, watching

# Each yields its figures, and its docstring is its help.
BENCHMARKS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    "report": sampling.report, "import": sampling.import_perf_data, "lines": sampling.lines,
    "startup": sampling.startup, "recording": sampling.recording, "overhead": sampling.overhead,
    "interruption": sampling.interruption, "lost": sampling.lost, "build": sampling.build,
    "cgroup": sampling.cgroup, "run": sampling.run,
    "counters": counters, "day": day, "watching": watching, "system": system, "sched": sched, "locks": locks,
    "mpi": mpi, "hpc-report": hpc_report, "roofs": roofs, "roofline": roofline, "translator": translator,
    "miss": miss, "spe": spe, "serve": serve, "nodes": nodes, "interfaces": interfaces, "viewer": viewer,
}


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {name:13} {benchmark.__doc__}" for name, benchmark in BENCHMARKS.items())
    parser = argparse.ArgumentParser("bench/run", description=__doc__, epilog=f"benchmarks:\n{listing}",
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="BENCHMARK", help="default: all")
    parser.add_argument("--scale", type=float, default=1, help="size of the workloads; default 1")
    parser.add_argument("--rounds", type=int, help="interleaved rounds; default 3 at scale 1, else 1")
    parser.add_argument("--duration", type=int, default=60, help="seconds for `cgroup`; default 60")
    parser.add_argument("--quick", action="store_true", help="one round of small workloads, for a rough look")
    arguments = parser.parse_args()

    for name in set(arguments.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark '{name}'")
    if os.geteuid() != 0:
        parser.error("run as root: the benchmarks change user and make a cgroup")
    if arguments.quick:
        arguments.scale, arguments.duration = arguments.scale / 5, min(arguments.duration, 10)
    arguments.rounds = arguments.rounds or (3 if arguments.scale == 1 else 1)
    return arguments


def describe(bench: Bench) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    system = os.uname()
    return (f"{model[1] if model else system.machine}, {os.cpu_count()} CPUs, Linux {system.release}, "
            f"{bench.perf.version()}. Scale {bench.scale:g}; rounds: {bench.rounds}. "
            "A result is the median over the rounds, with their range.")


def main() -> int:
    arguments = parse_arguments()
    # Unwinding restores the setting that samply needs, and removes perf's large files.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    os.umask(0o022)

    figures: list[Figure] = []
    status = 0
    # /tmp is often held in memory, and perf writes gigabytes.
    with tempfile.TemporaryDirectory(prefix="sonde-bench-", dir="/var/tmp") as folder:
        bench = Bench(Runner(Path(folder)), arguments.scale, arguments.rounds, arguments.duration)
        description = describe(bench)
        for name in arguments.names or BENCHMARKS:
            print(name, end=" ", file=sys.stderr, flush=True)
            started_s = time.monotonic()
            try:
                figures.extend(BENCHMARKS[name](bench))
                print(f" {time.monotonic() - started_s:.0f} s", file=sys.stderr)
            except Failure as failure:
                print(f" failed: {failure}", file=sys.stderr)
                figures.append(Figure(name, result="failed", met=False))
                status = 1
    print(description, "", HEADER, *map(table_row, figures), sep="\n")
    return status


if __name__ == "__main__":
    sys.exit(main())
