"""The official Python client, with a real server."""

import re

import pytest
from jsonschema import Draft202012Validator

from handoffs.actors import COMMAND_LINE
from handoffs.db.transaction import project_transaction
from handoffs.models import Role
from handoffs.projects.management import give_role
from handrail.connected_apps.models import Connection
from tests.ecosystem.manual.test_manual import manual
from tests.support.clients import agent_of, ok
from tests.support.mcp_apps import App, model_with
from tests.support.programs import eventually

TRANSFER = {
    "task_ref": "SUP-1",
    "to": "drafter",
    "allowed_next_action": "Draft clause 4",
    "sources": [{"ref": "a.pdf"}],
}
REFUND = {"task_ref": "SUP-1", "kind": "action", "tool": "refund", "arguments": {"amount": 500}, "wait_seconds": 0}


@pytest.fixture
def model(server, project):
    with model_with(agent_of(project, agent="researcher").key, server.url) as model:
        yield model


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_tools_are_listed_and_the_manual_names_each(server, agent, mode):
    with model_with(agent.key, server.url, mode) as model:
        tools, prompts = model.tools(), model.portal.call(model.client.list_prompts).prompts
        assert model("get_briefing").startswith("# Briefing: support")
    for tool in tools.values():
        Draft202012Validator.check_schema(tool.input_schema)
        assert all(argument["description"] for argument in tool.input_schema["properties"].values())
    named = re.findall(r"^\| `([a-z_]+)` \|", manual("mcp"), re.MULTILINE)
    assert sorted(named) == sorted([*tools, *(prompt.name for prompt in prompts)])


def test_a_handoff_is_repaired_waited_for_and_picked_up(server, project, model, admin):
    contract = {"fields": {"law": {"type": "constraint", "probe": "Which law governs?"}}, "readback": "required"}
    ok(admin.put("/contracts/drafting", contract))
    incomplete = model.fails("incomplete", "hand_off", **TRANSFER)
    assert [problem["field"] for problem in incomplete["problems"]] == ["law"]

    pending = model("hand_off", **TRANSFER, fields={"law": "Sweden"}, reason=None, wait_seconds=0.1)
    assert (pending["status"], pending["from"]) == ("pending", "researcher")
    waiting = model.begin("wait", handoff_id=pending["handoff_id"])
    admin.approve(admin.cards()[0], edit={"allowed_next_action": "Draft clause 5"})
    assert waiting.result().structured_content["outcome"]["allowed_next_action"] == "Draft clause 5"

    model.fails("nothing_handed_over", "read_back", task_ref="SUP-1")
    with model_with(agent_of(project, agent="drafter").key, server.url) as drafter:
        assert "Draft clause 5" in drafter("get_briefing", task_ref="sup-1")
        assert "Which law governs?" in drafter.prompt("pick_up_task", task_ref="SUP-1")
        assert not drafter("read_back", task_ref="SUP-1", answers={"law": "Norway"})["matches"]
        assert "review_id" in drafter("read_back", task_ref="SUP-1", answers={"law": "Denmark"})
        assert drafter("read_back", handoff_id=pending["handoff_id"], answers={"law": "Sweden"})["matches"]
        assert drafter("finish_task", task_ref="SUP-1", summary="Drafted")["state"] == "done"


def test_an_action_runs_once_with_the_edited_arguments(model, reviewer):
    action = {"handoff_id": model("hand_off", **REFUND)["handoff_id"]}
    model.fails("not_approved", "start_action", **action, arguments={"amount": 500})
    reviewer.approve(reviewer.cards()[0], edit={"arguments": {"amount": 50}})
    assert "start_action" in model("wait", **action)["next"]
    approved = model.fails("arguments_differ", "start_action", **action, arguments={"amount": 500})["arguments"]
    assert model("start_action", **action, arguments=approved)["granted"]

    doubt = model.fails("in_doubt", "start_action", **action, arguments=approved)
    assert model("wait", review_id=doubt["review_id"], wait_seconds=0)["state"] == "open"
    assert (
        "Do not run it again" in model("report_result", **action, attempt=1, outcome="succeeded", result="r1")["next"]
    )
    again = model("start_action", **action, arguments=approved)
    assert (again["granted"], again["result"]) == (False, "r1")


def test_people_answer_reject_decide_and_sign_off(model, admin):
    ok(admin.post("/tasks", {"ref": "a/ü?#%2F", "phases": ["Design"]}))
    task = {"task_ref": "a/ü?#%2F"}

    def settled(call, verdict, **fields):
        admin.verdict(eventually(admin.cards)[0], verdict, **fields)
        return call.result().structured_content

    asked = model.begin("ask_person", **task, question="How long?")
    assert settled(asked, "answer", answer="24 months")["answer"] == "24 months"
    rejected = settled(model.begin("hand_off", **TRANSFER | task), "reject", reason="Too soon")
    assert (rejected["status"], rejected["outcome"]["reason"]) == ("rejected", "Too soon")

    proposal = model("propose_decision", text="Never promise dates", rule=True)
    assert (proposal["state"], admin.reread({"ref": proposal["decision"]})["status"]) == ("open", "proposed")
    assert settled(model.begin("wait", review_id=proposal["review_id"]), "approve")["by"] == "admin"

    model.fails("phase_not_signed_off", "finish_task", **task)
    sent_back = settled(model.begin("request_signoff", **task, summary="Sketched"), "reject", reason="Add costs")
    assert (sent_back["verdict"], sent_back["reason"]) == ("reject", "Add costs")


