import pytest

from measured import Measurer


@pytest.fixture(scope="session")
def measure(sonde_binary, build_folder, public_folder):
    return Measurer(sonde_binary, build_folder / "tests/hpc_library/dump_hpc", public_folder)
