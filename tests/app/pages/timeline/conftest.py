import pytest

from decisions.intake import observation
from handoffs.actors import COMMAND_LINE
from handoffs.document import Document
from handoffs.models import Project
from handrail.pages.timeline import paging
from tests.app.pages.timeline.reading import TASK


@pytest.fixture(autouse=True)
def _no_loops(project):
    """Loops add entries and holds of their own, so the tests that want them turn them on."""
    Project.objects.filter(pk=project.pk).update(loop_repeats=0, loop_transfers=0, loop_unattended=0)


@pytest.fixture
def observe(project):
    """Record a transfer for each route, written as `ab` for one from a to b."""

    def observe(routes, action="Look again", **fields):
        for sender, receiver in routes.split() if isinstance(routes, str) else routes:
            said = {"task_ref": "SUP-1", "sender": sender, "receiver": receiver, "allowed_next_action": action}
            last = observation.observe(project, Document(**said | fields), by=COMMAND_LINE)
        return last

    return observe


@pytest.fixture
def read(viewer):
    return lambda query="": viewer.browser.read(query if query.startswith("/") else TASK + query)


@pytest.fixture
def short_pages(monkeypatch):
    monkeypatch.setattr(paging, "PAGE_LENGTH", 4)
