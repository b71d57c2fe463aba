"""Runs programs under `hpc-perf`, and sums the records of their processes."""

import json
import subprocess
from collections import Counter, defaultdict

from harness import TIMEOUT_S, Sonde, new_folder

# More ranks than CPUs, which talk through memory alone.
QUIET_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_ess_singleton_isolated": "1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_osc": "sm",
    "UCX_TLS": "self,sm",
}
RUNNING, FINALISED, ABORTED = 2, 4, 5


class Process:
    """`activities` have their totals, and `events` their activities."""

    def __init__(self):
        self.record = None
        self.activities = []
        self.pairs = defaultdict(lambda: [0, 0])
        self.events = []

    def named(self, name):
        return [activity for activity in self.activities if activity["name"] == name]

    def calls(self):
        totals = defaultdict(Counter)
        for activity in self.activities:
            totals[activity["name"]].update(count=activity["count"], bytes=activity["bytes"])
        return {name[4:]: (total["count"], total["bytes"]) for name, total in totals.items()
                if name[:4] == "MPI_"}

    def transfers(self, *kinds):
        return [(event, transfer) for event in self.events for transfer in event["transfers"]
                if transfer["kind"] in kinds]


class Run:
    def __init__(self, process, folder):
        self.process = process
        self.folder = folder
        self.notes = []
        self._processes = defaultdict(Process)

    @property
    def ranks(self):
        return sorted(self._processes.values(), key=lambda process: process.record["rank"])

    def take(self, lines):
        activities = {}
        for line in map(json.loads, lines):
            kind, activity = line["is"], activities.get(line.get("activity"))
            if kind == "note":
                self.notes.append(line["text"])
            elif kind == "rank":
                self._processes[line["pid"]].record = line
            elif kind == "activity":
                activities[line["id"]] = {**line, "count": 0, "bytes": 0, "spent_ns": 0, "sizes": Counter()}
                self._processes[line["pid"]].activities.append(activities[line["id"]])
            elif kind == "use":
                activity.update({key: activity[key] + line[key] for key in ("count", "bytes", "spent_ns")},
                                is_under_way=line["is_under_way"])
            elif kind == "size":
                activity["sizes"][line["bits"]] += line["messages"]
            elif kind == "pair":
                pair = self._processes[line["pid"]].pairs[line["peer"], line["way"]]
                pair[:] = pair[0] + line["messages"], pair[1] + line["bytes"]
            else:
                self._processes[activity["pid"]].events.append({**line, "activity": activity})


class Measurer:
    """Each command runs once, however many tests ask for it."""

    def __init__(self, binary, dump, parent):
        self._binary, self._dump, self._parent = binary, dump, parent
        self._runs = {}

    def __call__(self, level, *command, options=(), env=None, status=0):
        key = repr((level, command, options, env))
        if key not in self._runs:
            folder = new_folder(self._parent, 0o777)
            process = Sonde(self._binary, folder).run(
                "hpc-perf", "-L", level, *options, "--no-report", "--output", "recording", "--", *command,
                env={**QUIET_MPI, **(env or {})}, status=status)
            run = self._runs[key] = Run(process, folder)
            for records in folder.rglob("records"):
                dump = subprocess.check_output([self._dump, records.parent], timeout=TIMEOUT_S)
                run.take(dump.splitlines())
        return self._runs[key]
