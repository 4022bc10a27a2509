import socket

import pytest


@pytest.fixture
def nowhere():
    """The address of a server that is down: a port of our own, on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
