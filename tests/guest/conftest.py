"""A test names its machine with `@on(MACHINE, ...)`. Tests share a guest, and undo what they change in it."""

import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial

import pytest

from harness import ROOT, public_copy
from lab import ARM_LINUX_5_10, Guest, GuestSonde
from roots import COMPILERS, Unavailable

BUILDS = {"arm64": "build-aarch64", "amd64": "build"}


@dataclass
class Spinner:
    path: str
    pid: int
    ticks: str  # a file that grows by a byte a round


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: getattr(item.callspec.params.get("machine"), "name", "")
               if hasattr(item, "callspec") else "")


@pytest.fixture(scope="session")
def boot(public_folder):
    """Gives a machine's guest, which boots at first use, and again if a test has stopped it.

    Even an idle guest costs CPU time, so tests go machine by machine, and only one guest runs.
    """
    guests = {}

    def running_guest(machine):
        if machine not in guests or not guests[machine].running:
            stack.close()
            try:
                guests[machine] = stack.enter_context(Guest(machine, public_folder))
            except Unavailable as error:
                # Mirrors drop a release some time after its support ends.
                if machine == ARM_LINUX_5_10:
                    pytest.skip(str(error))
                raise
        return guests[machine]

    with ExitStack() as stack:
        yield running_guest


@pytest.fixture
def guest(boot, machine):
    return boot(machine)


@pytest.fixture
def hardware(guest):
    """The devices of the lab's module, which are as at boot again when the test ends."""
    yield guest.hardware
    guest.hardware.restore()


@cache
def up_to_date_build(architecture):
    build = ROOT / BUILDS[architecture]
    subprocess.run([ROOT / "scripts/cross-build", "sonde"] if architecture == "arm64" else
                   ["ninja", "-C", build, "sonde"], check=True)
    return build


@pytest.fixture
def sonde(boot, machine, folder):
    """The optimised Sonde of the guest's architecture, run there as root."""
    return GuestSonde(public_copy(up_to_date_build(machine.architecture), folder), folder, boot(machine))


@pytest.fixture
def guest_program(program, machine):
    """Like `program`, for the guest's architecture."""
    return partial(program, compiler=COMPILERS[machine.architecture])


@pytest.fixture
def busy(guest_program):
    return guest_program("busy.c", "-fomit-frame-pointer")


@pytest.fixture
def undo(guest):
    """Takes a script to run when the test ends. The last one given runs first."""
    with ExitStack() as stack:
        yield lambda script: stack.callback(guest.run, script)


@pytest.fixture
def spinner(guest, guest_program, undo):
    """Starts `busy ticks` under a name, on a CPU, until the test ends."""
    def start(name, cpu=0):
        path = guest_program("busy.c", "-fomit-frame-pointer", name=name)
        pid = int(guest.run(f"""
            : >/tmp/{name}.ticks
            taskset -c {cpu} {path} ticks 1000000 >>/tmp/{name}.ticks &
            until [ -s /tmp/{name}.ticks ]; do sleep 0.05; done
            echo $!
        """).stdout)
        undo(f"kill {pid}; while [ -e /proc/{pid}/exe ]; do sleep 0.05; done")
        return Spinner(str(path), pid, f"/tmp/{name}.ticks")

    return start
