"""`sonde counters` beside `perf stat`, on the same software events."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial

from figures import Figure, ratio, seconds, size
from measure import ROOT, Command, Runner, Usage, interleave
from profilers import Perf, Sonde

# Those of the set os.
EVENTS = "task-clock,page-faults,major-faults,context-switches,cpu-migrations"
DAY_S = 86400


def counting_figures(runner: Runner, sonde: Sonde, perf: Perf, rounds: int, scale: float) -> Iterator[Figure]:
    recording = runner.folder / "counted"

    # The older perf starts sooner, as it loads fewer libraries.
    peers: dict[str, Command] = {perf.version(): perf.command,
                                 runner.run(["perf", "version"]).read_text().strip(): ["perf"]}

    def race(title: str, cost: Callable[[Usage], float], repeats: int, ours: Command,
             theirs: Command) -> Iterator[Figure]:
        def count() -> Usage:
            shutil.rmtree(recording, ignore_errors=True)
            return runner.time([sonde.binary, "counters", "-o", recording, *ours])
        stats = (partial(runner.time, [*peer, "stat", "-e", EVENTS, *theirs]) for peer in peers.values())
        own_runs, *peer_runs = interleave(repeats * rounds, count, *stats)
        for name, runs in zip(peers, peer_runs, strict=True):
            yield ratio(title, seconds, map(cost, own_runs), map(cost, runs), 2, peer=f"{name}:")

    yield from race("Count `true`: start to report", lambda run: run.elapsed_s, 15, ["true"], ["true"])
    nap = ["sleep", f"{10 * scale:g}"]
    targets: dict[str, list[str]] = {"a program": [], "the whole system": ["-a"]}
    for title, target in targets.items():
        by_cpu = ["-A"] if target else []
        yield from race(f"Count {title} every 10 ms for {nap[1]} s, to a CSV series: CPU time",
                        lambda run: run.cpu_s, 1, ["--config", "os", "-I", "10", "-T", *target, *nap],
                        ["-I", "10", "-x,", "-o", "series.csv", *target, *by_cpu, *nap])
    runner.run(["cc", "-O2", ROOT / "bench/inputs/ticks.c", "-o", "ticks"])
    yield Figure("Only waking as often: CPU time", peer=seconds(runner.time(["./ticks", nap[1]]).cpu_s))


def long_report_figures(runner: Runner, sonde: Sonde) -> Iterator[Figure]:
    def report(length_s: int) -> Usage:
        recording = runner.folder / "long"
        runner.run([ROOT / "build/tests/counters/long_recording", recording, "384", str(length_s)])
        usage = runner.time([sonde.binary, "report", "-i", recording, "--time-series"])
        shutil.rmtree(recording)
        return usage

    tenth, day = report(DAY_S // 10), report(DAY_S)
    growth = day.peak_bytes / tenth.peak_bytes
    yield Figure("Report a day of 1 s intervals on 384 CPUs, with its series: peak memory",
                 size(day.peak_bytes), f"a tenth of the day {size(tenth.peak_bytes)}",
                 f"{growth:.2f}x", "no growth", growth < 1.05)
    yield Figure("The same: time", seconds(day.elapsed_s), f"a tenth of the day {seconds(tenth.elapsed_s)}",
                 f"{day.elapsed_s / tenth.elapsed_s:.1f}x")
