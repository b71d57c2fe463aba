"""Programs with one known fault each, and their mended twins. FAULT marks the line to be named."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import Compiler, new_folder
from hpc_library.measured import QUIET_MPI

PROGRAMS = Path(__file__).parent / "programs"
IN_THE_KERNEL = ("kernel-heavy", "many-page-faults")
TWO_CPUS = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
ENVIRONMENT = {**QUIET_MPI, "OMP_NUM_THREADS": "2", "OMP_PROC_BIND": "true"}
# What a busy host does to any program.
OF_THE_HOST = {"stolen-time", "shared-cpus", "cpu-throttled", "memory-pressure"}


@dataclass
class Case:
    source: str
    finding: str
    flags: str = ""
    mended_flags: str = ""
    is_mpi: bool = False


CASES = [
    Case("debug_build.c", "unoptimised-build", "-O0", "-O2"),
    Case("debug_sort.cc", "unoptimised-build", "-O0", "-O2"),
    Case("scalar_dot.c", "not-vectorised", "-fopenmp-simd"),
    Case("scalar_series.f90", "not-vectorised", "-fopenmp-simd"),
    Case("many_passes.c", "memory-bound", "-fopenmp-simd"),
    Case("by_column.c", "strided-access", "-O3"),
    Case("by_row.f90", "strided-access", "-O3 -fno-loop-interchange"),
    Case("naive_product.cc", "strided-access", "-O3"),
    Case("scattered_list.cc", "pointer-chasing"),
    Case("neighbours.c", "false-sharing"),
    Case("packed_statistics.cc", "false-sharing"),
    Case("one_counter.c", "true-sharing"),
    Case("long_section.c", "lock-contention"),
    Case("locked_counter.cc", "lock-contention"),
    Case("critical_work.f90", "lock-contention", "-fopenmp"),
    Case("crowd.c", "oversubscribed"),
    Case("needless_sleep.c", "mostly-waiting"),
    Case("tiny_writes.c", "kernel-heavy"),
    Case("fresh_buffers.cc", "many-page-faults"),
    Case("triangle.c", "thread-imbalance", "-fopenmp"),
    Case("early_rows.f90", "thread-imbalance", "-fopenmp"),
    Case("serial_part.c", "serial-code", "-fopenmp"),
    Case("late_send.c", "late-sender", is_mpi=True),
    Case("uneven_ranks.f90", "rank-imbalance", is_mpi=True),
    Case("chatter.c", "tiny-messages", is_mpi=True),
]


@pytest.fixture(scope="module")
def compiled(public_folder):
    return Compiler(PROGRAMS, new_folder(public_folder, 0o755))


@pytest.fixture
def two_cpu_sonde(optimised_sonde):
    if "," not in TWO_CPUS:
        pytest.skip("needs two CPUs")
    return optimised_sonde.under("taskset", "-c", TWO_CPUS)


def findings_of(sonde, *command):
    report = sonde.record("run", "--no-page", "--", *command, env=ENVIRONMENT)
    return [finding for finding in report.json["findings"] if finding["id"] not in OF_THE_HOST]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.source)
def test_the_fault_comes_first_and_its_twin_has_none(case, two_cpu_sonde, compiled):
    compiler = ("mpif90.mpich" if case.source.endswith("f90") else "mpicc.mpich") if case.is_mpi else None
    launcher = ["mpirun.mpich", "-bind-to", f"user:{TWO_CPUS}", "-n", "2"] if case.is_mpi else []
    faulty, mended = (compiled(case.source, "-D_GNU_SOURCE", *flags.split(), compiler=compiler)
                      for flags in (case.flags, case.mended_flags or case.flags))
    findings = findings_of(two_cpu_sonde, *launcher, faulty)
    assert [finding["id"] for finding in findings[:1]] == [case.finding]
    for number, line in enumerate((PROGRAMS / case.source).read_text().splitlines(), 1):
        # The way into the kernel is known only from samples there.
        if line.endswith("FAULT") and (two_cpu_sonde.is_root() or case.finding not in IN_THE_KERNEL):
            place = re.search(rf"{re.escape(case.source)}:(\d+)", findings[0]["where"] or "")
            assert place and abs(int(place[1]) - number) <= 2, findings[0]
    assert findings_of(two_cpu_sonde, *launcher, mended, "mended") == []


@pytest.mark.parametrize("program", ["xz -6", "zstd -15"])
def test_a_compressor_gets_no_false_alarm(two_cpu_sonde, optimised_binary, program):
    command = f"head -c 2500000 {optimised_binary} | {program} >/dev/null"
    assert findings_of(two_cpu_sonde, "sh", "-c", command) == []


def test_openblas_gets_no_false_alarm(two_cpu_sonde, compiled):
    assert findings_of(two_cpu_sonde, compiled("dgemm.c", "-D_GNU_SOURCE", "-l:libopenblas.so.0")) == []


def test_short_processes_could_save_only_their_starts(two_cpu_sonde, compiled):
    findings = findings_of(two_cpu_sonde, "sh", "-c", f"for i in $(seq 120); do {compiled('brief.c')}; done")
    gain_s = {finding["id"]: finding["gain_s"] for finding in findings}["short-lived-processes"]
    assert gain_s == pytest.approx(120 * 0.001, rel=0.3)
