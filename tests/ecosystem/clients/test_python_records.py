from handrail_client import Handoff

from tests.support.clients import ok


def test_a_handoff_says_whether_its_task_was_erased(agent, admin):
    sent = ok(agent.post("/handoffs", {"kind": "note", "task_ref": "SUP-1", "summary": "Waiting for the terms"}))
    assert Handoff.read(sent).erased is False

    ok(admin.post("/tasks/SUP-1/erase", {"confirm": "SUP-1"}))

    assert Handoff.read(agent.reread(sent)).erased is True
