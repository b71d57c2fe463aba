import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import servers

MEMORY = "/dev/shm"


@pytest.fixture
def server(corpus):
    """Unpacks a server of the corpus: `server(servers.GENOA)`."""
    # Some disks take minutes to remove a server's thousands of folders.
    has_room = os.access(MEMORY, os.W_OK) and shutil.disk_usage(MEMORY).free > 256 << 20
    with tempfile.TemporaryDirectory(prefix="sonde-test-", dir=MEMORY if has_room else None) as folder:
        os.chmod(folder, 0o755)
        yield lambda name: servers.unpack(corpus, name, Path(folder, "server"))


@pytest.fixture
def places(build_folder):
    """Sonde's topology of a snapshot: a column for each of cpu, core, ccx, die, node and package."""
    return lambda root: json.loads(subprocess.check_output([build_folder / "tests/machines/places", root]))
