"""Whatever Slack delivers is acknowledged, and then acted on, refused or ignored. Nothing ends in a traceback."""

import json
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
        function(*arguments)


def deliveries(user, button):
    who = {"user": {"id": user, "username": "reviewer", "team_id": TEAM}, "team": {"id": TEAM}, "trigger_id": "t"}
    click = {"type": "block_actions", "channel": {"id": "C0APPROVALS"}}
    typed = {"reason": {"reason": {"value": "Too much"}}, "option": {"option": {"selected_option": {"value": "0"}}}}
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
    receiver, user, numbers, ends = (
        interactions.Interactions(Api(BOT_TOKEN), lambda: None),
        linked(reviewer),
        count(),
        [],
    )

    @fuzz(15, 300)
    @given(st.data(), st.booleans())
    def check(data, spoil_the_button):
        handoff = agent.act(task_ref=f"T-{(number := next(numbers))}")
        button = {"review_id": handoff["review"]["id"], "digest": handoff["review"]["digest"]}
        button |= {"approvals": 0, "warnings": []}
        if spoil_the_button:
            payload = data.draw(st.sampled_from(deliveries(user, data.draw(spoilt(a_value, button)))[:2]))
        else:
            payload = data.draw(spoilt(a_value, *deliveries(user, button)))
        if payload.get("trigger_id") == "t":
            payload["trigger_id"] = f"t{number}"
        posting.now += timedelta(minutes=1)  # which keeps the stand-in's rate limits out of the way
        acknowledged = []
        caplog.clear()

        receiver.receive("interactive" if "user" in payload else "slash_commands", payload, acknowledged.append)

        assert len(acknowledged) == 1
        assert [record.exc_text for record in caplog.records if record.exc_info] == []
        ends.append(agent.reread(handoff)["status"])
        if ends[-1] == "pending":
            reviewer.reject(handoff)

    check()
    verify(project.pk)
    assert {"approved", "rejected", "pending"} == set(ends) or not LONG
