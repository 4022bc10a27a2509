"""An edit, another attempt after doubt and an answered loop meet the same rules as a first request."""

import pytest
from jsonschema import Draft202012Validator

from decisions.audit.erase import erase
from decisions.audit.verify import verify
from decisions.lifecycle import deadlines
from decisions.models import Review
from decisions.reviews import loop_release
from handoffs.contracts.drafting import draft_from
from handoffs.contracts.parsing import read_contract
from handoffs.models import Role
from handoffs.parsing.documents import document_from
from tests.support.clients import agent_of, codes, later, ok, refused, texts

CAPPED = {"schema": {"type": "number", "maximum": 100}}
ORDER = {"amount": 50, "order": "A-1"}
TWO = {"then": "review", "approvals": 2, "role": "approver", "allow_self_approval": False}


def contract_on_pay(admin, **fields):
    route = {"kind": "action", "tool": "pay"}
    ok(admin.put("/contracts/pay", {"applies_to": route, "fields": {"amount": CAPPED, "order": "fact", **fields}}))


def set_rules(admin, *rules):
    ok(admin.put("/policy", {"rules": rules}))


def try_to_pay(agent, arguments, **beside):
    return agent.try_hand_off("payer", None, None, kind="action", tool="pay", arguments=arguments, **beside)


def put_in_doubt(agent, action):
    ok(agent.start(action))
    refused(agent.start(action), 409, "in_doubt")
    return agent.cards()[0]


def test_an_edit_that_breaks_a_contract_is_refused(agent, reviewer, admin):
    contract_on_pay(admin)
    action = agent.act(tool="pay", arguments=ORDER)

    refusal = refused(reviewer.try_verdict(action, "approve", edit={"arguments": {"amount": 5000}}), 422, "incomplete")

    assert codes(refusal["problems"]) == ["invalid_field", "missing_field"]
    assert agent.reread(action) == action
    assert reviewer.approve(action, edit={"arguments": ORDER | {"amount": 60}})["outcome"]["arguments"]["amount"] == 60


def test_an_edited_next_action_meets_the_contract_and_sets_what_is_read_back(agent, reviewer, admin):
    field = {"type": "constraint", "schema": {"type": "string", "pattern": "^Draft"}}
    ok(admin.put("/contracts/drafting", {"fields": {"allowed_next_action": field}}))
    transfer = agent.hand_off()

    refused(reviewer.try_verdict(transfer, "approve", edit={"allowed_next_action": "Publish it"}), 422, "incomplete")
    reviewer.approve(transfer, edit={"allowed_next_action": "Draft clause 1"})

    assert texts(agent.briefing()["constraints"]) == ["allowed_next_action: Draft clause 1"]


def test_the_stored_contract_results_describe_the_edit(project, agent, reviewer, admin):
    contract_on_pay(admin)
    action = agent.act(tool="pay", arguments={"amount": 50}, order="A-1")
    contract_on_pay(admin, note={"required": False})

    approved = reviewer.approve(action, edit={"arguments": ORDER})

    assert (action["contracts"], action["found_in"]["order"]) == ([{"name": "pay", "version": 1}], "fields")
    assert (approved["contracts"], approved["found_in"]["order"]) == ([{"name": "pay", "version": 2}], "arguments")
    verify(project.pk)
    erase(project.tasks.get(), confirm="SUP-1", by=admin.person.as_actor())
    verify(project.pk)


def test_an_edited_approval_ends_with_the_decision_that_the_edit_cites(agent, approver, admin):
    first, second = (approver.approve(agent.propose(text)) for text in ("Refund half", "Refund all"))
    contract_on_pay(admin, basis="decision")
    action = agent.act(tool="pay", arguments=ORDER | {"basis": first["ref"]})
    approver.approve(action, edit={"arguments": ORDER | {"basis": second["ref"]}})

    ok(approver.post(f"/decisions/{first['ref']}/withdraw"))
    assert agent.reread(action)["status"] == "approved"
    ok(approver.post(f"/decisions/{second['ref']}/withdraw"))
    assert agent.reread(action)["status"] == "superseded"


def test_an_edit_that_waits_is_not_approved_once_its_decision_is_withdrawn(agent, approver, admin):
    decision = approver.approve(agent.propose())
    contract_on_pay(admin, basis={"type": "decision", "required": False})
    set_rules(admin, TWO)
    edit = {"arguments": ORDER | {"basis": decision["ref"]}}
    action = approver.approve(agent.act(tool="pay", arguments=ORDER), edit=edit)
    ok(approver.post(f"/decisions/{decision['ref']}/withdraw"))

    refused(admin.try_verdict(action, "approve"), 422, "incomplete")


