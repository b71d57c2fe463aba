"""Reports of a generated Arm SPE trace, beside perf report's of the same file."""

import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from context import Bench
from figures import Figure, ratio, seconds, size
from measure import ROOT, Command, Failure, interleave

OPERATIONS = 1 << 20
# perf makes a sample for each kind of event that an operation had. These ask for one of each access.
ACCESSES_ONLY = ("--itrace=M", "--sort", "sym")


def spe(bench: Bench) -> Iterator[Figure]:
    """Report an Arm SPE trace as `miss` and `numafast`."""
    runner, sonde, perf = bench.runner, bench.sonde.binary, bench.perf
    data = runner.folder / "spe.data"
    # It only lends its thousands of names.
    library = Path(runner.run(["cc", "-print-file-name=libstdc++.so.6"]).read_text().strip()).resolve()
    runner.run([sys.executable, ROOT / "tests/memory_samples.py", "large", data, library,
                str(int(OPERATIONS * bench.scale))])
    ours: Command = [sonde, "report", "-i", data, "--task"]
    facts = json.loads(runner.run([*ours, "miss", "--format", "json"]).read_bytes())["facts"]
    if not facts["figure_samples"] or facts["skipped_records"]:
        raise Failure("Sonde did not read the whole trace")

    commands: list[Command] = [[*ours, "miss"], [*ours, "numafast"], perf.report(data=data),
                               perf.report(*ACCESSES_ONLY, data=data)]
    timings = (partial(runner.time, command) for command in commands)
    miss, numafast, usual, narrow = interleave(bench.rounds, *timings)
    title = f"{size(data.stat().st_size)} of SPE"
    data.unlink()
    for task, runs in (("miss", miss), ("numafast", numafast)):
        elapsed = [run.elapsed_s for run in runs]
        yield ratio(f"{title}, `{task}`: time", seconds, elapsed, (run.elapsed_s for run in usual), 10)
        yield ratio(f"{title}, `{task}`: time", seconds, elapsed, (run.elapsed_s for run in narrow),
                    peer=f"perf {ACCESSES_ONLY[0]}")
        yield ratio(f"{title}, `{task}`: peak memory", size, (run.peak_bytes for run in runs),
                    (run.peak_bytes for run in usual))
