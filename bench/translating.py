"""How much longer programs take under the translator, and whether they print the same."""

from collections.abc import Iterator
from functools import partial
from statistics import median

from context import Bench
from figures import Figure, factor, limited, seconds
from measure import ROOT, Command, Runner, Usage, interleave
from roofline import with_translator

INPUTS = ROOT / "bench/inputs"
NUMERIC, CALL_HEAVY = 1.1, 2.0
KERNEL_ROUNDS = {"dense": 50, "triad": 140, "stencil": 70, "sparse": 45, "bodies": 60}
ROUNDS_MOST = 3


def workloads(runner: Runner, scale: float) -> Iterator[tuple[str, Command, float]]:
    """Each with its target. Most take about a second at scale 1."""
    def times(usual: int) -> str:
        return str(max(1, round(usual * scale)))

    runner.run(["cc", "-O3", "-march=native", "-g", INPUTS / "short_loops.c", "-lopenblas", "-lm",
                "-o", "loops"])
    for kernel, usual in KERNEL_ROUNDS.items():
        yield kernel, ["./loops", kernel, times(usual)], NUMERIC
    threads = "OPENBLAS_NUM_THREADS=2"
    yield "OpenBLAS, two threads", ["env", threads, "./loops", "dgemm", times(400)], NUMERIC
    yield "LAMMPS", ["lmp", "-in", INPUTS / "liquid.lmp", "-var", "steps", times(600), "-screen", "none",
                     "-log", "none"], NUMERIC
    with open("/usr/bin/python3.11", "rb") as binary:
        (runner.folder / "bytes").write_bytes(binary.read(round(3e6 * scale)))
    yield "xz", ["xz", "--threads=1", "--stdout", "bytes"], CALL_HEAVY
    yield "perl", ["perl", INPUTS / "words.pl", times(40)], CALL_HEAVY
    yield "python3", ["/usr/bin/python3.11", INPUTS / "records.py", times(60)], CALL_HEAVY
    yield "sqlite3", ["sqlite3", ":memory:", *[f".read {INPUTS}/orders.sql"] * int(times(2))], CALL_HEAVY
    yield "clang++", ["clang++", "-O2", "-S", "-o", "-", INPUTS / "templates.cpp"], CALL_HEAVY


class Trial:
    """Runs one workload in several ways, and keeps each distinct output."""

    def __init__(self, bench: Bench, workload: Command) -> None:
        self.bench = bench
        self.workload = workload
        self.outputs: set[bytes] = set()

    def _keep_output(self, usage: Usage) -> Usage:
        self.outputs.add((self.bench.runner.folder / "output").read_bytes())
        return usage

    def alone(self) -> Usage:
        return self._keep_output(self.bench.runner.time(self.workload))

    def translated(self, *options: str) -> Usage:
        profiler = with_translator(self.bench, *options)
        return self._keep_output(self.bench.runner.profile(profiler, self.workload).workload)


def translator(bench: Bench) -> Iterator[Figure]:
    """Run numeric kernels and real programs under the translator."""
    differing = []
    for name, workload, at_most in workloads(bench.runner, bench.scale):
        trial = Trial(bench, workload)
        # clang++ takes as long as four others.
        turns = 1 if name == "clang++" else min(bench.rounds, ROUNDS_MOST)
        counted, alone = interleave(turns, partial(trial.translated, "--no-cache-model"), trial.alone)
        ratios = [slow.elapsed_s / fast.elapsed_s for slow, fast in zip(counted, alone)]
        alone_s = median(usage.elapsed_s for usage in alone)
        ours = (f"{seconds(median(usage.elapsed_s for usage in counted))}; "
                f"{seconds(trial.translated().elapsed_s)} with the cache model")
        yield limited(f"Run time under counting: {name}", factor, ratios, at_most, ours,
                      f"alone {seconds(alone_s)}")
        differing += [name] * (len(trial.outputs) > 1)
    yield Figure("Programs whose output differs under the translator", result=", ".join(differing) or "none",
                 target="none", met=not differing)
