from handrail_client import Handoff, Handrail

from tests.support.clients import ok


def test_a_handoff_says_whether_its_task_was_erased(agent, admin):
    sent = ok(agent.post("/handoffs", {"kind": "note", "task_ref": "SUP-1", "summary": "Waiting for the terms"}))
    assert Handoff.read(sent).erased is False

    ok(admin.post("/tasks/SUP-1/erase", {"confirm": "SUP-1"}))

    assert Handoff.read(agent.reread(sent)).erased is True


def test_a_draft_policy_is_tested_against_what_people_rejected(server, agent, reviewer):
    rejected, handrail = reviewer.reject(agent.act()), Handrail(server.url, agent.key)

    assert [each["handoff"] for each in handrail.wrongly_allowed("rules: [{then: allow}]")] == [rejected["id"]]
    assert handrail.wrongly_allowed("rules: []") == []
