import json
import subprocess

import pytest

from handoffs.actors import COMMAND_LINE
from handoffs.projects.management import change_settings
from handrail.notifications.models import Destination
from tests.support.clients import SAMPLES, SHARED, Api, codes, ok
from tests.support.databases import copy_empty_database
from tests.support.servers import HANDRAIL, Server, clean_environment

pytestmark = pytest.mark.once


def handrail(env, folder, *arguments, exits=0):
    done = subprocess.run([*HANDRAIL, *arguments], env=env, cwd=folder, capture_output=True, text=True)
    assert done.returncode == exits, done.stdout + done.stderr
    return done.stdout + done.stderr * bool(exits)


def judgements(agent):
    """Send each sample on a task of its own, and return all that the project's configuration decides about it."""
    folders = [SAMPLES / "handoffs", SAMPLES / "notes", SHARED / "samples/handoffs"]
    refund = json.loads((SAMPLES / "handoffs/action.json").read_text())
    bodies = [path.read_text() for folder in folders for path in sorted(folder.glob("*.*"))]
    changes = [{"arguments": {"amount": 5}}, {"arguments": {"amount": 5000}}, {"tool": "delete_order"}]
    found = []
    for number, body in enumerate([*bodies, *(json.dumps(refund | change) for change in changes)]):
        own = body.replace("SUP-", f"SUP{number}-").replace("refund:invoice", f"refund{number}:invoice")
        answer = agent.post("/handoffs", own).json()
        handoff = answer["handoff"] if isinstance(answer.get("handoff"), dict) else answer
        card = handoff.get("review") or {}
        found.append(
            {name: handoff.get(name) for name in ("status", "code", "problems", "contracts")}
            | {"flags": codes(handoff.get("flags", [])), "reason": (handoff.get("outcome") or {}).get("reason")}
            | {name: card.get(name) for name in ("why", "needs", "role")}
        )
    return found


def test_a_project_applied_to_a_new_installation_judges_the_samples_alike(
    server, environment, tmp_path, project, agent, admin, sample_policy
):
    ok(admin.put("/contracts/research-to-draft", (SAMPLES / "contracts/research-to-draft.yaml").read_text()))
    change_settings(project, by=COMMAND_LINE, needs_evidence=False, loop_repeats=2)
    (tmp_path / "new").mkdir()
    copy_empty_database(tmp_path / "new")
    new = clean_environment(HANDRAIL_DATA=str(tmp_path / "new"))

    handrail(environment, tmp_path, "config", "export", "--output", "handrail.yaml")
    handrail(new, tmp_path, "project", "add", "fresh")
    assert "Made 4 changes." in handrail(new, tmp_path, "config", "apply")

    key = handrail(new, tmp_path, "key", "add", "--project", "fresh").strip()
    with Server(new) as second:
        there = judgements(Api(key, second.url))
        assert Api(key, second.url).get("/config", format="yaml").text == (tmp_path / "handrail.yaml").read_text()
    assert there == judgements(agent)
    assert {each["status"] for each in there} >= {"approved", "pending", "rejected", "recorded"}
    assert any(each["problems"] for each in there)
    assert {each["needs"] for each in there} >= {1, 2}


def test_a_pipeline_compares_and_applies_through_a_server(server, tmp_path, agent, admin):
    def config(who, *arguments, exits=0):
        variables = {"HANDRAIL_KEY": who.key, "HANDRAIL_CHANNEL_ON_CALL": "ntfys://ntfy.example.com/alerts"}
        env = clean_environment(no_proxy="127.0.0.1", HANDRAIL_DATA=str(tmp_path / "none"), **variables)
        return handrail(env, tmp_path, "config", *arguments, "--url", server.url, exits=exits)

    file = tmp_path / "handrail.yaml"
    text = config(agent, "export").replace("keep_days: null", "keep_days: 30")
    file.write_text(text.replace("rules: []", "rules: [{then: alow}]"))
    line = next(number for number, each in enumerate(text.splitlines(), start=1) if "rules: []" in each)
    assert config(agent, "diff", exits=2).startswith(f"handrail.yaml:{line}: `policy.rules[0].then` is “alow”.")

    file.write_text(text.replace("channels: []", "channels: [{name: On call}]"), encoding="utf-16")
    said = config(agent, "diff", exits=1)
    assert "Warning: This deletes content for good." in said
    assert "someone has changed" in config(admin, "apply", "--expect", "0" * 16, exits=2)
    config(admin, "apply", "--expect", said.split()[-1].rstrip("."))

    assert config(agent, "diff").startswith("The project matches the file.")
    assert Destination.objects.get().url == "ntfys://ntfy.example.com/alerts"
    schema = handrail(clean_environment(HANDRAIL_DATA=str(tmp_path / "none")), tmp_path, "config", "schema")
    assert json.loads(schema) == ok(agent.get("/config/schema"))
    assert not (tmp_path / "none").exists()
