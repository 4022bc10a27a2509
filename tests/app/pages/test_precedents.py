"""What an action's card says about other requests for the same thing."""

import re
from importlib import import_module
from itertools import count

import pytest
from django.apps import apps

from decisions.lifecycle import deadlines
from decisions.policy.saving import start_project
from handoffs.actors import COMMAND_LINE
from handoffs.models import ActionKey
from tests.app.db.test_history_costs_nothing import count_steps
from tests.support.clients import agent_of, later, ok
from tests.support.crawling import Html

REFUND = {"amount": 640, "currency": "USD", "order": "ZX-7740", "customer": "C-19"}
_refs = (f"T-{number}" for number in count())


def ask(agent, arguments=REFUND, tool="refund", **fields):
    return agent.act("payer", tool, arguments, **{"task_ref": next(_refs), **fields})


def run(agent, reviewer, action, outcome="succeeded", **verdict):
    action = reviewer.approve(action, **verdict)
    ok(agent.start(action, action["outcome"]["arguments"]))
    ok(agent.result(action, outcome, result={"refund_id": "re_881"}))
    return action


def card(person, action):
    return person.browser.read(f"/p/support/handoffs/{action['id']}")


def alerts(page):
    return [Html(found).text.strip() for found in re.findall(r"callout precedent[^>]*>\s*<b>(.*?)</b>", page)]


def test_a_repeat_says_that_it_was_paid_with_the_verdict_and_the_result(agent, reviewer):
    run(agent, reviewer, ask(agent), reason="The parcel was lost")

    page = card(reviewer, ask(agent, REFUND | {"amount": 640.0}))

    assert alerts(page) == ["This exact request has already been paid."]
    top = Html(page.partition("<h3>Arguments")[0]).text
    assert all(said in top for said in ("approved by reviewer", "The parcel was lost", "refund id: re_881"))


def test_the_offer_to_stop_asking_says_that_it_covers_a_repeat(agent, reviewer):
    first = ask(agent)
    assert "already paid or run does not count as a warning" in card(reviewer, first)

    run(agent, reviewer, first, standing={"when": {"tool": "refund"}, "for": "1h"})

    assert ask(agent)["status"] == "approved"


@pytest.mark.parametrize(
    ("first", "second", "is_listed", "about"),
    [
        (REFUND, {"orderId": "zx-7740", "amount": 20}, True, "order zx-7740"),
        (REFUND, REFUND | {"order": "ZX-1"}, True, None),
        (REFUND, REFUND | {"order": "ZX-1", "customer": "C-2"}, False, None),
        ({"customer": "C-1", "amount": 5}, {"customer": "C-1", "amount": 5, "note": "Again"}, True, "customer C-1"),
        ({"customer": "C-1", "amount": 5}, {"customer": "C-1", "amount": 6}, True, None),
        ({"amount": 5, "region": "eu-west-1"}, {"amount": 5, "region": "eu-west-1"}, False, None),
        ({"order": "A-1", "depot_id": 4}, {"order": "A-2", "depot_id": 4}, True, None),
        (
            {"sql": "DELETE FROM t WHERE id = ?", "params": [1]},
            {"sql": "DELETE FROM t WHERE id = ?", "params": [2]},
            True,
            None,
        ),
        ({"repo": "shop", "issue": 7}, {"repo": "blog", "issue": 7}, False, None),
        ({"order": "A-1", "env": "test"}, {"order": "A-1", "env": "live"}, True, None),
    ],
)
def test_only_the_same_thing_raises_a_warning(agent, reviewer, first, second, is_listed, about):
    run(agent, reviewer, ask(agent, first))

    page = card(reviewer, ask(agent, second))

    assert ("What happened before" in page) == is_listed
    assert alerts(page) == ([f"A request for {about} has already been paid."] if about else [])


def test_each_fate_has_its_own_words_and_a_failure_has_none(agent, reviewer):
    this = ask(agent)
    run(agent, reviewer, ask(agent), "failed")
    assert alerts(card(reviewer, this)) == []

    ok(agent.start(reviewer.approve(ask(agent))))
    with later(minutes=30):
        deadlines.run_due()
    reviewer.reject(ask(agent))
    reviewer.approve(ask(agent))
    ask(agent)

    assert [text.removeprefix("This exact request ") for text in alerts(card(reviewer, this))] == [
        "may already have been paid.",
        "is already approved, and has yet to run.",
        "is also waiting on another card.",
        "was refused before.",
    ]


def test_what_counts_is_what_was_approved_after_an_edit(agent, reviewer):
    run(agent, reviewer, ask(agent, {"order": "A-1"}), edit={"arguments": {"order": "A-2"}})

    assert alerts(card(reviewer, ask(agent, {"order": "A-1"}))) == []
    assert alerts(card(reviewer, ask(agent, {"order": "A-2"}))) == ["This exact request has already been run."]


def erase(admin, action):
    ok(admin.post(f"/tasks/{action['task_ref']}/erase", {"confirm": action["task_ref"]}))


def test_other_tools_other_projects_and_erased_tasks_are_not_found(agent, admin):
    ask(agent, tool="charge")
    ask(agent_of(start_project("other", by=COMMAND_LINE)))
    erased = run(agent, admin, ask(agent))
    erase(admin, erased)

    assert "What happened before" not in card(admin, ask(agent))
    assert not ActionKey.objects.filter(handoff=erased["id"]).exists()


def test_the_migration_indexes_stored_actions_as_intake_does(agent, admin, monkeypatch):
    run(agent, admin, ask(agent), edit={"arguments": REFUND | {"order": "ZX-2"}})
    erase(admin, admin.reject(ask(agent)))
    ask(agent, {"amount": 5})
    this, keys = ask(agent), ActionKey.objects.values_list("project", "handoff", "seq", "key")
    at_intake = sorted(keys.all())
    ActionKey.objects.all().delete()
    migration = import_module("handoffs.migrations.0011_index_stored_actions")
    monkeypatch.setattr(migration, "_BATCH", 2)

    migration.index_actions(apps, None)

    assert sorted(keys.all()) == at_intake
    assert "What happened before" in card(admin, this)


@pytest.mark.once
@pytest.mark.slow
def test_a_busy_customer_neither_hides_a_payment_nor_makes_the_card_cost_more(agent, reviewer, admin):
    run(agent, reviewer, ask(agent))
    this, steps = ask(agent, REFUND | {"amount": 1}), {}
    ok(admin.put("/policy", {"rules": [{"then": "deny"}]}))
    for name in ("before", "after"):
        for number in range(55):
            ask(agent, REFUND | {"order": f"{name}-{number}"})
        page = count_steps(steps, name, lambda: card(reviewer, this))

    assert alerts(page) == ["A request for order ZX-7740 and customer C-19 has already been paid."]
    assert "There are more than are listed here" in page
    assert steps["after"] - steps["before"] < 3 * 55
