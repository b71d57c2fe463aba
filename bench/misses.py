"""The model of the caches beside cachegrind, and what the sampled path of `sonde miss` costs a program."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from context import Bench
from figures import Figure, bounded, percent, ratio, seconds, slowdown
from measure import ROOT, Command, Runner, interleave

INPUTS = ROOT / "bench/inputs"
L1, L2, LAST = (49152, 12), (1 << 20, 16), (32 << 20, 16)


@dataclass(frozen=True)
class Misses:
    elapsed_s: float
    l1_ratio: float
    last_ratio: float
    l1_by_function: Counter[str]

    def top_three(self) -> list[str]:
        return [name for name, _ in self.l1_by_function.most_common(3)]


def cachegrind(runner: Runner, workload: Command) -> Misses:
    file = runner.folder / "cachegrind.out"
    usage = runner.time(["valgrind", "--tool=cachegrind", "--cache-sim=yes", f"--cachegrind-out-file={file}",
                         f"--D1={L1[0]},{L1[1]},64", f"--LL={LAST[0]},{LAST[1]},64", *workload])
    events: list[str] = []
    function = ""
    totals: Counter[str] = Counter()
    by_function: Counter[str] = Counter()
    for line in file.read_text().splitlines():
        if line.startswith("events:"):
            events = line.split()[1:]
        elif line.startswith("fn="):
            function = line.removeprefix("fn=")
        elif line[:1].isdigit():
            counts = Counter(dict(zip(events, map(int, line.split()[1:]))))
            totals.update(counts)
            by_function[function] += counts["D1mr"] + counts["D1mw"]
    accesses = totals["Dr"] + totals["Dw"]
    return Misses(usage.elapsed_s, by_function.total() / accesses,
                  (totals["DLmr"] + totals["DLmw"]) / accesses, by_function)


def model(bench: Bench, workload: Command) -> Misses:
    caches = ",".join(f"{size}:{ways}" for size, ways in (L1, L2, LAST))
    file = bench.runner.folder / "miss.json"
    profiler = bench.sonde.recording_with("miss", "--caches", caches, "--no-inline", "--format", "json")
    usage = bench.runner.time([*profiler, "--output-file", file, "--", *workload])
    report = json.loads(file.read_text())
    by_function: Counter[str] = Counter()
    for row in report["tables"]["functions"]["rows"]:
        by_function[row["function"]] += round(row["l1_misses"] or 0)
    facts = report["facts"]
    return Misses(usage.elapsed_s, facts["l1_miss_ratio"], facts["llc_miss_ratio"], by_function)


def beside_cachegrind(name: str, ours: list[Misses], theirs: Misses) -> Iterator[Figure]:
    for level, field in ("L1", "l1_ratio"), ("last level", "last_ratio"):
        ratios, truth = [getattr(run, field) for run in ours], getattr(theirs, field)
        yield bounded(f"`miss`, {name}: {level} miss ratio, and its distance",
                      (abs(value - truth) for value in ratios), at_most=0.02,
                      sonde=percent(median(ratios)), peer=f"cachegrind {percent(truth)}")
    agreeing = sum(set(run.top_three()) == set(theirs.top_three()) for run in ours)
    yield Figure(f"`miss`, {name}: top three functions by L1 misses", ", ".join(ours[0].top_three()),
                 ", ".join(theirs.top_three()), f"the same in {agreeing} of {len(ours)}", "the same",
                 2 * agreeing > len(ours))
    yield ratio(f"`miss`, {name}: time to the report", seconds, (run.elapsed_s for run in ours),
                [theirs.elapsed_s] * len(ours), 5, "cachegrind")


def workloads(runner: Runner, scale: float) -> dict[str, Command]:
    for name, *flags in ("query", "-l:libsqlite3.a", "-lm"), ("squeeze", "-l:liblzma.a"), ("kernels",):
        runner.run(["cc", "-O2", "-g", INPUTS / f"{name}.c", *flags, "-o", name])
    text = runner.folder / "text"
    text.write_bytes(b"".join(file.read_bytes() for file in sorted(Path("/usr/include").rglob("*.h"))
                              if file.is_file()))
    return {"sqlite3": ["./query", INPUTS / "orders.sql", str(max(1, round(scale)))],
            "xz": ["./squeeze", text, str(round(3e6 * scale))],
            "numeric kernels": ["./kernels", str(max(1, round(10 * scale)))]}


def with_avx512(bench: Bench, workload: Command, plain: Misses) -> Iterator[Figure]:
    """cachegrind cannot run it. It touches the same lines with fewer accesses, so its misses are compared."""
    if " avx512f " not in Path("/proc/cpuinfo").read_text():
        return
    bench.runner.run(["cc", "-O3", "-g", "-mavx512f", INPUTS / "kernels.c", "-o", "wide"])
    ours = model(bench, ["./wide", *workload[1:]])
    errors = [abs(ours.l1_by_function[name] / plain.l1_by_function[name] - 1) for name in ("triad", "smooth")]
    yield bounded("`miss`, AVX-512 kernels: L1 misses against cachegrind's of the plain build", [max(errors)],
                  at_most=0.02, sonde=seconds(ours.elapsed_s), peer="cachegrind cannot run it")


def timer_slowdown(bench: Bench, name: str, workload: Command) -> Figure:
    def sampled_s() -> float:
        profiler = bench.sonde.recording_with("miss", "--source", "timer")
        return bench.runner.profile(profiler, workload).workload.elapsed_s

    ours, alone = interleave(2 * bench.rounds - 1, sampled_s, lambda: bench.runner.time(workload).elapsed_s)
    return slowdown(f"`miss --source timer`, {name}: slowdown", ours, alone, 0.03)


def miss(bench: Bench) -> Iterator[Figure]:
    """Model the caches beside cachegrind, and time the sampled path."""
    for name, workload in workloads(bench.runner, bench.scale).items():
        # It runs once: its counts do not vary, and it takes most of the time.
        theirs = cachegrind(bench.runner, workload)
        yield from beside_cachegrind(name, [model(bench, workload) for _ in range(bench.rounds)], theirs)
        if name == "numeric kernels":
            yield from with_avx512(bench, workload, theirs)
        yield timer_slowdown(bench, name, workload)
