import subprocess
import sys
from functools import partial

import pytest

from tests.ecosystem.frameworks.conformance import CASES, SetUpIsRefused, approve_all
from tests.ecosystem.frameworks.driving import HERE, Framework, delegate, hand_off, refund, run_example
from tests.ecosystem.frameworks.manual import AdkManual, AutoGenManual
from tests.ecosystem.frameworks.promises import ASKED, COMMENT, CONTRACT, RULE, TERMS, Promises, contexts, statuses
from tests.support.clients import ok
from tests.support.environments import BUILT, ROOT

CHECKS = """
name: checks
applies_to: {kind: delegation, to: checker}
fields:
  year: {type: fact, description: Whose rates to check}
"""
REPORTS = """
name: reports
applies_to: {kind: return}
required_artifacts: [rates.csv]
"""


def timeline(api):
    return [(h["kind"], h["from"], h["to"], h["status"]) for h in api.items("/handoffs", task="SUP-1")]


class Both(Promises):
    def test_an_agent_as_a_tool_is_a_delegation_with_a_contract_and_a_return(self, play, agent, admin):
        admin.approve(agent.propose(RULE, rule=True))
        ok(admin.put("/contracts/checks", CHECKS))
        ok(
            admin.put(
                "/policy", "rules: [{name: ask, when: {kind: delegation}, then: review}, {name: go, then: allow}]"
            )
        )
        run = play([delegate(), delegate() | {"fields": {"year": "2026", "artifacts": [TERMS]}}])

        card = run.card(admin)
        assert run.calls("checker") == []
        admin.approve(card, edit={"allowed_next_action": "Check the rail rates only"}, comments=[COMMENT])

        run.finish()
        assert "year" in run.calls("researcher")[0]["tools"]["checker"]["required"]
        (call,) = run.calls("checker")
        assert call["messages"] == ["Check the rail rates only"]
        assert call["system"].index(RULE) < call["system"].index("Be the checker.")
        assert "checker is done" in run.calls("researcher")[-1]["messages"][-1]
        assert "> Payment is due in 90 days.\nWe agreed on 30." in run.calls("researcher")[-1]["messages"][-1]
        assert timeline(agent) == [
            ("delegation", "researcher", "checker", "incomplete"),
            ("delegation", "researcher", "checker", "approved"),
            ("return", "checker", "researcher", "approved"),
        ]

    def test_a_report_that_is_not_approved_is_withheld(self, play, admin):
        ok(admin.put("/contracts/reports", REPORTS))

        run = play([delegate()])

        run.finish()
        answer = run.calls("researcher")[-1]["messages"][-1]
        assert "withheld" in answer
        assert "rates.csv" in answer
        assert "checker is done" not in answer

    def test_a_delegate_does_not_run_with_the_server_down(self, play):
        run = play([delegate()], down=True)

        assert (run.finish(), run.calls("checker")) == ("researcher is done", [])

    def test_a_delegates_tool_waits_in_place_on_the_callers_task_and_turn(self, play, reviewer):
        run = play([delegate()], checker=[refund()], mode="pause")

        reviewer.approve(run.card(reviewer))

        assert (run.finish(), len(run.refunds)) == ("researcher is done", 1)
        handoffs = reviewer.items("/handoffs", task="SUP-1")
        assert [handoff["kind"] for handoff in handoffs] == ["delegation", "action", "return"]
        assert len({handoff["document"]["run"]["turn_id"] for handoff in handoffs}) == 1

    def test_a_paused_transfer_goes_on_in_a_new_process(self, play, reviewer):
        paused = play([hand_off()], mode="pause")
        assert (paused.finish(), paused.calls("drafter")) == ("paused", [])
        reviewer.approve(reviewer.cards()[0], edit={"allowed_next_action": "Draft clause 1 only"})

        outage = play(mode="resume", down=True)
        assert ("error" in outage.ending(), outage.events("model")) == (True, [])
        run = play(mode="resume")

        assert run.finish() == "drafter is done"
        assert "Draft clause 1 only" in run.calls("drafter")[0]["system"]
        assert statuses(reviewer) == ["approved"]

    def test_a_paused_transfer_that_is_rejected_goes_back_to_its_sender(self, play, reviewer):
        play([hand_off()], mode="pause").finish()
        reviewer.reject(reviewer.cards()[0], "Wrong desk")

        run = play(mode="resume")

        assert (run.finish(), run.calls("drafter")) == ("researcher is done", [])
        assert "Wrong desk" in run.prompts("researcher")[-1]

    def test_a_receivers_paused_tool_is_resumed_by_the_receiver(self, play, reviewer, routing, **case):
        assert play([hand_off()], drafter=[refund()], mode="pause", **case).finish() == "paused"
        reviewer.approve(reviewer.cards()[0])

        run = play(mode="resume", **case)

        assert (run.finish(), len(run.refunds), run.calls("researcher")) == ("drafter is done", 1, [])
        assert statuses(reviewer) == statuses(reviewer, "action") == ["approved"]

    def test_the_example_runs(self, server, agent, reviewer):
        run_example(f"{self.adapter}_refund.py", self.framework, agent, reviewer)

        assert [handoff["status"] for handoff in agent.items("/handoffs", task="SUP-7")] == ["approved"] * 2

    def test_the_adapter_passes_strict_mypy(self):
        client, python = ROOT / "clients/python", self.framework.python
        files = sorted((client / "handrail_client/adapters" / self.adapter).glob("*.py"))
        options = ["--config-file", HERE / "adk_and_autogen.mypy.ini", "--python-executable", python]
        cache = ["--cache-dir", BUILT / f"{self.adapter}.mypy"]

        done = subprocess.run([sys.executable, "-m", "mypy", *options, *cache, *files], capture_output=True, cwd=client)

        assert done.returncode == 0, (done.stdout + done.stderr).decode()


