"""`run.context`: the conversation that led to a request."""

import json

import pytest

from decisions.audit.verify import verify
from handoffs.models import Event, Handoff
from tests.support.clients import codes, ok, refused

CHAT = [
    {"role": "user", "text": "The lamp arrived in <b>pieces</b>."},
    {"role": "tool", "name": "look_up_order", "text": json.dumps({"carrier_report": "crushed in transit"})},
]
TOKEN = "ghp_" + "a1B2" * 9


def page_of(handoff, reviewer):
    return reviewer.browser.read(f"/reviews/{handoff['review']['id']}")


def test_the_card_shows_the_conversation_unfolded_as_the_agents_account(agent, reviewer):
    action = agent.act(run={"context": CHAT})

    shown = page_of(action, reviewer).partition('<section class="context"')[2].partition("</section>")[0]

    assert action["document"]["run"]["context"] == CHAT
    assert "reports the conversation" in shown
    assert "The lamp arrived in &lt;b&gt;pieces&lt;/b&gt;." in shown
    assert "look_up_order" in shown
    assert "crushed in transit" in shown
    assert "<details" not in shown


@pytest.mark.parametrize("key", [None, "call-1"])
def test_a_retry_with_newer_context_is_the_same_card_and_keeps_what_it_showed(agent, reviewer, key):
    first = agent.act(run={"context": CHAT}, key=key)

    again = agent.act(run={"context": [*CHAT, {"role": "user", "text": "Hello?"}]}, key=key)

    assert (again["id"], again["review"]["digest"]) == (first["id"], first["review"]["digest"])
    assert reviewer.approve(first)["document"]["run"]["context"] == CHAT


def test_a_secret_is_removed_from_it(agent):
    action = agent.act(run={"context": [{"role": "user", "text": f"My token is {TOKEN}"}]})

    assert codes(action["flags"]) == ["secret_removed"]
    assert TOKEN not in json.dumps(Handoff.objects.get().document)


def test_it_is_in_no_briefing_and_is_erased_with_its_task(project, agent, admin):
    admin.approve(agent.hand_off(run={"context": CHAT}))
    assert "lamp" not in agent.markdown()

    ok(admin.post("/tasks/SUP-1/erase", {"confirm": "SUP-1"}))

    assert "lamp" not in str([*Handoff.objects.values(), *Event.objects.values()])
    verify(project.pk)


@pytest.mark.parametrize(
    ("context", "complaint"),
    [
        ([{"text": "Hi"}] * 51, "51 entries; the limit is 50"),
        ([{"text": "x" * 16_000}, {"text": "x" * 16_001}], "32,001 characters of text; the limit is 32,000"),
    ],
)
def test_too_much_is_refused_and_the_limit_is_named(agent, context, complaint):
    problem = refused(agent.try_hand_off(run={"context": context}), 400, "invalid_field")

    assert (problem["field"], complaint in problem["detail"]) == ("run.context", True)
    assert ok(agent.try_hand_off(run={"context": context[1:]}))["status"] == "pending"


@pytest.mark.parametrize("context", ["night shift", {"tenant": 7}, ["a", "b"], [{"tenant": 7}]])
def test_a_context_of_another_shape_is_kept_as_release_0_1_0_kept_it(agent, context):
    assert agent.hand_off(run={"context": context})["document"]["run"] == {"fields": {"context": context}}
