"""The HTML report: its speed in Chromium, which viewer.mjs takes, and its size."""

import json
import subprocess
from collections.abc import Iterator
from statistics import median

from figures import Figure, seconds, size, with_range
from measure import ROOT, Command, Runner
from profilers import Sonde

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


def speed_figures(runner: Runner, scale: float, rounds: int) -> Iterator[Figure]:
    stacks = round(STACKS * scale)
    subprocess.run([ROOT / "web/install"], stdout=subprocess.DEVNULL, check=True)
    times = json.loads(runner.run(["node", ROOT / "bench/viewer.mjs", str(stacks), str(rounds)]).read_bytes())
    for name, (action, limit_s) in STEPS.items():
        figure = f"HTML report of {stacks:,} stacks: {action}"
        result = with_range(times[name], seconds)
        if limit_s and stacks <= STACKS:
            yield Figure(figure, result=result, target=f"at most {seconds(limit_s)}",
                         met=median(times[name]) <= limit_s)
        else:
            yield Figure(figure, result=result)


def size_figure(sonde: Sonde, name: str, workload: Command) -> Figure:
    sonde.profile(workload)
    samples, = sonde.facts("samples")
    page_bytes = sonde.report("html").stat().st_size
    return Figure(f"{name}: size of the HTML report", sonde=f"{samples:,} samples", result=size(page_bytes),
                  target=f"at most {size(SIZE_LIMIT_BYTES)}", met=page_bytes <= SIZE_LIMIT_BYTES)
