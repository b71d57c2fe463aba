"""A control group of the benchmark's own, kept busy by a command that is run again and again."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import Command, Failure, Runner


def hierarchy() -> tuple[Path, Path]:
    """Where the hierarchy that perf events follow is mounted, and this process's group in it."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    groups = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    for _, controllers, group in sorted(groups, key=lambda fields: "perf_event" not in fields[1]):
        for _, folder, kind, options, *_ in mounts:
            if ("perf_event" in controllers and kind == "cgroup" and "perf_event" in options
                    or not controllers and kind == "cgroup2"):
                return Path(folder), Path(group.lstrip("/"))
    raise Failure("no cgroup hierarchy serves perf events")


@contextmanager
def busy_cgroup(runner: Runner, command: Command) -> Iterator[str]:
    """Gives the group's name. It lies under this process's own, whose limits so still hold."""
    mount, parent = hierarchy()
    name = parent / f"sonde-bench-{os.getpid()}"
    enter: Command = ["sh", "-c", 'echo $$ >"$0" && exec "$@"', mount / name / "cgroup.procs"]
    done = threading.Event()
    statuses = []

    def repeat() -> None:
        while not done.is_set():
            statuses.append(runner.start([*enter, *command]).wait())

    (mount / name).mkdir()
    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield str(name)
    finally:
        done.set()
        thread.join()
        (mount / name).rmdir()
    if any(statuses):
        raise Failure("the workload failed in its cgroup")
