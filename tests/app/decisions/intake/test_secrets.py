"""A secret reaches no table, log or reply, by any door."""

import json

from django.db import connection

from tests.support.clients import codes, ok, refused

TOKEN = "ghp_" + "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8"


def everything_stored():
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            yield str(cursor.fetchall()).lower()


def test_a_secret_is_kept_nowhere(agent, admin, caplog):
    text, note = f"Use {TOKEN} for it", f"# Handoff\n## Completed\n- Logged in with {TOKEN}\n"
    everywhere = dict.fromkeys(["goal", "constraints", "decisions", "questions", "verified", "run_id"], text)
    first = agent.hand_off(action=text, key=TOKEN, artifacts={"path": "a", "content": text}, **everywhere, **{TOKEN: 1})
    replies = [
        first,
        admin.approve(first, reason=text, edit={"allowed_next_action": text}),
        ok(agent.post(f"/handoffs/{first['id']}/readback", {"goal": text, "answers": {text: text}, "sources": [text]})),
        agent.hand_off(observed=True, summary=text, task_ref=TOKEN),
        ok(agent.post("/handoffs", note)),
        ok(agent.post("/handoffs/check", note)),
        agent.propose(text, options=[text]),
        ok(agent.post("/tasks", {"goal": text, "plan": text})),
        ok(agent.put("/memory/a/b", {"value": {"nested": [text]}})),
        refused(agent.put(f"/memory/a/{TOKEN}", {"value": 1}), 422, "bad_key"),
        refused(admin.put("/contracts/x", {"description": text}), 422, "invalid_contract"),
        admin.browser.post("/p/support/decisions/propose", follow=True, text=text).text,
        agent.markdown(),
    ]

    assert "secret_removed" in codes(first["flags"])
    assert first["document"]["goal"] == "Use [secret removed] for it"
    assert TOKEN.lower() not in "".join([*everything_stored(), json.dumps(replies).lower(), caplog.text.lower()])


def test_a_credential_in_arguments_stops_the_action_and_cannot_be_edited_in(agent, reviewer):
    arguments = {"headers": {"Authorization": f"Bearer {agent.key}"}}
    answer = refused(agent.try_hand_off(kind="action", tool="fetch", arguments=arguments), 422, "incomplete")
    assert [(p["code"], p["field"]) for p in answer["problems"]] == [
        ("credential_in_arguments", "arguments.headers.Authorization")
    ]

    refused(reviewer.try_verdict(agent.act(), "approve", edit={"arguments": arguments}), 422, "credential_in_arguments")
    assert agent.key not in "".join(everything_stored())
