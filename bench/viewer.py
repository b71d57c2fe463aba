"""The HTML report: its speed in Chromium, which viewer.mjs takes, and its size."""

import json
import subprocess
from collections.abc import Iterator

from context import Bench
from figures import Figure, limited, seconds, size
from measure import ROOT

STACKS = 100_000
SIZE_LIMIT_BYTES = 1_000_000
# By the names that viewer.mjs gives them, each with its limit in seconds.
STEPS = {
    "overview": ("open", 1.0),
    "flame": ("open at the flame graph", 1.0),
    "zoom": ("zoom", 0.05),
    "search": ("search", None),
    "invert": ("invert", None),
    "function": ("open a function", None),
}


def viewer(bench: Bench) -> Iterator[Figure]:
    """The HTML report: its speed with 100,000 distinct stacks, and its size for real programs."""
    stacks = round(STACKS * bench.scale)
    subprocess.run([ROOT / "web/install"], stdout=subprocess.DEVNULL, check=True)
    output = bench.runner.run(["node", ROOT / "bench/viewer.mjs", str(stacks), str(bench.rounds)])
    times = json.loads(output.read_bytes())
    for name, (action, limit_s) in STEPS.items():
        yield limited(f"HTML report of {stacks:,} stacks: {action}", seconds, times[name],
                      limit_s if stacks <= STACKS else None)

    for name, workload in bench.workloads.programs().items():
        bench.sonde.profile(workload)
        samples, = bench.sonde.facts("samples")
        yield limited(f"{name}: size of the HTML report", size, [bench.sonde.report("html").stat().st_size],
                      SIZE_LIMIT_BYTES, f"{samples:,} samples")
