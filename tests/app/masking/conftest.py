import pytest

from tests.support.masking import mask


@pytest.fixture
def masking(project):
    mask(project)
