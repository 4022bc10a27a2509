import pytest

from tests.app.reports.reading import POLICY
from tests.support.clients import ok


@pytest.fixture
def policy(admin):
    """Version 2 of the project's policy."""
    ok(admin.put("/policy", POLICY))
