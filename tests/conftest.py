"""Fixtures for every pytest suite. Their folders are open to all users, unlike pytest's own."""

import os
import signal
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")
from harness import ROOT, Compiler, Sonde, new_folder, public_copy  # noqa: E402

os.environ.pop("DEBUGINFOD_URLS", None)
os.umask(0o022)
# A shell's `&` has these ignored, and the programs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)


def pytest_itemcollected(item):
    machine = getattr(item, "callspec", None) and item.callspec.params.get("machine")
    if getattr(machine, "cpus", None) == 1:
        item.add_marker("steady")


@pytest.fixture(scope="session")
def build_folder():
    """The build under test: SONDE_BUILD, which scripts/test sets to the one with ASan and UBSan."""
    return ROOT / os.environ.get("SONDE_BUILD", "build")


@pytest.fixture(scope="session")
def corpus():
    """Public recordings and tables that are not in the repository: SONDE_CORPUS."""
    folder = (ROOT / os.environ.get("SONDE_CORPUS", "../shared/corpus")).resolve()
    if not folder.is_dir():
        pytest.skip(f"no corpus at {folder}: set SONDE_CORPUS")
    return folder


@pytest.fixture(scope="session")
def public_folder():
    with tempfile.TemporaryDirectory(prefix="sonde-test-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture
def folder(public_folder):
    """The test's own folder, in which Sonde runs. Any user may write to it."""
    return new_folder(public_folder, 0o777)


@pytest.fixture(scope="session")
def program(public_folder):
    """Compiles from tests/programs/: `program("shares.c", "-O0", compiler="clang")`."""
    return Compiler(ROOT / "tests/programs", new_folder(public_folder, 0o755))


@pytest.fixture(scope="session")
def sonde_binary(build_folder, public_folder):
    return public_copy(build_folder, public_folder)


@pytest.fixture(scope="session")
def optimised_binary(public_folder):
    return public_copy(ROOT / "build", public_folder)


@pytest.fixture
def sonde(sonde_binary, folder):
    """Sonde from the build under test. Most tests want this one."""
    return Sonde(sonde_binary, folder)


@pytest.fixture
def optimised_sonde(optimised_binary, folder):
    """Sonde as users get it, for what sanitizers disturb: high rates, memory use, limits and seccomp."""
    return Sonde(optimised_binary, folder)


@pytest.fixture
def user_sonde(sonde):
    """Sonde from the build under test, run by an ordinary user."""
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        pytest.skip("kernel.perf_event_paranoid keeps ordinary users from profiling")
    return sonde.as_ordinary_user()


@pytest.fixture
def as_root():
    """Skips the test unless it runs as root."""
    if os.geteuid() != 0:
        pytest.skip("needs root")
