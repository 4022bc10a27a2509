from tests.ecosystem.frameworks.driving import Framework, delegate, hand_off, refund
from tests.ecosystem.frameworks.manual import LangGraphManual
from tests.ecosystem.frameworks.tool_promises import ToolPromises, story

ESCALATE = {"call": "escalate", "arguments": {}}


class TestLangGraph(ToolPromises, LangGraphManual):
    framework = Framework("langgraph_story", "openai_agents_and_langgraph.txt")
    adapter = "langgraph"

    def test_a_transfer_pauses_and_no_resume_value_approves_it(self, play, reviewer):
        assert play([hand_off()], mode="pause").finish() == "paused"

        early = play(mode="resume", resume_with={"approved": True})
        assert (early.finish(), early.calls("drafter")) == ("paused", [])
        reviewer.approve(*reviewer.cards())

        assert play(mode="resume", resume_with=True, stream=True, sync=True).finish() == "drafter is done"
        assert story(reviewer) == [("transfer", "researcher", "drafter", "approved")]

    def test_the_subagent_of_deep_agents_is_a_delegation_and_pauses_for_its_tool(self, play, reviewer):
        deep = {"bare_subagent": True, "stream": True}
        paused = play([delegate()], checker=[refund()], mode="pause", **deep)
        assert (paused.finish(), paused.refunds) == ("paused", [])
        reviewer.approve(*reviewer.cards())

        run = play(mode="resume", **deep)

        assert (run.finish(), len(run.refunds)) == ("researcher is done", 1)
        assert story(reviewer) == [
            ("delegation", "researcher", "general-purpose", "approved"),
            ("action", "general-purpose", None, "approved"),
            ("return", "general-purpose", "researcher", "approved"),
        ]

    def test_a_tool_that_does_not_exist_gets_no_card(self, play, agent):
        run = play([{"call": "wire", "arguments": {}}], mode="pause", options={"tools": True})

        assert (run.finish(), agent.items("/handoffs")) == ("researcher is done", [])
        assert "There is no tool named wire" in run.prompts("researcher")[-1]

    def test_a_later_turn_of_a_receiver_does_not_run_without_its_briefing(self, play, routing):
        assert play([hand_off()]).finish() == "drafter is done"

        run = play(down=True)

        assert "Unreachable" in run.ending()["error"]
        assert run.calls("drafter") == []

    def test_an_undeclared_handoff_tool_cannot_take_a_gated_route(self, play):
        run = play([ESCALATE])

        assert "ValueError" in run.ending()["error"]
        assert "handoffs={'escalate': 'drafter'}" in run.log
        assert run.calls("drafter") == []

    def test_an_undeclared_handoff_tool_is_observed_on_other_routes(self, play, agent):
        assert play([ESCALATE], gated=False).finish() == "drafter is done"

        assert story(agent)[-1] == ("transfer", "researcher", "drafter", "recorded")

    def test_a_declared_handoff_tool_is_gated_and_the_thread_is_the_task(self, play, agent, routing):
        step = ESCALATE | {"arguments": {"allowed_next_action": "Draft it", "sources": ["a.pdf"]}}

        assert play([step], task="", options={"handoffs": {"escalate": "drafter"}}).finish() == "drafter is done"

        assert story(agent) == [("transfer", "researcher", "drafter", "approved")]
        assert agent.task("thread-1")["owner"] == "drafter"
