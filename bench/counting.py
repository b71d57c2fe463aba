"""`sonde counters` beside `perf stat`, on the same software events."""

import shutil
from collections.abc import Iterator

from figures import Figure, ratio, seconds, size
from measure import ROOT, Command, Runner, Usage, interleave
from profilers import Perf, Sonde

# Those of the set os.
EVENTS = "task-clock,page-faults,major-faults,context-switches,cpu-migrations"
DAY_S = 86400


def counting_figures(runner: Runner, sonde: Sonde, perf: Perf, rounds: int, scale: float) -> Iterator[Figure]:
    recording = runner.folder / "counted"

    def race(repeats: int, ours: Command, theirs: Command) -> list[list[Usage]]:
        def count() -> Usage:
            shutil.rmtree(recording, ignore_errors=True)
            return runner.time([sonde.binary, "counters", "-o", recording, *ours])
        stat = [*perf.command, "stat", "-e", EVENTS, *theirs]
        return interleave(repeats * rounds, count, lambda: runner.time(stat))

    choices: dict[str, list[str]] = {"the set os": ["--config", "os"], "the default metrics": []}
    for title, options in choices.items():
        ours, theirs = race(15, [*options, "true"], ["true"])
        yield ratio(f"Count `true`, {title}: start to report", seconds, (run.elapsed_s for run in ours),
                    (run.elapsed_s for run in theirs), 2)

    nap = ["sleep", f"{5 * scale:g}"]
    targets: dict[str, list[str]] = {"a program": [], "the whole system": ["-a"]}
    for title, target in targets.items():
        by_cpu = ["-A"] if target else []
        ours, theirs = race(1, ["--config", "os", "-I", "10", "-T", *target, *nap],
                            ["-I", "10", "-x,", "-o", "series.csv", *target, *by_cpu, *nap])
        yield ratio(f"Count {title} every 10 ms for {nap[1]} s, to a CSV series: CPU time", seconds,
                    (run.cpu_s for run in ours), (run.cpu_s for run in theirs), 2)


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
