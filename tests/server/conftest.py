import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import TIMEOUT_S, Sonde, new_folder

pytest.register_assert_rewrite("serving")
from serving import serving  # noqa: E402


@pytest.fixture
def data(folder):
    return folder / "data"


@pytest.fixture
def server(sonde, data):
    with serving(sonde, data) as running:
        yield running


def trickle(port, start):
    """Whether the server hung up on a request that never ends, though it never pauses for long."""
    with socket.create_connection(("127.0.0.1", port)) as client:
        try:
            client.sendall(start.encode())
            for _ in range(5 * TIMEOUT_S):
                client.sendall(b" ")
                time.sleep(0.2)
        except ConnectionError:
            return True
    return False


@pytest.fixture(scope="session", autouse=True)
def slow_clients(sonde_binary, public_folder):
    """Whether each was cut. That takes seconds, which pass beside the other tests."""
    sonde = Sonde(sonde_binary, new_folder(public_folder, 0o755))

    def visit():
        with serving(sonde, sonde.folder / "data") as server, ThreadPoolExecutor() as clients:
            head = f"POST /api/tasks HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.token}\r\n"
            return list(clients.map(lambda rest: trickle(server.port, head + rest),
                                    ("X-Endless: a", "Content-Length: 9999\r\n\r\n")))

    with ThreadPoolExecutor() as pool:
        yield pool.submit(visit)
