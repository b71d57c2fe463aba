"""What `sonde locks` costs a program, and how true its times are."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from operator import sub, truediv
from statistics import median

from context import Bench
from figures import Figure, Unit, bounded, factor, limited, nanoseconds, size
from measure import ROOT, Command, interleave

ROUNDS = 20_000_000


def profiler(bench: Bench, method: str = "library") -> Command:
    return bench.sonde.recording_with("locks", "--no-report", "--method", method)


def worst_error(bench: Bench) -> float:
    """Over eleven locks whose waits the program times too."""
    lines = bench.runner.run([*profiler(bench), "--", "./waits", "kinds"]).read_text().splitlines()
    ours = {row["lock"].split(",")[0]: row["wait_s"] for row in bench.sonde.rows("locks")}
    return max(abs(float(ours[truth["lock"]] / truth["wait_s"]) - 1)
               for truth in map(json.loads, lines) if "lock" in truth)


def locks(bench: Bench) -> Iterator[Figure]:
    """Time locks that are free, and locks that are only contended."""
    runner, count = bench.runner, int(ROUNDS * bench.scale)
    for source in "bench/inputs/contend.c", "tests/programs/waits.c":
        runner.run(["cc", "-O2", "-g", "-pthread", ROOT / source, "-o", (ROOT / source).stem])

    def round_ns(threads: str, method: str | None) -> float:
        before = [*profiler(bench, method), "--"] if method else []
        return float(runner.run([*before, "./contend", threads, str(count)]).read_text())

    def beside_alone(title: str, threads: str, method: str, compare: Callable[[float, float], float],
                     unit: Unit, at_most: float) -> Figure:
        ours, alone = interleave(bench.rounds, *(partial(round_ns, threads, way) for way in (method, None)))
        return limited(title, unit, map(compare, ours, alone), at_most, nanoseconds(median(ours)),
                       f"alone {nanoseconds(median(alone))}")

    for threads, program in ("0", "one thread"), ("1", "several threads"):
        yield beside_alone(f"`locks`: added to a free lock and unlock, in a program of {program}",
                           threads, "library", sub, nanoseconds, 10)

    for threads, method in ("2", "library"), ("16", "library"), ("16", "futex"):
        yield beside_alone(f"`locks --method {method}`: {threads} threads that only contend",
                           threads, method, truediv, factor, 1.3)

    errors = (worst_error(bench) for _ in range(bench.rounds))
    yield bounded("`locks`: largest error in a lock's time waited", errors, at_most=0.05)

    few, many = (runner.profile(profiler(bench), ["./contend", "4", str(count * times)]).peak_bytes
                 for times in (1, 10))
    yield limited("`locks`: peak memory at ten times the waits", factor, [many / few], 1.2, size(many),
                  f"before {size(few)}")
