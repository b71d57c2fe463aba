import json
import subprocess

import pytest

import servers


@pytest.fixture
def server(corpus, folder):
    """Unpacks a server of the corpus: `server(servers.GENOA)`."""
    return lambda name: servers.unpack(corpus, name, folder / "server")


@pytest.fixture
def places(build_folder):
    """Sonde's topology of a snapshot: a column for each of cpu, core, ccx, die, node and package."""
    return lambda root: json.loads(subprocess.check_output([build_folder / "tests/machines/places", root]))
