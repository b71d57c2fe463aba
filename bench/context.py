"""What every benchmark is given."""

from functools import cached_property
from pathlib import Path

from measure import Runner
from profilers import Perf, Samply, Sonde
from workloads import Workloads


class Bench:
    def __init__(self, runner: Runner, scale: float, rounds: int, cgroup_s: int) -> None:
        self.runner = runner
        self.scale = scale
        self.rounds = rounds
        self.cgroup_s = cgroup_s
        self.workloads = Workloads(runner, scale)
        self.sonde = Sonde(runner)
        self.perf = Perf(runner)
        self.samply = Samply(runner)
        # `report` leaves its recording here, as a new one would cost `import` minutes at the larger size.
        self.python_perf_data = runner.folder / "python.perf.data"

    @cached_property
    def roofs(self) -> Path:
        """A recording of this machine's roofs, which spares each run of `roofline` the measuring."""
        recording = self.runner.vacant("roofs")
        self.runner.run([self.sonde.binary, "roofline", "--roofs-only", "--output", recording])
        return recording