def test_an_edit_under_a_stricter_rule_takes_that_rules_approvers(project, reviewer, approver, second_approver, admin):
    large = {"when": {"arguments": {"amount": {"over": 1000}}}, "escalate_after": "1h", "escalate_to": "approver"}
    set_rules(admin, TWO | large, {"then": "review", "escalate_after": "4h"})
    agent = agent_of(project, works_for=approver.person)
    action = agent.act()
    ok(admin.post(f"/reviews/{action['review']['id']}/assign", {"person": "reviewer"}))

    action = reviewer.approve(action, edit={"arguments": {"amount": 5000}})

    review = action["review"]
    assert (review["needs"], review["role"], review["assignee"]) == (2, "approver", None)
    assert [verdict["counts"] for verdict in review["verdicts"]] == [False]
    refused(approver.try_verdict(action, "approve"), 403, "self_approval")
    assert second_approver.approve(action)["status"] == "pending"
    with later(hours=2):
        deadlines.run_due()
    assert project.events.get(type="review.escalated").data["to"] == ["approver"]
    assert admin.approve(action)["outcome"]["approvers"] == ["second-approver", "admin"]


@pytest.mark.parametrize(("asked", "edited"), [({"amount": 50}, {"amount": 50.0}), ({}, None)])
def test_an_edit_that_changes_nothing_is_a_plain_approval(project, agent, reviewer, asked, edited):
    approved = reviewer.approve(agent.act(arguments=asked), edit={"arguments": edited, "allowed_next_action": ""})

    assert (approved["outcome"]["edited"], "edit" in approved["review"]["verdicts"][0]) == (False, False)
    assert "edit" not in project.events.get(type="verdict.given").data


def test_the_record_says_where_each_value_was_found(agent, admin):
    contract_on_pay(admin, goal="fact", region="fact", limit="constraint")
    beside = {"order": "A-1", "goal": "Pay", "state": {"region": "EU"}, "constraints": ["limit: 100"]}

    found_in = ok(try_to_pay(agent, {"amount": 5}, **beside))["found_in"]

    assert found_in == {
        "amount": "arguments",
        "order": "fields",
        "goal": "document",
        "region": "state",
        "limit": "constraints",
    }


@pytest.mark.parametrize("arguments", [{}, {"Amount": 50}, {"amount": ""}, None, [50]])
def test_a_contract_can_demand_a_value_in_the_arguments(agent, admin, arguments):
    contract_on_pay(admin, amount=CAPPED | {"in": "arguments"})

    [problem] = refused(try_to_pay(agent, arguments, **ORDER), 422, "incomplete")["problems"]

    assert "Send `amount` in `arguments`" in problem["message"]
    ok(try_to_pay(agent, {"amount": 50}, order="A-1"))


def test_a_second_spelling_of_an_argument_does_not_hide_the_first(agent, admin):
    contract_on_pay(admin)
    refused(try_to_pay(agent, {"amount": 5000, "Amount": 50, "order": "A-1"}), 422, "incomplete")


def test_only_a_contract_for_actions_can_demand_arguments(admin):
    refusal = refused(admin.put("/contracts/x", {"fields": {"a": {"in": "arguments"}}}), 422, "invalid_contract")
    assert "needs `kind: action`" in refusal["detail"]


def test_a_contracts_schema_and_its_first_draft_put_arguments_in_their_place(agent, admin):
    contract_on_pay(admin, amount=CAPPED | {"in": "arguments"})
    form = Draft202012Validator(ok(agent.get("/contracts/pay/schema")))
    assert form.is_valid({"tool": "pay", "order": "A-1", "arguments": {"amount": 5}})
    assert not form.is_valid({"tool": "pay", "order": "A-1", "amount": 5, "arguments": {}})

    document = document_from({"kind": "action", "from": "payer", "tool": "pay", "arguments": ORDER})
    draft = read_contract(draft_from(document, dropped=[], missing=[]))
    assert {name: spec.within for name, spec in draft.fields.items()} == dict.fromkeys(ORDER, "arguments")


@pytest.fixture
def doubted(project, approver, second_approver, admin):
    """An action in doubt that took two approvers, and was asked on behalf of a third."""
    set_rules(admin, TWO)
    agent = agent_of(project, works_for=approver.person)
    action = admin.approve(second_approver.approve(agent.act()))
    return agent, action, put_in_doubt(agent, action)


