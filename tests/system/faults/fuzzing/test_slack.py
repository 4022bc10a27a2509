"""Whatever Slack delivers is acknowledged, and then acted on, refused or ignored. Nothing ends in a traceback."""

import json
from concurrent.futures import Future
from datetime import timedelta
from itertools import count
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from decisions.audit.verify import verify
from handrail.slack import interactions
from handrail.slack.api import Api
from tests.app.slack.conftest import linked, posting, slack, stand_in  # noqa: F401
from tests.support.slack import BOT_TOKEN, TEAM
from tests.system.faults.form import LONG
from tests.system.faults.fuzzing.inputs import a_value, fuzz, spoilt

pytestmark = [] if LONG else pytest.mark.once


class AtOnce:
    """In place of a pool of threads, whose connections would not see the test's transaction."""

    def __init__(self, *_):
        pass

    def submit(self, function, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


def deliveries(user, button):
    who = {"user": {"id": user, "username": "reviewer", "team_id": TEAM}, "team": {"id": TEAM}, "trigger_id": "t"}
    click = {"type": "block_actions", "channel": {"id": "C0APPROVALS"}}
    typed = {"reason": {"reason": {"value": "Too much"}}, "option": {"option": {"selected_option": None}}}
    form = {"private_metadata": f"C0APPROVALS {json.dumps(button)}", "state": {"values": typed}}
    return [
        who | click | {"actions": [{"action_id": "approve", "value": json.dumps(button)}]},
        who | {"type": "view_submission", "view": form | {"callback_id": "reject"}},
        who | {"type": "view_submission", "view": form | {"callback_id": "enter_code"}},
        {"team_id": TEAM, "user_id": user, "user_name": "reviewer"},
    ]


def test_a_spoilt_click_form_or_command(slack, posting, project, agent, reviewer, monkeypatch, caplog):  # noqa: F811
    monkeypatch.setattr(interactions, "ThreadPoolExecutor", AtOnce)
    monkeypatch.setattr(interactions, "connection", SimpleNamespace(close=lambda: None))
    receiver, user, numbers = interactions.Interactions(Api(BOT_TOKEN), lambda: None), linked(reviewer), count()

    def status_after(payload_for):
        """Open a card, deliver what `payload_for` makes of its button, and return what became of the request."""
        handoff = agent.act(task_ref=f"T-{(number := next(numbers))}")
        button = {"review_id": handoff["review"]["id"], "digest": handoff["review"]["digest"]}
        payload = payload_for(button | {"approvals": 0, "warnings": []})
        if payload.get("trigger_id") == "t":
            payload["trigger_id"] = f"t{number}"
        posting.now += timedelta(minutes=1)  # which keeps the stand-in's rate limits out of the way
        acknowledged = []
        caplog.clear()

        receiver.receive("interactive" if "user" in payload else "slash_commands", payload, acknowledged.append)

        assert len(acknowledged) == 1
        assert [record.exc_text for record in caplog.records if record.exc_info] == []
        if (status := agent.reread(handoff)["status"]) == "pending":
            reviewer.reject(handoff)
        return status

    @fuzz(8, 200)
    @given(st.data())
    def check(data):
        status_after(lambda button: data.draw(spoilt(a_value, *deliveries(user, button))))
        status_after(lambda button: deliveries(user, data.draw(spoilt(a_value, button)))[data.draw(st.integers(0, 1))])

    assert status_after(lambda button: deliveries(user, button)[0]) == "approved"
    assert status_after(lambda button: deliveries(user, button)[1]) == "rejected"
    check()
    verify(project.pk)
