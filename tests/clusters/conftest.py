import os

import pytest

from cluster import Cluster
from harness import new_folder


@pytest.fixture(scope="session")
def cluster(public_folder):
    if os.geteuid() != 0:
        pytest.skip("needs root")
    with Cluster(new_folder(public_folder, 0o755), "a", "b", "c") as hosts:
        yield hosts
