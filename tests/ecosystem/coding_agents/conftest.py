import sys

import pytest

from tests.ecosystem.coding_agents.agents import Workstation
from tests.support.environments import ROOT

sys.path.insert(0, str(ROOT / "clients/python"))


@pytest.fixture
def workstation(server, agent, tmp_path):
    with Workstation(tmp_path, agent) as workstation:
        yield workstation