def test_another_attempt_takes_what_the_approval_took(project, doubted, reviewer, approver, second_approver, admin):
    agent, action, card = doubted
    set_rules(admin, {"then": "allow"})

    refused(approver.try_verdict(card, "did_not_happen"), 403, "self_approval")
    refused(reviewer.try_verdict(card, "did_not_happen"), 403, "role_required")
    assert second_approver.verdict(card, "did_not_happen")["state"] == "open"
    refused(second_approver.try_verdict(card, "did_not_happen"), 409, "already_approved")
    refused(agent.start(action), 409, "in_doubt")
    assert "another attempt needs more approvals" in admin.browser.read("/p/support/tasks/SUP-1")

    admin.verdict(card, "did_not_happen")
    assert ok(agent.start(action), 201)["attempt"] == 2
    assert agent.reread(action)["operation"]["attempts"][0]["settled_by"] == "second-approver and admin"
    verify(project.pk)


def test_one_person_is_enough_to_say_that_it_happened(doubted, approver, second_approver):
    agent, action, card = doubted
    second_approver.verdict(card, "did_not_happen")

    settled = approver.verdict(card, "happened")

    assert [verdict["counts"] for verdict in settled["verdicts"]] == [False, True]
    assert ok(agent.start(action), 200)["granted"] is False


@pytest.mark.parametrize("card_opens_first", [True, False])
def test_another_attempt_meets_a_policy_that_has_become_stricter(project, agent, approver, admin, card_opens_first):
    set_rules(admin, {"then": "allow"})
    action = agent.act()
    if not card_opens_first:
        set_rules(admin, TWO)
    card = put_in_doubt(agent, action)
    set_rules(admin, TWO)

    card = approver.verdict(card, "did_not_happen")

    assert (card["state"], card["needs"]) == ("open", 2)
    admin.verdict(card, "did_not_happen")
    ok(agent.start(action), 201)
    verify(project.pk)


@pytest.mark.parametrize("stopped_by", ["policy", "contract"])
def test_no_attempt_follows_where_a_first_request_would_be_refused(project, agent, reviewer, admin, stopped_by):
    action = reviewer.approve(agent.act(tool="pay"))
    card = put_in_doubt(agent, action)
    set_rules(admin, {"then": "deny"}) if stopped_by == "policy" else contract_on_pay(admin)

    reviewer.verdict(card, "did_not_happen")

    assert stopped_by in refused(agent.start(action), 409, "not_approved")["detail"]
    assert agent.reread(action)["operation"]["state"] == "did_not_happen"
    verify(project.pk)


def loop_of(agent, person, **last):
    """Two agents hand the same words to and fro until the fifth transfer is held."""
    ok(person.put("/policy", {"rules": [{"then": "allow"}]}))
    for route in [("a", "b"), ("b", "a")] * 2:
        agent.hand_off(*route, "Clarify the term")
    held = agent.hand_off("a", "b", "Clarify the term", **last)
    return held, agent.reread({"id": held["held_by"]})


def foreseen(card, person):
    releases = loop_release.foresee(Review.objects.get(pk=card["id"]), person.person.as_actor(), Role.REVIEWER)
    return [(release.outcome, release.sentence) for release in releases]


@pytest.mark.parametrize("said", [{"verdict": "answer", "answer": "24 months"}, {"verdict": "continue"}])
def test_one_verdict_ends_a_loop_and_approves_its_handoff(project, agent, reviewer, admin, said):
    held, card = loop_of(agent, admin)
    set_rules(admin)
    assert foreseen(card, reviewer) == [("approved", "Your verdict also approves it.")]

    reviewer.verdict(card, **said)

    held = agent.reread(held)
    assert (held["outcome"]["approvers"], held["loop_answer"]) == (["reviewer"], said.get("answer"))
    assert (agent.cards(), agent.task()["owner"]) == ([], "b")
    verify(project.pk)


@pytest.mark.parametrize(
    ("rule", "last", "why"),
    [
        ({"approvals": 2}, {}, "needs 2 reviewers"),
        ({"role": "approver"}, {}, "needs one approver"),
        ({"allow_self_approval": False}, {}, "on your behalf"),
        ({}, {"decisions": "Legal has agreed"}, "warnings"),
    ],
)
def test_a_loops_verdict_approves_nothing_that_needs_more(project, reviewer, admin, rule, last, why):
    agent = agent_of(project, works_for=reviewer.person)
    held, card = loop_of(agent, admin, **last)
    set_rules(admin, {"then": "review", **rule})
    [(outcome, sentence)] = foreseen(card, reviewer)

    reviewer.verdict(card, "continue")

    assert (outcome, why in sentence) == ("waits", True)
    assert (agent.reread(held)["status"], agent.reread(held)["review"]["verdicts"]) == ("pending", [])
