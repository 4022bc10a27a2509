import pytest

from tests.ecosystem.coding_agents.agents import Workstation


@pytest.fixture
def workstation(server, agent, tmp_path):
    with Workstation(tmp_path, agent) as workstation:
        yield workstation
