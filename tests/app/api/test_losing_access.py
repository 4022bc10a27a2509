"""A write is judged by its actor's standing once it has the lock, not by the standing that it arrived with."""

import pytest

from decisions.tasks.creation import create_task
from handoffs.actors import COMMAND_LINE
from handoffs.db import transaction
from handoffs.errors import Forbidden
from handoffs.models import Role
from handoffs.projects import management
from handoffs.projects.keys import find_key, revoke_key
from handrail.connected_apps import connections
from handrail.connected_apps.models import Connection, TokenKind
from handrail.web.key_auth import identify
from tests.support.clients import refused


@pytest.fixture
def while_it_waits(monkeypatch):
    """Run a change after the next request has been let in, just before its write takes the lock."""

    def arrange(change):
        def lock(**given):
            monkeypatch.undo()
            change()
            return transaction._LOCKED.get(**given)

        monkeypatch.setattr(transaction._LOCKED, "get", lock)

    return arrange


AGENTS_WRITES = {
    "handoff": lambda agent, action: agent.try_hand_off(),
    "report": lambda agent, action: agent.try_hand_off(observed=True),
    "start": lambda agent, action: agent.start(action),
    "withdrawal": lambda agent, action: agent.post(f"/handoffs/{action['id']}/withdraw"),
    "proposal": lambda agent, action: agent.post("/decisions", {"text": "Renew"}),
    "memory": lambda agent, action: agent.put("/memory/notes/a", {"value": 1}),
    "task": lambda agent, action: agent.post("/tasks", {"ref": "SUP-2"}),
}


@pytest.mark.parametrize("write", AGENTS_WRITES)
def test_a_key_that_is_revoked_while_its_write_waits_is_refused(agent, reviewer, while_it_waits, write):
    action, key = reviewer.approve(agent.act()), find_key(agent.key)
    while_it_waits(lambda: revoke_key(key, by=COMMAND_LINE))

    refused(AGENTS_WRITES[write](agent, action), 403, "bad_key")


@pytest.mark.parametrize("code", ["bad_key", "personal_keys_forbidden", "role_required"])
def test_a_verdict_is_refused_if_its_person_loses_access_while_it_waits(project, agent, reviewer, while_it_waits, code):
    action, key = agent.act(), find_key(reviewer.key)
    losses = {
        "bad_key": lambda: revoke_key(key, by=COMMAND_LINE),
        "personal_keys_forbidden": lambda: management.change_settings(
            project, allows_personal_keys=False, by=COMMAND_LINE
        ),
        "role_required": lambda: management.give_role(project, reviewer.person, Role.VIEWER, by=COMMAND_LINE),
    }
    while_it_waits(losses[code])

    refused(reviewer.try_verdict(action, "approve"), 403, code)


def test_a_connected_app_is_refused_if_its_person_becomes_a_viewer_while_it_waits(project, reviewer):
    consent = Connection(person=reviewer.person, project=project, agent="assistant", can_write=True)
    access_token, _ = connections.exchange(connections.find_token(connections.consent(consent), TokenKind.CODE))
    app = identify(access_token, through_mcp=True).actor
    create_task(project, ref="SUP-1", by=app)

    management.give_role(project, reviewer.person, Role.VIEWER, by=COMMAND_LINE)

    with pytest.raises(Forbidden, match="no longer a reviewer"):
        create_task(project, ref="SUP-2", by=app)
