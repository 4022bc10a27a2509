"""The server checks each click itself, whatever the message offered."""

from dataclasses import replace

import pytest

from decisions.models import Verdict
from handoffs.actors import COMMAND_LINE
from handoffs.errors import Refused
from handrail.administration import people
from handrail.slack import deciding, setup
from handrail.slack.linking import SlackUser
from handrail.slack.models import Link
from handrail.slack.offers import Seen
from tests.app.slack.conftest import linked
from tests.support.clients import agent_of, ok
from tests.support.slack import TEAM


def seen(thing):
    review = thing.get("review", thing)
    return Seen(review["id"], review["digest"], approvals=0, warnings=[])


def user_of(who):
    return SlackUser(TEAM, linked(who), "someone")


def refusal(user, shown, verdict="approve", **typed):
    before = Verdict.objects.count()
    with pytest.raises(Refused) as caught:
        deciding.decide(user, verdict, shown, typed)
    assert Verdict.objects.count() == before
    return caught.value.code


def test_what_a_message_cannot_show_cannot_be_approved(slack, agent, admin):
    user, nested = user_of(admin), agent.act(arguments={"to": {"iban": "DE00"}})
    ok(admin.post("/tasks", {"ref": "SUP-3", "phases": ["Draft"]}))
    assert refusal(user, seen(nested)) == "not_shown"
    assert refusal(user, seen(ok(agent.post("/tasks/SUP-3/signoffs")))) == "site_only"
    deciding.decide(user, "reject", seen(nested), {"reason": "Wrong account"})
    assert agent.reread(nested)["status"] == "rejected"


def test_the_site_can_be_demanded_by_the_card_s_rule_or_by_today_s(slack, agent, admin):
    user, before = user_of(admin), agent.act(tool="first")
    ok(admin.put("/policy", {"rules": [{"then": "review", "decide_on": "site"}]}))
    during = agent.act(tool="second")
    assert refusal(user, seen(before)) == "site_only"
    ok(admin.put("/policy", {"rules": []}))
    assert refusal(user, seen(during)) == refusal(user, seen(during), "reject", reason="No") == "site_only"


def test_nothing_is_decided_while_deciding_is_off_or_slack_is_disconnected(slack, project, agent, reviewer):
    user, action = user_of(reviewer), agent.act()
    assert refusal(replace(user, team_id="T0OTHER"), seen(action)) == "other_workspace"
    setup.choose(project, use="show", channel="approvals", by=COMMAND_LINE)
    assert refusal(user, seen(action)) == "slack_is_off"
    setup.disconnect(by=COMMAND_LINE)
    assert refusal(user, seen(action)) == "other_workspace"


def test_roles_self_approval_and_pauses_apply(slack, project, admin, approver, reviewer, outsider):
    ok(admin.put("/policy", {"rules": [{"then": "review", "role": "approver", "allow_self_approval": False}]}))
    shown = seen(agent_of(project, works_for=approver.person).act())
    assert refusal(user_of(reviewer), shown) == refusal(user_of(outsider), shown) == "role_required"
    assert refusal(user_of(approver), shown) == "self_approval"
    ok(admin.post("/pauses", {"tool": "refund", "reason": "Checking"}))
    assert refusal(user_of(admin), shown) == "paused"


def test_a_warning_that_arose_after_the_message_was_drawn_must_be_seen(slack, agent, reviewer):
    waiting = agent.act(arguments={"order_id": "A-7", "amount": 20})
    reviewer.approve(agent.act(arguments={"order_id": "A-7", "amount": 20}, task_ref="SUP-2"))
    assert refusal(user_of(reviewer), seen(waiting)) == "stale"


def test_nobody_gives_the_last_approval_without_knowing(slack, agent, admin, reviewer):
    ok(admin.put("/policy", {"rules": [{"then": "review", "approvals": 2}]}))
    action = admin.approve(agent.act())
    assert refusal(user_of(reviewer), seen(action)) == "now_last_approval"


def test_deactivating_an_account_or_resetting_its_sign_in_ends_its_link(slack, agent, reviewer, approver):
    users, action = [user_of(reviewer), user_of(approver)], agent.act()
    people.set_active(reviewer.person, False, by=COMMAND_LINE)
    approver.person.set_password("a lost password")
    approver.person.save()
    people.reset(approver.person, "password", by=COMMAND_LINE)
    assert not Link.objects.exists()
    assert [refusal(user, seen(action)) for user in users] == ["not_linked"] * 2
