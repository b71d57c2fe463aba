"""Writes the input of generated_job.c: a job whose every call is known. Times are in seconds.

As a program, it makes a stencil for the benchmark: job_script.py GENERATED_JOB FOLDER RANKS LEVEL PEERS STEPS
"""

import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

LEVELS = ("summary", "detail", "graphic")
RUNNING, FINALISED, ABORTED = 2, 4, 5
NO_ROOT = 2**32 - 1
KINDS = {"MPI_Send": 3, "MPI_Recv": 4, "MPI_Isend": 6, "MPI_Irecv": 6, "MPI_Cancel": 6, "MPI_Probe": 7,
         "MPI_Waitall": 8, "MPI_Test": 9, "MPI_Barrier": 10, "MPI_Bcast": 11, "MPI_Reduce": 12,
         "MPI_Allreduce": 13, "MPI_Iallreduce": 13, "MPI_File_write": 17, "fork": 18, "work": 19,
         "join": 21, "lock": 24}

# Its kind, peer, tag, bytes and request.
Transfer = tuple[int, int, int, int, int]


def send(peer: int, size: int = 8, tag: int = 0, request: int = 0) -> Transfer:
    return 0, peer, tag, size, request


def receive(peer: int, size: int = 8, tag: int = 0, request: int = 0) -> Transfer:
    return 1, peer, tag, size, request


def posted(request: int) -> Transfer:
    return 2, 0, 0, 0, request


def probed(peer: int) -> Transfer:
    return 3, peer, 0, 8, 0


def collective(root: int = NO_ROOT, size: int = 8, request: int = 0) -> Transfer:
    return 4, root, 0, size, request


def done(request: int) -> Transfer:
    return 7, 0, 0, 0, request


def cancelled(request: int) -> Transfer:
    return 8, 0, 0, 0, request


def rank(number: int, end: float, cpus: str = "", host: str = "a", stage: int = FINALISED) -> str:
    """Unless told otherwise, it has four CPUs of its own."""
    return f"rank {number} {host} {cpus or f'{4 * number}-{4 * number + 3}'} {stage} {round(end * 1e9)}"


def call(name: str, line: int, begin: float, end: float, *transfers: Transfer, function: str = "step",
         thread: int = 0, in_team: bool = False, count: int = 1) -> str:
    numbers = " ".join(str(number) for transfer in transfers for number in transfer)
    return (f"call {thread} {name} {KINDS[name]} {function} {line} {thread + 1 if in_team else 0} {count} "
            f"{round(begin * 1e9)} {round(end * 1e9)} {numbers}")


def samples(function: str, line: int, seconds: float) -> str:
    return f"samples {function} {line} {round(seconds * 1000)}"


def stencil(ranks: int, peers: int, steps: int) -> Iterator[str]:
    """Steps of 10 ms. Each 64th rank works for 8 ms of one and the others for 4, and then all meet."""
    shifts = [sign * (1 + 3 * index * index) for index in range(peers // 2) for sign in (1, -1)]
    for number in range(ranks):
        work = 0.004 if number % 64 else 0.008
        yield rank(number, 0.01 * steps, str(number % 64), f"node{number // 64}")
        for index in range(40):
            yield samples(f"kernel_{index}", 10, work * steps / 2 if index == 0 else 0.001)
        for step in range(steps):
            start, first = 0.01 * step, 2 * peers * step + 1
            ends = []
            for index, shift in enumerate(shifts):
                at, request = start + 4e-6 * index, first + 2 * index
                yield call("MPI_Irecv", 20, at, at + 1e-6, posted(request))
                yield call("MPI_Isend", 21, at + 2e-6, at + 3e-6,
                           send((number + shift) % ranks, 4096, index, request + 1))
                ends += [receive((number - shift) % ranks, 4096, index, request), done(request + 1)]
            yield call("MPI_Waitall", 25, start + work, start + work + 0.001, *ends)
            yield call("MPI_Allreduce", 30, start + work + 0.001, start + 0.01, collective())


def generate(program: Path, folder: Path, ranks: int, level: str, lines: Iterable[str]) -> Path:
    command = [str(word) for word in (program, folder, ranks, LEVELS.index(level))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as process:
        assert process.stdin
        process.stdin.writelines(line + "\n" for line in lines)
    assert process.returncode == 0
    return folder


if __name__ == "__main__":
    count, level, peers, steps = sys.argv[3:]
    generate(Path(sys.argv[1]), Path(sys.argv[2]), int(count), level,
             stencil(int(count), int(peers), int(steps)))
