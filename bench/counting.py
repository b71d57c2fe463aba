"""`sonde counters` beside `perf stat`, on the same software events."""

from collections.abc import Callable, Iterator
from functools import partial

from context import Bench
from figures import Figure, factor, ratio, seconds, size
from measure import ROOT, Command, Usage, interleave

# Those of the set os.
EVENTS = "task-clock,page-faults,major-faults,context-switches,cpu-migrations"
DAY_S = 86400


def counters(bench: Bench) -> Iterator[Figure]:
    """Count software events beside perf stat: once, and every 10 ms."""
    # The older perf starts sooner, as it loads fewer libraries.
    older = bench.runner.run(["perf", "version"]).read_text().strip()
    peers: dict[str, Command] = {bench.perf.version(): bench.perf.command, older: ["perf"]}

    def race(title: str, cost: Callable[[Usage], float], repeats: int, ours: list[str],
             theirs: Command) -> Iterator[Figure]:
        def count() -> Usage:
            return bench.runner.time(bench.sonde.recording_with("counters", *ours))
        stats = (partial(bench.runner.time, [*peer, "stat", "-e", EVENTS, *theirs])
                 for peer in peers.values())
        own_runs, *peer_runs = interleave(repeats * bench.rounds, count, *stats)
        for name, runs in zip(peers, peer_runs, strict=True):
            yield ratio(title, seconds, map(cost, own_runs), map(cost, runs), 2, peer=f"{name}:")

    yield from race("Count `true`: start to report", lambda run: run.elapsed_s, 15, ["true"], ["true"])
    nap = ["sleep", f"{10 * bench.scale:g}"]
    targets: dict[str, list[str]] = {"a program": [], "the whole system": ["-a"]}
    for title, target in targets.items():
        by_cpu = ["-A"] if target else []
        yield from race(f"Count {title} every 10 ms for {nap[1]} s, to a CSV series: CPU time",
                        lambda run: run.cpu_s, 1, ["--config", "os", "-I", "10", "-T", *target, *nap],
                        ["-I", "10", "-x,", "-o", "series.csv", *target, *by_cpu, *nap])
    bench.runner.run(["cc", "-O2", ROOT / "bench/inputs/ticks.c", "-o", "ticks"])
    waking = bench.runner.time(["./ticks", nap[1]])
    yield Figure("Only waking as often: CPU time", peer=seconds(waking.cpu_s))


def day(bench: Bench) -> Iterator[Figure]:
    """Report a day of counts on 384 CPUs."""
    def report(length_s: int) -> Usage:
        recording = bench.runner.vacant("long")
        bench.runner.run([ROOT / "build/tests/counters/long_recording", recording, "384", str(length_s)])
        return bench.runner.time([bench.sonde.binary, "report", "-i", recording, "--time-series"])

    tenth, day = report(DAY_S // 10), report(DAY_S)
    growth = day.peak_bytes / tenth.peak_bytes
    yield Figure("Report a day of 1 s intervals on 384 CPUs, with its series: peak memory",
                 size(day.peak_bytes), f"a tenth of the day {size(tenth.peak_bytes)}",
                 factor(growth), "no growth", growth < 1.05)
    yield Figure("The same: time", seconds(day.elapsed_s), f"a tenth of the day {seconds(tenth.elapsed_s)}",
                 f"{day.elapsed_s / tenth.elapsed_s:.1f}x")
