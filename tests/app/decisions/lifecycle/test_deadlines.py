import pytest

from decisions.lifecycle import deadlines
from handoffs.models import Handoff, Project, Status
from tests.support.clients import agent_of, later, ok


def test_a_deadline_that_raises_holds_up_no_other(project, agent, admin, outsider):
    other = Project.objects.get(slug="other")
    for each in (admin, outsider):
        ok(each.put("/policy", "rules: [{then: review, expires_after: 1h}]"))
    damaged = admin.approve(agent.act(task_ref="A"))
    unused, waiting, elsewhere = admin.approve(agent.act(task_ref="B")), agent.act(task_ref="C"), agent_of(other).act()
    # Only an approved handoff can have this kind of deadline, so the job's assertion fails.
    Handoff.objects.filter(pk=damaged["id"]).update(status=Status.REJECTED)

    with later(days=30), pytest.raises(AssertionError):
        deadlines.run_due()

    assert [Handoff.objects.get(pk=each["id"]).status for each in (unused, waiting, elsewhere)] == ["expired"] * 3
