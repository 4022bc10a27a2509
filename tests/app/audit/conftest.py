import pytest

from tests.app.audit.story import tell_story


@pytest.fixture
def story(agent, admin):
    return tell_story(agent, admin)
