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


def test_a_handoff_names_its_standing_approval_and_its_totals(agent, admin):
    ok(admin.put("/policy", "rules: [{when: {count: {within: 1h, over: 2}}, then: review}]"))
    admin.approve(agent.act(arguments={"n": 1}), standing={"when": {"tool": "refund"}, "for": "1h"})

    covered, stopped = (Handoff.read(agent.act(arguments={"n": n})) for n in (2, 3))

    assert (covered.standing, covered.totals) == ("S-1", [])
    assert (stopped.standing, stopped.totals[0]["sum"]) == (None, 3)
