import pytest


@pytest.fixture(params=["sync", "async"])
def form(request):
    return request.param


@pytest.fixture
def handrail(form, server, agent):
    """Each of the two Python clients in turn."""
    from tests.ecosystem.clients.python_support import client_of

    return client_of(form, server.url, agent.key)


@pytest.fixture
def faulty(server):
    """A proxy in front of the server, which fails as it is told to."""
    from tests.ecosystem.clients.python_support import proxy_to

    with proxy_to(server.url) as proxy:
        yield proxy


@pytest.fixture
def shell(server, agent, tmp_path):
    """A git repository outside the checkout, and the Python client installed from its wheel."""
    from tests.ecosystem.clients.command_support import Shell

    with Shell(agent, tmp_path) as shell:
        yield shell
