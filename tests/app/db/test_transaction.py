"""What the project transaction does for every write, and what it keeps outside the lock."""

import json
import sys

import pytest
from django.db import connection

from decisions.intake import flagging, loading, recording
from decisions.lifecycle import transitions
from handoffs import credentials
from handoffs.actors import SYSTEM
from handoffs.db import transaction
from handoffs.db.transaction import project_transaction
from handoffs.models import Status
from tests.support.clients import SAMPLES, ok

MARK = "a text to follow through the scan"


def test_a_write_that_knows_nothing_of_cards_still_leaves_them_true(project, agent, approver):
    ok(approver.post("/tasks", {"ref": "SUP-1", "phases": ["draft"]}))
    agent.hand_off(completed="Wrote clause 1")
    card = ok(agent.post("/tasks/SUP-1/signoffs"))
    assert card["detail"]["completed"] == ["Wrote clause 1"]

    with project_transaction(project.pk) as log:
        transitions.cancel(log.handoff(project.handoffs.get()), Status.WITHDRAWN, by=SYSTEM, reason="No", log=log)

    assert agent.reread(card)["detail"]["completed"] == []


def test_no_query_is_made_between_loading_and_writing_a_handoff(monkeypatch, agent, reviewer):
    steps = []

    def noting(name, function):
        def call(*arguments, **options):
            steps.append(f"{name} starts")
            result = function(*arguments, **options)
            steps.append(f"{name} ends")
            return result

        return call

    def loading_in_stages(*arguments, stages=loading.for_submission, **options):
        loaded = yield from stages(*arguments, **options)
        steps.append("load ends")
        return loaded

    monkeypatch.setattr(loading, "for_submission", loading_in_stages)
    monkeypatch.setattr(loading, "for_observation", noting("load", loading.for_observation))
    monkeypatch.setattr(flagging, "add_flags", noting("flags", flagging.add_flags))
    monkeypatch.setattr(recording, "write", noting("write", recording.write))

    with connection.execute_wrapper(lambda run, *statement: steps.append("query") or run(*statement)):
        reviewer.approve(agent.hand_off(to=None, constraints="Be brief", open_questions="Is VAT due?"))
        agent.try_hand_off("drafter", "checker", sources=[], open_questions="Which court?")
        for _ in range(2):
            agent.hand_off("drafter", "checker", decisions="Use Redis", run={"turn_id": "1"}, completed="Read it")
            agent.hand_off("drafter", "payer")
        for _ in range(3):
            agent.delegate("drafter", "pricer", "Price it", summary=str(len(steps)))
        agent.report("pricer")
        agent.act("stranger")
        agent.hand_off("checker", "payer", observed=True, constraints="Be kind")

    deciding = [steps[index + 1 : index + 4] for index, step in enumerate(steps) if step == "load ends"]
    assert deciding == [["flags starts", "flags ends", "write starts"]] * 12


def done(agent, reviewer):
    action = reviewer.approve(agent.act())
    ok(agent.start(action))
    return agent.post(f"/handoffs/{action['id']}/result", {"attempt": 1, "outcome": "failed", "result": MARK}, key="k")


def edited_in_a_browser(agent, admin):
    card = agent.act()["review"]
    fields = {"verdict": "approve", "digest": card["digest"], "arguments": json.dumps({"note": MARK})}
    return admin.browser.post(f"/reviews/{card['id']}/verdict", **fields)


def put(client, path, body):
    return client.request("PUT", path, content=body, headers={"Idempotency-Key": "k"})


WRITES = {
    "handoff": lambda agent, admin: agent.try_hand_off(summary=MARK, key="k"),
    "observed handoff": lambda agent, admin: agent.try_hand_off(summary=MARK, observed=True, key="k"),
    "result": done,
    "edit": lambda agent, admin: admin.try_verdict(agent.act(), "approve", key="k", edit={"arguments": [MARK]}),
    "edit in a browser": edited_in_a_browser,
    "memory": lambda agent, admin: put(agent, "/memory/notes/a", json.dumps({"value": MARK})),
    "policy": lambda agent, admin: put(admin, "/policy", f"# {MARK}\n" + (SAMPLES / "policy.yaml").read_text()),
    "contract": lambda agent, admin: put(admin, "/contracts/plain", f"# {MARK}\nname: plain\n"),
}


@pytest.mark.parametrize("write", WRITES)
def test_the_secret_scan_runs_outside_the_lock(agent, admin, write):
    held = []

    def watch(frame, event, _):
        if event == "call" and frame.f_code is credentials.remove_credentials.__code__ and MARK in str(frame.f_locals):
            held.append(transaction._current.get() is not None)

    sys.setprofile(watch)
    try:
        response = WRITES[write](agent, admin)
    finally:
        sys.setprofile(None)

    assert response.status_code < 400, response.text
    assert set(held) == {False}
