"""A briefing leaves out whatever was revoked, replaced, lifted, edited or is no longer counted."""

import json

import pytest

from decisions.audit.verify import verify
from decisions.briefings import as_markdown, gathering
from decisions.lifecycle import deadlines
from tests.support.clients import later, ok, refused, texts

LIMIT, LAW = "Spend at most 500 EUR", "Swedish law governs"
FAILED = {"claim": "Tests pass", "result": "failed"}


def revoke(person, handoff, reason="Fraud, do not refund"):
    ok(person.post(f"/handoffs/{handoff['id']}/withdraw", {"reason": reason}))


def lift(person, text):
    [found] = [item for item in person.task()["constraints"] if item["text"] == text]
    ok(person.post(f"/tasks/SUP-1/constraints/{found['id']}/lift"))


def ask(agent, question="Which term?"):
    return ok(agent.post("/tasks/SUP-1/questions", {"question": question}))


def results(agent):
    return {check["text"]: check["result"] for check in agent.briefing()["checks"]}


def test_a_revocation_and_its_reason_take_the_place_of_the_approval(agent, reviewer):
    action = reviewer.approve(agent.act(), reason="Yes, refund 900")
    assert "Yes, refund 900" in agent.markdown()

    revoke(reviewer, action)

    assert "Revoked, because: “Fraud, do not refund” (about: “Refund 500”; by reviewer" in agent.markdown()
    assert "Yes, refund 900" not in agent.markdown()


@pytest.mark.parametrize("ending", ["expiry", "reassignment", "the agent takes it back"])
def test_the_words_of_an_approval_end_with_it(agent, reviewer, ending):
    action = reviewer.approve(agent.act(verified="The card was charged twice"), reason="Yes, refund 900")
    if ending == "expiry":
        with later(days=2):
            deadlines.run_due()
    elif ending == "reassignment":
        ok(reviewer.patch("/tasks/SUP-1", {"owner": "lawyer"}))
    else:
        revoke(agent, action)

    briefing = agent.briefing()
    assert (briefing["answers"], briefing["checks"]) == ([], [])
    assert texts(briefing["revocations"]) == ["reviewer gave the task to lawyer."] * (ending == "reassignment")


def test_only_approvals_that_counted_are_quoted(agent, reviewer, approver, admin):
    ok(admin.put("/policy", {"rules": [{"then": "review", "approvals": 2}]}))
    action = reviewer.approve(agent.act(arguments={"amount": 5000}), reason="5000 is fine")
    assert "more approvals are needed, so it is not allowed yet" in agent.markdown()

    admin.approve(approver.approve(action, edit={"arguments": {"amount": 90}}, reason="90 at most"))

    assert texts(agent.briefing()["answers"]) == ["90 at most"]


def test_a_revoked_transfer_leaves_the_work_as_it_was_before(project, agent, reviewer, routing):
    agent.hand_off("a", "b", checks=FAILED, attempted="Clause 1", questions=["Which currency applies?", "Which term?"])
    reviewer.verdict(ask(agent), "answer", answer="24 months")
    before = agent.briefing()
    transfer = agent.hand_off(
        "b",
        "c",
        verified=["Tests pass", "Prices are current"],
        completed=["Clause 1", "Clause 2"],
        observations="Which currency applies? It is EUR.",
        questions="Which term?",
    )
    assert texts(agent.briefing()["open_questions"]) == ["Which term?"]

    revoke(reviewer, transfer)

    assert agent.briefing() | {"revocations": []} == before
    assert (results(agent), texts(before["open_questions"])) == ({"Tests pass": "failed"}, ["Which currency applies?"])
    verify(project.pk)


def test_taking_back_a_failed_check_does_not_bring_back_an_older_pass(agent, routing):
    agent.hand_off("a", "b", verified="Tests pass")
    revoke(agent, agent.delegate("b", "c", "Mend the tests", checks=FAILED))
    assert results(agent) == {}


