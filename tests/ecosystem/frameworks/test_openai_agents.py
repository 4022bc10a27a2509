import pytest

from tests.ecosystem.frameworks.conformance import DoesNotApply, approve_all
from tests.ecosystem.frameworks.driving import Framework, hand_off, look_up_order, refund
from tests.ecosystem.frameworks.manual import OpenAIAgentsManual
from tests.ecosystem.frameworks.promises import ASKED, contexts, found
from tests.ecosystem.frameworks.tool_promises import ToolPromises


class TestOpenAIAgents(ToolPromises, OpenAIAgentsManual):
    framework = Framework("openai_agents_story", "openai_agents_and_langgraph.txt")
    adapter = "openai_agents"
    exceptions = {
        "call_id_reused_in_the_same_turn": DoesNotApply(
            "Within one run, the SDK itself skips a repeated call with a used id, and raises if the call differs."
        ),
        "pause_in_a_sequence": DoesNotApply("The SDK has no workflows. Your own code orders the runs."),
    }

    def test_the_applications_own_input_callback_hooks_and_instructions_are_kept(self, play, reviewer):
        run = play([hand_off(priority="high"), hand_off(priority=2)], own_input=True)

        card = run.card(reviewer)
        assert run.events("own") == []
        reviewer.approve(card)

        run.finish()
        assert run.calls("researcher")[0]["tools"]["transfer_to_drafter"]["required"] == [
            "priority",
            "allowed_next_action",
        ]
        assert "'high' is not of type 'integer'" in run.prompts("researcher")[1]
        assert run.events("own")[0]["priority"] == 2
        assert run.events("own_hook")[0]["name"] == "on_start"
        assert run.calls("drafter")[0]["system"].endswith("\n\nYou draft.")

    @pytest.mark.parametrize(
        "options", [{"auto_previous_response_id": True}, {"run_config": {"nest_handoff_history": True}}], ids=str
    )
    def test_a_card_has_the_conversation_that_the_model_is_not_given_again(self, play, reviewer, options):
        script = {"researcher": [look_up_order(), hand_off()], "drafter": [hand_off("researcher")]}
        run = play(**script, run_options=options, thought="Perhaps they are lying")

        approve_all(run, reviewer)

        run.finish()
        assert ASKED[1] not in run.calls("drafter")[0]["messages"]
        there, back = contexts(reviewer)
        assert there == back[:2] == [ASKED, found("A-7")]
        assert "lying" not in str(back)

    def test_a_later_turn_of_a_receiver_does_not_run_without_its_briefing(self, play):
        run = play(later_turn=True, down=True)

        assert "Unreachable" in run.ending()["error"]
        assert run.calls("drafter") == []

    def test_a_misspelt_tool_is_warned_of(self, play):
        run = play(options={"tools": ["refund", "refnud"]})

        run.finish()
        assert "'refnud', which matches no function tool" in run.log
        assert "'refund'" not in run.log

    def test_a_tool_that_times_out_is_not_reported_as_done(self, play, reviewer):
        run = play([refund()], tool_options={"timeout": 0.01}, tool_hangs=True)

        reviewer.approve(run.card(reviewer))

        run.finish()
        assert len(run.refunds) == 1
        assert "timed out" in run.calls("researcher")[-1]["messages"][-1]
        assert reviewer.items("/handoffs")[0]["operation"]["state"] == "started"

    def test_the_rejection_of_a_tool_with_an_output_schema_reaches_the_model(self, play, reviewer):
        run = play([refund()], typed_output=True)

        reviewer.reject(run.card(reviewer), "It was refunded by hand")

        run.finish()
        assert "It was refunded by hand" in run.calls("researcher")[-1]["messages"][-1]

    def test_arguments_that_are_no_json_object_go_back_to_the_model(self, play, agent):
        texts = {"refund": '{"amount": NaN}', "ask_checker": "[1]", "transfer_to_drafter": '{"summary": '}
        run = play([{"call": name, "arguments": text} for name, text in texts.items()])

        assert run.finish() == "researcher is done"
        assert "\n".join(run.calls("researcher")[-1]["messages"]).count("not a JSON object") == 3
        assert (run.refunds, agent.items("/handoffs")) == ([], [])

    @pytest.mark.parametrize(
        ("slip", "advice"),
        [
            ("no turn", "with handrail.turn("),
            ("late tool", "Connect it last"),
            ("connected twice", "Call `connect` once"),
            ("hosted tool", "cannot gate web_search"),
        ],
    )
    def test_a_slip_that_would_leave_a_gap_in_the_gate_is_an_error(self, play, slip, advice):
        run = play([refund()], slip=slip)

        assert "UserError" in run.ending()["error"]
        assert advice in run.log
        assert run.refunds == []