class TestAdk(Both, AdkManual):
    adapter, framework = "adk", Framework("adk_story", "adk.txt")
    exceptions = {
        "bare_subagents_call": SetUpIsRefused(
            "No plugin sees the inside of an `AgentTool` with `include_plugins=False`, so it may hold no gated tool.",
            error="cannot gate refund inside checker",
        ),
        "pause_in_a_sequence": SetUpIsRefused(
            "ADK skips the later steps unless the app has a `ResumabilityConfig`. With one, the case passes.",
            error="ADK would skip the later steps of steps",
        ),
    }

    def test_a_resumable_app_runs_the_later_steps_of_a_sequence(self, play, reviewer):
        CASES["pause_in_a_sequence"].check(partial(play, sequence=True, resumable=True), reviewer)

    def test_a_field_that_one_receiver_needs_is_optional_and_says_so(self, play, admin, routing):
        ok(admin.put("/contracts/research-to-draft", CONTRACT))

        run = play([hand_off("nobody"), hand_off("filer")])

        assert run.finish() == "filer is done"
        schema = run.calls("researcher")[0]["tools"]["transfer_to_agent"]
        assert schema["required"] == ["agent_name", "allowed_next_action"]
        assert schema["properties"]["jurisdiction"]["description"].startswith("Required for drafter.")
        assert timeline(admin) == [("transfer", "researcher", "filer", "approved")]

    @pytest.mark.parametrize(("verdict", "last"), [("approve", "drafter"), ("reject", "researcher")])
    def test_a_transfer_made_by_a_tools_code_is_held_too(self, play, reviewer, verdict, last):
        run = play([{"call": "escalate", "arguments": {}}])

        card = run.card(reviewer)
        assert run.calls("drafter") == []
        reviewer.verdict(card, verdict, reason="As discussed")

        assert run.finish() == f"{last} is done"
        assert len(run.calls("drafter")) == (verdict == "approve")
        assert verdict == "approve" or "As discussed" in run.calls("researcher")[-1]["messages"][-1]

    def test_a_callback_cannot_turn_an_approved_transfer_to_another_agent(self, play, reviewer):
        run = play([hand_off()], reroute=True)

        reviewer.approve(run.card(reviewer))
        reviewer.reject(run.card(reviewer), "Not the filer")

        assert "error" in run.ending()
        assert ("Not the filer" in run.log, run.calls("filer")) == (True, [])

    def test_a_resumable_app_pauses_and_resumes_too(self, play, reviewer, routing):
        self.test_a_receivers_paused_tool_is_resumed_by_the_receiver(play, reviewer, routing, resumable=True)

    def test_confirming_in_adk_approves_nothing(self, play, reviewer):
        play([refund()], mode="pause").finish()

        run = play(mode="resume", confirm=True)
        run.until(lambda: run.events("confirming"))
        reviewer.reject(run.card(reviewer))

        assert (run.finish(), run.refunds) == ("researcher is done", [])

    def test_declining_in_adk_withdraws_the_card(self, play, reviewer):
        play([refund()], mode="pause").finish()

        run = play(mode="resume", confirm=False)

        assert (run.finish(), run.refunds) == ("researcher is done", [])
        assert statuses(reviewer, "action") == ["withdrawn"]

    @pytest.mark.parametrize("mode", ["single_turn", "task"])
    def test_a_sub_agent_that_reports_back_is_a_delegation(self, play, agent, mode):
        finish = [{"call": "finish_task", "arguments": {"result": "checker is done"}}] if mode == "task" else []

        run = play([delegate()], checker=finish, checker_mode=mode)
        down = play([delegate()], checker=finish, checker_mode=mode, down=True)

        assert run.finish() == "researcher is done"
        assert timeline(agent) == [
            ("delegation", "researcher", "checker", "approved"),
            ("return", "checker", "researcher", "approved"),
        ]
        assert agent.items("/handoffs")[1]["document"]["summary"] == "checker is done"
        assert [entry for entry in contexts(agent)[1] if entry[0] == "user"] == [ASKED]
        down.ending()
        assert down.calls("checker") == []


class TestAutoGen(Both, AutoGenManual):
    adapter, framework = "autogen", Framework("autogen_story", "autogen.txt")
    long_cases = ()

    def test_only_the_first_handoff_in_a_reply_is_put_to_people(self, play, agent, routing):
        run = play([{"together": [hand_off("filer"), hand_off("drafter")]}])

        assert run.finish() == "filer is done"
        assert timeline(agent) == [("transfer", "researcher", "filer", "approved")]

    def test_the_reasoning_that_autogen_hands_to_a_receiver_is_not_on_its_card(self, play, reviewer):
        run = play([hand_off()], drafter=[refund()], thought="Perhaps they are lying")

        approve_all(run, reviewer)

        assert "Perhaps they are lying" in run.prompts("drafter")[0]
        assert contexts(reviewer)[1][0] == ASKED
        assert "lying" not in str(contexts(reviewer))

    def test_cancelling_ends_the_wait(self, play, reviewer, tmp_path):
        run = play([refund()])
        run.card(reviewer)

        (tmp_path / "cancel").touch()

        assert "CancelledError" in run.ending()["error"]
        assert run.refunds == []

    def test_pausing_is_refused_in_a_team_that_could_not_resume(self, play):
        run = play([refund()], graph=True, mode="pause")

        assert ("ValueError" in run.ending()["error"], run.events("model")) == (True, [])
        assert "A GraphFlow counts a paused agent as finished" in run.log

    def test_connecting_twice_is_refused(self, play):
        run = play(connect_twice=True)

        assert "ValueError" in run.ending()["error"]
        assert "researcher is connected already" in run.log
