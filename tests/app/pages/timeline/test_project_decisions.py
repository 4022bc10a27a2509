"""A timeline that shows a project-wide decision shows what became of it."""

from tests.app.pages.timeline.reading import marked, outline
from tests.support.clients import ok


def test_a_replacement_and_a_withdrawal_show_on_open_and_finished_tasks(agent, approver, observe, read):
    observe("ab"), observe("ab", task_ref="SUP-2")
    approver.approve(agent.propose("24 months"))
    ok(agent.post("/tasks/SUP-2/finish"))
    approver.approve(agent.propose("12 months", replaces="D-1"))
    agent.propose("6 months", replaces="D-2")
    ok(approver.post("/decisions/D-2/withdraw", {"reason": "The client left"}))

    decided, replaced = "approver decided D-1", "D-1 is no longer in force"
    assert outline(read()) == [1, decided, "approver decided D-2", replaced, "approver withdrew D-2"]
    assert "The client left" in read()
    finished = outline(read("/p/support/tasks/SUP-2"))
    assert (finished[1], finished[3:]) == (decided, ["approver decided D-2", replaced, "approver withdrew D-2"])

    seq = agent.items("/events", type="decision.withdrawn")[0]["seq"]
    assert marked(read(f"?event={seq}")) == [f"event-{seq}"]
