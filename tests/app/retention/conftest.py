import pytest

from tests.app.retention.ageing import tell_whole_story


@pytest.fixture
def story(agent, admin):
    return tell_whole_story(agent, admin)