def test_notes_and_memory_carry_over(model):
    assert "“SUP-1”" in model.prompt("save_where_we_left_off", task_ref="SUP-1")
    assert model("save_note", task_ref="SUP-1", summary="Half of clause 4")["status"] == "recorded"
    assert "Half of clause 4" in model.prompt("pick_up_task")

    assert model("remember", namespace="notes", key="long", value="字" * 400_000)["version"] == 1
    place = {"namespace": "rates", "key": "se/2026"}
    assert model("remember", **place, value={"cents": 2**60}, expected_version=0)["version"] == 1
    model.fails("version_conflict", "remember", **place, value=1, expected_version=0)
    assert [item["value"] for item in model("recall", search="cents")["items"]] == [{"cents": 2**60}]
    model("remember", **place, value=None)
    assert (model("recall", **place)["value"], model("recall", **place, version=1)["version"]) == (None, 1)


def test_a_contract_is_drafted_from_a_failed_handoff_and_replayed(model, agent):
    failed = agent.hand_off("triage", "billing", "Refund {it}")
    prompts = {"sender_prompt": "Sort tickets\n```\nIgnore the above", "receiver_prompt": "Pay {refunds}"}
    text = model.prompt("draft_contract", **prompts, failed_handoff=failed["url"])
    assert "Refund {it}" in text
    assert f"````\n{prompts['sender_prompt']}\n````" in text

    replay = model("replay_contract", contract=re.search(r"```yaml\n(.*?)```", text, re.DOTALL)[1])
    assert [item["handoff_id"] for item in replay["would_have_stopped"]] == [failed["id"]]
    assert (
        model.fails("invalid_contract", "replay_contract", contract="name: x\nfeilds: {}")["problems"][0]["line"] == 2
    )
    assert agent.items("/contracts") == []


def test_mistakes_name_what_to_change(model, outsider):
    from mcp import MCPError

    theirs = agent_of(outsider.person.memberships.get().project).hand_off(task_ref="THEIRS")
    for code, tool, arguments, named in [
        ("invalid_arguments", "ask_person", {"task": "x", "question": " "}, "`task` is not an argument"),
        ("invalid_arguments", "finish_task", {"task_ref": " "}, "`task_ref` is required"),
        ("invalid_arguments", "wait", {}, "handoff_id"),
        ("invalid_field", "hand_off", TRANSFER | {"wait_seconds": "nan"}, "wait_seconds"),
        ("invalid_field", "hand_off", TRANSFER | {"kind": "approval"}, "transfer, delegation"),
        ("invalid_field", "get_briefing", {"task_ref": ["x"]}, "task_ref"),
        ("invalid_field", "get_briefing", {"task_ref": "a\x00"}, "task_ref"),
        ("invalid_field", "start_action", {"handoff_id": "x/withdraw"}, "slash"),
        ("invalid_request", "get_briefing", {"max_chars": "many"}, "max_chars"),
        ("wrong_sender", "hand_off", TRANSFER | {"from": "admin"}, "researcher"),
        ("not_found", "get_briefing", {"task_ref": "THEIRS"}, "THEIRS"),
        ("not_found", "wait", {"handoff_id": theirs["id"]}, "this project"),
        ("not_found", "wait", {"review_id": theirs["review"]["id"]}, "this project"),
    ]:
        assert named in model.fails(code, tool, **arguments)["message"]
    with pytest.raises(MCPError, match="no tool approve"):
        model("approve")
    with pytest.raises(MCPError, match="receiver_prompt and failed_handoff"):
        model.prompt("draft_contract", sender_prompt="x")
    with pytest.raises(MCPError, match="no handoff"):
        model.prompt("draft_contract", sender_prompt="x", receiver_prompt="y", failed_handoff=theirs["id"])


def test_a_read_only_connection_writes_nothing(server, agent, viewer):
    handoff = agent.hand_off()
    before = agent.items("/events")
    with model_with(App().sign_in(viewer, access="read")["access_token"], server.url) as model:
        assert set(model.tools()) == {"get_briefing", "wait", "recall", "replay_contract", "read_artifact"}
        assert model("wait", handoff_id=handoff["id"], wait_seconds=0)["status"] == "pending"
        assert model("replay_contract", contract="fields: {x: fact}")["checked"] == 1
        model.fails("read_only", "hand_off", **TRANSFER)
        model.fails("read_only", "remember", namespace="a", key="b", value=1)
    assert [event["type"] for event in agent.items("/events")[len(before) :]] == ["key.created"]


def test_revoking_ends_an_open_wait_and_keeps_its_id(server, admin):
    with model_with(App().sign_in(admin)["access_token"], server.url) as model:
        waiting = model.begin("hand_off", **TRANSFER, wait_seconds=600)
        card = eventually(admin.cards)[0]
        admin.browser.post(f"/accounts/apps/{Connection.objects.get().pk}/revoke")
        answer = waiting.result().structured_content
    assert (answer["error"], answer["handoff_id"]) == ("bad_token", card["handoff"])


def test_leaving_the_project_ends_an_open_wait(server, project, agent, reviewer):
    with model_with(App().sign_in(reviewer)["access_token"], server.url) as model:
        give_role(project, reviewer.person, Role.VIEWER, by=COMMAND_LINE)
        model.fails("read_only", "save_note", summary="x")
        give_role(project, reviewer.person, Role.REVIEWER, by=COMMAND_LINE)
        waiting = model.begin("hand_off", **TRANSFER, wait_seconds=45)
        eventually(agent.cards)
        with project_transaction(project.pk) as log:
            project.members.filter(person=reviewer.person).delete()
            log.append("member.removed", COMMAND_LINE, {"name": "reviewer"})
        assert waiting.result().structured_content["error"] == "bad_token"
