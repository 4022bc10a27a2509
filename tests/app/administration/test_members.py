from functools import partial

import pytest

from handoffs.models import Member
from tests.app.administration.steps import done, invite, logged, manage, remove, says, set_role
from tests.support.clients import agent_of, ok, person_in, refused
from tests.support.mcp_apps import App, knock
from tests.support.races import at_once


def test_a_changed_role_holds_at_once(agent, admin, reviewer):
    says(set_role(admin, reviewer, "owner"), 422, "Choose a role")
    done(set_role(admin, reviewer, "viewer"))
    refused(reviewer.try_verdict(agent.hand_off(), "approve"), 403, "role_required")
    assert logged("member.changed") == [("admin", {"name": "reviewer", "role": "viewer", "was": "reviewer"})]


def test_an_admin_cannot_reach_someone_of_another_project(admin, outsider):
    assert [set_role(admin, outsider, "viewer").status_code, remove(admin, outsider).status_code] == [404, 404]


def test_the_last_admin_stays(admin, approver):
    says(remove(admin, admin), 409, "last admin")
    says(set_role(admin, admin, "viewer"), 409, "last admin")
    done(set_role(admin, approver, "admin"))
    assert done(remove(admin, admin)).headers["Location"] == "/"
    assert logged("member.removed") == [("admin", {"name": "admin", "was": "admin"})]


def test_two_admins_who_leave_at_once_leave_one(transactional_db, project, admin):
    second = person_in(project, "admin", "second-admin")
    answers = at_once(partial(remove, admin, admin), partial(remove, second, second))
    assert sorted(answer.status_code for answer in answers) == [302, 409]
    assert Member.objects.count() == 1


@pytest.fixture(params=["removed", "deactivated"])
def leaving(request, admin, operator):
    """A way to lose access, and the way back from it."""
    if request.param == "removed":
        return partial(remove, admin), lambda who: who.browser.post(invite(admin))
    return partial(manage, operator, act="deactivate"), partial(manage, operator, act="reactivate")


def test_keys_and_connections_end_and_do_not_revive(project, agent, reviewer, leaving):
    (leave, come_back), app = leaving, App()
    theirs = agent_of(project, works_for=reviewer.person)
    tokens, code = app.sign_in(reviewer), app.code(reviewer)
    assert knock(tokens["access_token"]).status_code == 200
    for step in (leave, come_back):
        done(step(reviewer))
        refused(reviewer.get("/tasks"), 401, "bad_key")
        refused(theirs.get("/tasks"), 401, "bad_key")
        refused(knock(tokens["access_token"]), 401, "bad_token")
    assert [app.refresh(tokens).status_code, app.exchange(code).status_code] == [400, 400]
    ok(agent.get("/tasks"))


def test_an_approval_stops_counting_and_an_assignment_ends(agent, admin, reviewer, approver, leaving):
    ok(admin.put("/policy", {"rules": [{"name": "two", "then": "review", "approvals": 2}]}))
    handoff = reviewer.approve(agent.hand_off())
    ok(admin.post(f"/reviews/{handoff['review']['id']}/assign", {"person": "reviewer"}))
    done(leaving[0](reviewer))
    now = approver.approve(handoff)
    assert (now["status"], now["review"]["assignee"]) == ("pending", None)
    assert [verdict["counts"] for verdict in now["review"]["verdicts"]] == [False, True]

    done(leaving[1](reviewer))
    assert admin.approve(handoff)["status"] == "approved"
