"""A request that was sent back and returns."""

import pytest

from handoffs.models import Handoff
from handrail.pages.cards.rounds import previous_round
from tests.support.clients import later
from tests.support.crawling import Html


def round_before(handoff):
    found = previous_round(Handoff.objects.get(pk=handoff["id"]))
    return found and str(found.pk)


@pytest.mark.parametrize(
    ("first", "reason", "second", "returns"),
    [
        (("refund", {"order": "A-1", "amount": 9}), "Half", ("refund", {"order": "A-1", "amount": 4}), True),
        (("refund", {"amount": 9}), "Half", ("refund", {"amount": 4}), True),
        (("refund", {"order": "A-1"}), "Too late", ("refund", {"order": "A-2"}), False),
        (("refund", {"order": "A-1", "user": "u7"}), "No", ("refund", {"order": "A-2", "user": "u7"}), False),
        (("refund", {"order": "A-1", "user": "u7"}), "No", ("refund", {"order": "A-1", "user": "u8"}), True),
        (("refund", {"order": "A-1"}), "It is A-2.", ("refund", {"order": "A-2"}), True),
        (("refund", {"order": "A-1"}), "Wrong order", ("refund", {"order": "A-2"}), True),
        (("refund", {"order": "A-1"}), "No", ("cancel", {"order": "A-1"}), False),
        (("Edit", {"file_path": "a.py"}), "No", ("Write", {"file_path": "a.py"}), True),
        (("Edit", {"file_path": "a.py"}), "No", ("Edit", {"file_path": "b.py"}), False),
        (("Bash", {"command": "git push -f origin"}), "No", ("Bash", {"command": "git push origin"}), True),
        (("Bash", {"command": "git push -f origin"}), "No", ("Bash", {"command": "make test"}), False),
        (("ExitPlanMode", {"plan": "Rewrite it"}), "No", ("ExitPlanMode", {"plan": "Patch one line"}), True),
    ],
)
def test_an_action_returns_only_if_it_is_about_the_same_thing(agent, reviewer, first, reason, second, returns):
    rejected = reviewer.reject(agent.act("payer", *first), reason)

    assert round_before(agent.act("payer", *second)) == (rejected["id"] if returns else None)


def test_the_latest_round_counts_until_one_is_approved(agent, reviewer):
    reviewer.reject(agent.hand_off(action="Publish"))
    second = reviewer.reject(agent.hand_off(action="Draft and publish"))
    third = reviewer.approve(agent.hand_off(action="Draft"))

    assert round_before(third) == second["id"]
    assert round_before(agent.hand_off(action="Translate")) is None


def test_another_agent_another_task_or_a_request_made_before_the_verdict_is_no_new_round(agent, reviewer):
    first, meanwhile = agent.act(arguments={"amount": 9}), agent.act(arguments={"amount": 8})
    reviewer.reject(first)
    agent.hand_off(kind="note", summary="Starting", task_ref="SUP-2")

    others = [meanwhile, agent.act("payer"), agent.act(task_ref="SUP-2")]

    assert [round_before(each) for each in others] == [None, None, None]


def notice(reviewer, handoff):
    page = reviewer.browser.read(f"/p/support/handoffs/{handoff['id']}")
    return "".join(Html(page[page.index('<div class="callout returned') :].partition("<h3")[0]).text.split())


def test_a_returning_action_shows_the_reason_and_only_what_changed(agent, reviewer):
    reviewer.reject(agent.act(arguments={"order": "A-1", "amount": 640}), "<Half>")

    shown = notice(reviewer, agent.act(arguments={"order": "A-1", "amount": 320}))

    assert "<Half>amountBefore640After320" in shown
    assert "A-1" not in shown


def test_a_returning_transfer_shows_its_next_action_and_other_fields(agent, reviewer):
    reviewer.reject(agent.hand_off(action="Publish", budget=9))

    shown = notice(reviewer, agent.hand_off(action="Draft", budget=4, constraints="Wait"))

    for change in ("NextactionBeforePublishAfterDraft", "budgetBefore9After4", "ConstraintsBeforenotgivenAfterWait"):
        assert change in shown


def test_a_request_that_returns_as_it_was_says_so(agent, reviewer):
    reviewer.reject(agent.act())
    with later(minutes=11):
        again = agent.act(run={"id": "2"})

    assert "comebackunchanged" in notice(reviewer, again)
