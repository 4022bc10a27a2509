"""Further promises, of the adapters whose frameworks offer handoffs and subagents as tools."""

import pytest

from tests.ecosystem.frameworks.driving import delegate, hand_off, refund, run_example, say
from tests.ecosystem.frameworks.promises import RULE, Promises, statuses
from tests.support.clients import ok

REVIEW = "rules:\n  - name: look first\n    when: {{kind: {}}}\n    then: review\n"
CONTRACT = """
name: research-to-check
applies_to: {from: researcher, to: checker, kind: delegation}
fields:
  currency: {type: fact}
"""


def story(api):
    return [(item["kind"], item["from"], item["to"], item["status"]) for item in api.items("/handoffs")]


class ToolPromises(Promises):
    """A subclass also sets `adapter`, the name of its package."""

    @pytest.mark.parametrize("sync", [True, False], ids=["sync", "async"])
    def test_a_subagent_is_a_briefed_delegation_and_a_return(self, play, agent, approver, sync):
        approver.approve(agent.propose(RULE, rule=True))

        run = play([delegate()], checker=[say("The rates hold")], sync=sync)

        assert run.finish() == "researcher is done"
        (call,) = run.calls("checker")
        assert call["system"].index(RULE) < call["system"].index("You check.")
        assert run.calls("researcher")[-1]["messages"][-1] == "The rates hold"
        assert story(agent) == [
            ("delegation", "researcher", "checker", "approved"),
            ("return", "checker", "researcher", "approved"),
        ]
        asked, answered = (handoff["document"] for handoff in agent.items("/handoffs"))
        assert (asked["allowed_next_action"], answered["summary"]) == ("Check the rates", "The rates hold")

    def test_a_delegation_is_repaired_held_and_edited(self, play, admin):
        ok(admin.put("/contracts/research-to-check", CONTRACT))
        ok(admin.put("/policy", REVIEW.format("delegation")))
        run = play([delegate(), delegate() | {"fields": {"currency": "SEK"}}])

        card = run.card(admin)
        assert run.calls("checker") == []
        admin.approve(card, edit={"allowed_next_action": "Check one rate"})

        run.finish()
        assert "currency" in run.calls("researcher")[0]["tools"]["ask_checker"]["required"]
        assert statuses(admin, "delegation") == ["incomplete", "approved"]
        assert run.calls("checker")[0]["messages"] == ["Check one rate"]
        assert "changed the request to: Check one rate" in run.calls("researcher")[-1]["messages"][-1]

    def test_a_subagent_does_not_run_with_the_server_down(self, play):
        run = play([delegate()], down=True)

        run.finish()
        assert run.calls("checker") == []
        assert "unreachable" in run.calls("researcher")[-1]["messages"][-1]

    def test_a_rejected_return_does_not_reach_the_caller(self, play, admin):
        ok(admin.put("/policy", REVIEW.format("return")))
        run = play([delegate()], checker=[say("The rates hold")])

        admin.reject(run.card(admin), "It checked the wrong year")

        run.finish()
        told = run.calls("researcher")[-1]["messages"][-1]
        assert "It checked the wrong year" in told
        assert "The rates hold" not in told

    def test_an_ungated_subagent_is_observed(self, play, agent):
        play([delegate()], gated=False).finish()

        assert story(agent) == [
            ("delegation", "researcher", "checker", "recorded"),
            ("return", "checker", "researcher", "recorded"),
        ]

    def test_a_subagents_tool_pauses_the_whole_run_and_runs_once(self, play, reviewer):
        paused = play([delegate()], checker=[refund()], mode="pause")
        assert paused.finish() == "paused"
        assert story(reviewer)[1:] == [("action", "checker", None, "pending")]
        assert paused.events("waiting")[0]["handoffs"] == [reviewer.items("/handoffs")[1]["id"]]
        reviewer.approve(*reviewer.cards())

        first = play(mode="resume")
        assert first.finish() == "researcher is done"
        second = play(mode="resume")
        assert second.finish() == "researcher is done"

        assert (len(first.refunds), second.refunds) == (1, [])
        assert [kind for kind, *_ in story(reviewer)] == ["delegation", "action", "return"]
        assert len({handoff["document"]["run"]["turn_id"] for handoff in reviewer.items("/handoffs")}) == 1

    def test_a_paused_run_stays_paused_with_the_server_down_and_then_hears_its_rejection(self, play, reviewer):
        play([refund()], mode="pause").finish()
        reviewer.reject(*reviewer.cards(), "It was refunded by hand")

        assert play(mode="resume", down=True).finish() == "paused"
        run = play(mode="resume")

        assert (run.finish(), run.refunds) == ("researcher is done", [])
        assert "It was refunded by hand" in run.calls("researcher")[-1]["messages"][-1]

    def test_of_two_handoffs_in_one_reply_only_the_first_is_asked_for(self, play, agent, routing):
        run = play([{"together": [hand_off(), hand_off(allowed_next_action="Publish it")]}])

        assert run.finish() == "drafter is done"
        (handoff,) = agent.items("/handoffs")
        assert handoff["document"]["allowed_next_action"] == "Draft clauses 1 to 3"
        assert handoff["document"]["run"]["fields"]["call_id"]

    def test_a_wait_that_times_out_leaves_the_task_with_the_sender(self, play, agent):
        run = play([hand_off()], options={"timeout": 0.1})

        assert (run.finish(), run.calls("drafter")) == ("researcher is done", [])
        assert agent.items("/handoffs")[0]["url"] in run.calls("researcher")[-1]["messages"][-1]

    def test_the_example_runs(self, server, agent, reviewer):
        run_example(f"with_{self.adapter}.py", self.framework, agent, reviewer)

        assert reviewer.items("/handoffs")[-1]["operation"]["state"] == "succeeded"
