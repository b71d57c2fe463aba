import pytest

pytest.register_assert_rewrite("serving")
from serving import serving  # noqa: E402


@pytest.fixture
def data(folder):
    return folder / "data"


@pytest.fixture
def server(sonde, data):
    with serving(sonde, data) as running:
        yield running
