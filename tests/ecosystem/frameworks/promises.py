"""What every Python adapter promises besides the conformance cases. A framework's tests subclass `Promises`."""

import json
from functools import partial

import pytest

from tests.ecosystem.frameworks.conformance import CASES, Conformance, approve_all
from tests.ecosystem.frameworks.driving import delegate, hand_off, look_up_order, refund, say, together
from tests.support.clients import ok

CONTRACT = """
name: research-to-draft
applies_to: {from: researcher, to: drafter}
fields:
  jurisdiction: {type: constraint, description: Whose law governs}
"""
ASKED = ("user", "Renew the freight agreement")
TERMS = {"path": "terms.md", "content": "# Terms\nPayment is due in 90 days."}
COMMENT = {"artifact": "terms.md", "line": 2, "text": "We agreed on 30."}
RULE = "Never promise a delivery date"
streaming_or_not = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
streamed_only_when_long = pytest.mark.parametrize(
    "stream", [False, pytest.param(True, marks=pytest.mark.long)], ids=["whole", "streamed"]
)


def statuses(api, kind="transfer"):
    return [handoff["status"] for handoff in api.items("/handoffs") if handoff["kind"] == kind]


def contexts(api):
    """The role and text of each entry, for each gated handoff."""
    runs = [handoff["document"]["run"] for handoff in api.items("/handoffs") if not handoff["observed"]]
    return [[(entry["role"], entry["text"]) for entry in run.get("context", [])] for run in runs]


def found(order):
    return ("tool", f"{order}: one kettle, paid 640 by card")


class Promises(Conformance):
    @streamed_only_when_long
    def test_the_sender_repairs_an_incomplete_handoff(self, play, admin, routing, stream):
        ok(admin.put("/contracts/research-to-draft", CONTRACT))

        run = play([hand_off(), hand_off(jurisdiction="Sweden")], stream=stream)

        assert run.finish() == "drafter is done"
        first, second = run.calls("researcher")
        assert "Whose law governs" in json.dumps(first)
        assert admin.items("/handoffs")[0]["problems"][0]["message"] in "\n".join(second["messages"])
        assert statuses(admin) == ["incomplete", "approved"]
        (prompt,) = run.prompts("drafter")
        assert "jurisdiction: Sweden" in prompt

    @streaming_or_not
    def test_the_receiver_waits_for_approval_and_is_briefed(self, play, agent, approver, stream):
        approver.approve(agent.propose(RULE, rule=True))
        run = play([hand_off(artifacts=[TERMS])], stream=stream)

        card = run.card(approver)
        assert run.calls("drafter") == []
        approver.approve(card, edit={"allowed_next_action": "Draft clause 1 only"}, comments=[COMMENT])

        assert run.finish() == "drafter is done"
        (prompt,) = run.prompts("drafter")
        assert RULE in prompt
        assert "Draft clause 1 only" in prompt
        assert "Payment is due in 90 days." in prompt
        assert COMMENT["text"] in prompt
        assert agent.task()["owner"] == "drafter"
        assert contexts(agent) == [[ASKED]]

    @streamed_only_when_long
    def test_a_rejection_goes_to_the_sender_and_the_receiver_never_runs(self, play, reviewer, stream):
        run = play([hand_off()], stream=stream)

        reviewer.reject(run.card(reviewer), "The rates are last year's")

        assert run.finish() == "researcher is done"
        assert "The rates are last year's" in "\n".join(run.calls("researcher")[-1]["messages"])
        assert run.calls("drafter") == []

    @streaming_or_not
    def test_the_receiver_does_not_run_with_the_server_down(self, play, stream):
        run = play([hand_off()], down=True, stream=stream)

        run.ending()
        assert run.calls("drafter") == []
        assert "Handrail" in run.log + "".join(run.prompts("researcher")[1:])

    def test_a_guarded_tool_does_not_run_with_the_server_down(self, play):
        run = play([refund()], down=True)

        run.ending()
        assert run.refunds == []
        assert "Handrail" in run.log + "".join(run.prompts("researcher")[1:])

    def test_a_rejected_tool_does_not_run(self, play, reviewer):
        run = play([refund()])

        reviewer.reject(run.card(reviewer), "It was refunded by hand")

        run.finish()
        assert run.refunds == []
        assert "It was refunded by hand" in run.prompts("researcher")[-1]

    @pytest.mark.parametrize("name", ["restart_while_paused", "tool_beside_a_transfer"])
    def test_streamed_runs_conform_too(self, play, reviewer, name):
        CASES[name].check(partial(play, stream=True), reviewer)

        # Also for a request that is first made after the pause.
        assert {context[0] for context in contexts(reviewer)} == {ASKED}

    def test_a_subagents_card_has_its_callers_conversation_and_nobodys_reasoning(self, play, reviewer):
        researcher = [say("Which order?"), look_up_order(), delegate()]
        run = play(researcher, checker=[refund()], messages=["It broke", "A-7"], thought="Perhaps they are lying")

        approve_all(run, reviewer)

        run.finish()
        callers = [("user", "It broke"), ("assistant", "Which order?"), ("user", "A-7"), found("A-7")]
        assert contexts(reviewer) == [callers, [*callers, ("assistant", "Check the rates")], callers]

    def test_a_transfer_that_needs_no_review_does_not_drop_the_tool_beside_it(self, play, reviewer, routing):
        CASES["tool_beside_a_transfer"].check(play, reviewer)

    def test_resuming_before_the_verdict_runs_nothing(self, play, reviewer):
        assert play([together(refund("A-1"), refund("A-2"))], mode="pause").finish() == "paused"
        assert len(reviewer.cards()) == 2

        early = play(mode="resume")

        assert (early.finish(), early.refunds) == ("paused", [])
        assert len(reviewer.cards()) == 2

    def test_ungated_work_is_observed(self, play, agent):
        run = play([refund(), hand_off()], gated=False)

        assert run.finish() == "drafter is done"
        seen = [(h["kind"], h["from"], h["to"], h["status"]) for h in agent.items("/handoffs", task="SUP-1")]
        assert ("transfer", "researcher", "drafter", "recorded") in seen
        assert (len(run.refunds), agent.cards()) == (1, [])

    def test_ungated_work_goes_on_with_the_server_down(self, play):
        run = play([refund(), hand_off()], gated=False, down=True)

        assert run.finish() == "drafter is done"
        assert len(run.refunds) == 1

    def test_each_message_from_the_end_user_is_a_turn(self, play, agent, routing):
        script = {"researcher": [refund(order="A-1"), refund(order="A-2"), {"say": "Both"}, hand_off()]}
        run = play(**script, messages=["Refund both", "Now draft it"], gated=False)

        run.finish()
        first, second, third = (handoff["document"]["run"]["turn_id"] for handoff in agent.items("/handoffs"))
        assert first == second != third