def test_revoking_a_transfer_does_not_revive_one_that_a_person_had_ended(agent, reviewer, routing):
    agent.hand_off("a", "b", "Pay everyone")
    for owner in ("c", "b"):
        ok(reviewer.patch("/tasks/SUP-1", {"owner": owner}))

    revoke(reviewer, agent.hand_off("b", "c"))

    assert (agent.briefing()["owner"], agent.briefing()["allowed_next_action"]) == ("b", None)


def test_an_answer_that_became_a_decision_goes_when_that_is_replaced(agent, approver):
    agent.hand_off(kind="note", summary="Begun")
    approver.verdict(ask(agent), "answer", answer="12 months", decide=True)
    agent.hand_off(kind="note", summary="Going on", decisions="D-1")
    assert agent.markdown().count("12 months") == 1

    approver.approve(agent.propose("Renew for 24 months", replaces="D-1"))

    assert texts(agent.briefing()["decisions"]) == ["Renew for 24 months"]
    assert [words for words in ("12 months", "D-1") if words in agent.markdown()] == []


def test_a_new_answer_to_the_same_question_replaces_the_old(agent, reviewer):
    agent.hand_off(kind="note", summary="Begun")
    for answer in ("12 months", "24 months"):
        reviewer.verdict(ask(agent), "answer", answer=answer)
    assert texts(agent.briefing()["answers"]) == ["24 months"]


def test_it_did_not_happen_is_not_quoted_once_the_action_has_succeeded(agent, reviewer):
    action = reviewer.approve(agent.act())
    ok(agent.start(action))
    refused(agent.start(action), 409, "in_doubt")
    reviewer.verdict(agent.cards()[0], "did_not_happen", reason="It is not in the ledger")
    assert texts(agent.briefing()["answers"]) == ["It is not in the ledger"]

    ok(agent.result(action))

    assert agent.briefing()["answers"] == []


def test_a_lifted_constraint_stays_lifted_when_a_later_transfer_repeats_it(agent, reviewer, routing):
    agent.hand_off("a", "b", constraints=LIMIT)
    agent.hand_off("b", "c")
    lift(reviewer, LIMIT)

    agent.hand_off("c", "d", constraints=LIMIT)

    assert agent.briefing()["constraints"] == agent.task()["constraints"] == []


def test_a_delegate_gets_each_standing_constraint_once_and_no_lifted_one(agent, reviewer, routing):
    agent.hand_off("a", "b", constraints=[LIMIT, LAW])
    agent.delegate("b", "c", "Price it", constraints=[LIMIT, LAW.lower(), "Use list prices"])
    agent.delegate("b", "c", "Check the stock", constraints="Use list prices")
    agent.hand_off("b", kind="note", summary="Delegated", constraints=LIMIT)

    lift(reviewer, LIMIT)

    assert texts(agent.briefing(agent="c")["constraints"]) == [LAW, "Use list prices"]
    assert LIMIT not in agent.markdown(agent="c")


def test_an_edit_that_waits_for_more_approvals_is_what_is_shown_as_waiting(project, agent, reviewer, admin):
    ok(admin.put("/policy", {"rules": [{"then": "review", "approvals": 2}]}))
    reviewer.approve(agent.hand_off(action="Email all 400 customers"), edit={"allowed_next_action": "Email one"})

    pending = project.handoffs.get()
    for text in (json.dumps(agent.briefing()), as_markdown(gathering.for_task(pending.task, assuming=pending))):
        assert ("Email one" in text, "400" in text.replace(str(pending.pk), "")) == (True, False)


def test_an_edited_return_plans_what_the_person_wrote(agent, reviewer, admin):
    ok(admin.put("/policy", {"rules": [{"when": {"kind": "return"}, "then": "review"}]}))
    agent.delegate("a", "b", "Count the customers")
    sent = agent.hand_off("b", None, "Email all customers", kind="return")

    reviewer.approve(sent, edit={"allowed_next_action": "Email one"})

    assert (texts(agent.briefing()["planned"]), "Email all" in agent.markdown()) == (["Email one"], False)
