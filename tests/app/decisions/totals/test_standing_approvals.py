"""Standing approvals, through the API."""

import json

import pytest

from decisions.audit.verify import Break, verify
from decisions.models import StandingApproval, StandingUse, Verdict
from decisions.policy.totals import upkeep
from handoffs import clock
from handoffs.models import Event, Key, Member
from tests.support.clients import agent_of, later, ok, refused
from tests.support.races import at_once

SMALL = {"tool": "refund", "arguments": {"amount": {"at_most": 50}}}
TOTAL = {"of": "arguments.amount", "per": "arguments.order", "within": "24h"}


@pytest.fixture
def give(reviewer, refund):
    def give(by=reviewer, when=SMALL, **terms):
        approved = by.approve(refund(1, "FIRST", task="FIRST"), standing={"when": when, **(terms or {"for": "1h"})})
        return f"/standing-approvals/{approved['review']['standing']['id']}"

    return give


def rules(*each):
    return {"rules": list(each)}


def is_covered(handoff):
    return "standing" in (handoff["outcome"] or {})


def test_it_approves_the_like_in_its_makers_name_until_its_uses_are_gone(give, refund, agent, reviewer, project):
    waiting = refund(5)
    path = give(uses=2)

    large, first, second, third = refund(51), refund(50), refund(20), refund(20)

    assert [each["status"] for each in (agent.reread(waiting), large, first, second, third)] == [
        *("pending", "pending", "approved", "approved", "pending")
    ]
    [listed] = agent.items("/standing-approvals", state="used_up")
    assert (listed["ref"], listed["uses"], listed["used"], listed["actor"]["name"]) == ("S-1", 2, 2, "reviewer")
    assert first["outcome"]["standing"] == {"id": listed["id"], "ref": "S-1"}
    assert (first["outcome"]["actor"]["name"], first["review"]) == ("reviewer", None)
    assert [each["id"] for each in agent.items(f"{path}/uses")] == [first["id"], second["id"]]
    assert "reviewer’s standing approval S-1" in reviewer.browser.read(f"/p/support/tasks/{first['task_ref']}")
    ok(agent.start(first))
    verify(project.pk)


def test_it_ends_with_its_time_or_when_revoked_and_keeps_to_its_task(give, refund, agent, approver, project):
    path = give(task=True)
    assert [is_covered(refund(5, task=task)) for task in ("first", "OTHER")] == [True, False]
    with later(hours=24):
        assert not is_covered(refund(5, task="FIRST"))
        assert ok(agent.get(path))["state"] == "expired"

    assert ok(approver.request("DELETE", path))["revoked_by"]["name"] == "approver"

    assert not is_covered(refund(5, task="FIRST"))
    assert ok(approver.request("DELETE", path))["state"] == "revoked"
    verify(project.pk)


def test_a_bad_one_is_refused_with_its_field_and_nothing_is_approved(admin, refund, agent, project):
    ok(admin.put("/policy", rules({"when": {"arguments": {"amount": 900}}, "then": "review", "approvals": 2})))
    asked, needs_two, good = refund(5), refund(900), {"when": SMALL, "for": "1h"}
    events = project.events.count()

    for card, change, field in [
        (asked, {"when": {"tol": "refund"}}, "standing.when.tol"),
        (asked, {"task": "NOWHERE"}, "standing.task"),
        (needs_two, {}, "standing"),
    ]:
        answer = admin.try_verdict(
            card, "approve", standing=good | change, edit={"arguments": {"amount": 900 if card is needs_two else 1}}
        )
        assert refused(answer, 422, "invalid_standing")["field"] == field
    refused(admin.try_verdict(asked, "approve", standing={}), 422, "invalid_standing")
    refused(admin.try_verdict(asked, "reject", reason="No", standing=good), 422, "unused_field")
    refused(agent.try_verdict(asked, "approve", standing=good), 403, "people_only")

    assert (project.events.count(), agent.items("/standing-approvals")) == (events, [])


def test_it_gives_only_what_its_maker_could_approve_alone(give, admin, reviewer, project, refund):
    def when(order):
        return {"arguments": {"order": order}}

    give()
    policy = rules(
        {"when": when("denied"), "then": "deny"},
        {"when": when("two"), "then": "review", "approvals": 2},
        {"when": when("senior"), "then": "review", "role": "approver"},
        {"when": when("own"), "then": "review", "allow_self_approval": False},
    )
    ok(admin.put("/policy", policy))
    theirs = agent_of(project, works_for=reviewer.person)

    assert [refund(5, order)["status"] for order in ("denied", "two", "senior", "own")] == [
        *("rejected", "pending", "pending", "approved")
    ]
    assert not is_covered(theirs.act("billing", arguments={"order": "own", "amount": 5}, task_ref="A"))
    assert not is_covered(reviewer.act("billing", arguments={"order": "any", "amount": 5}, task_ref="B"))
    Member.objects.filter(person=reviewer.person).update(role="viewer")
    assert not is_covered(refund(5))
    Member.objects.filter(person=reviewer.person).update(role="approver")
    assert is_covered(refund(5, "senior"))
    Key.objects.filter(person=reviewer.person).update(revoked_at=clock.now())
    assert not is_covered(refund(5))


def test_it_does_not_cover_an_argument_in_doubt_even_one_that_only_the_policy_tests(give, admin, agent, refund):
    give(when={"tool": ["refund", "lookup"]})
    small = {"when": {"arguments": {"amount": {"under": 2}}}, "then": "allow"}
    ok(admin.put("/policy", rules({"when": {"tool": "refund", "arguments": {"to": "x"}}, "then": "review"}, small)))

    sent = refund(5, to="y"), refund("5", to="y"), refund(5, to="X"), refund(5), agent.act("a", "lookup", {})

    assert [is_covered(each) for each in sent] == [True, False, False, False, True]


def test_a_warning_reaches_a_person_unless_it_was_named_and_a_hold_always_does(give, admin, agent, refund):
    def send(task, sender="billing", **fields):
        return agent.act(sender, "refund", {"amount": 5}, task_ref=task, **fields)

    failed = [{"claim": "Eligible", "result": "failed"}]
    ok(admin.post("/tasks", {"ref": "P", "goal": "Settle", "phases": [{"name": "check"}, {"name": "pay"}]}))
    give()
    assert not is_covered(send("A", checks=failed))

    admin.approve(refund(99), standing={"when": SMALL | {"warning": "any"}, "for": "1h"})

    assert is_covered(send("B", checks=failed))
    assert not is_covered(send("B", "stranger"))
    assert send("P", phase="pay")["held_by"]


def test_it_does_not_let_an_agent_repeat_one_call_for_ever(give, agent):
    give(when={"tool": "build"})

    for _ in range(10):
        if not is_covered(call := agent.act("coder", "build", {"target": "all"})):
            break
        ok(agent.start(call))
        ok(agent.result(call, result="No such target"))

    assert [flag["code"] for flag in call["flags"]] == ["loop"]
    assert [card["kind"] for card in agent.cards()] == ["handoff"]


def test_a_pause_holds_what_it_covers_and_costs_no_use(give, admin, agent, refund, project):
    path = give(uses=1)
    pause = ok(admin.post("/pauses", {"tool": "refund"}))
    first, second = refund(5), refund(6)
    assert (first["status"], first["review"], ok(agent.get(path))["used"]) == ("pending", None, 0)

    ok(admin.request("DELETE", f"/pauses/{pause['id']}"))

    assert is_covered(agent.reread(first))
    assert agent.reread(second)["review"]["state"] == "open"
    verify(project.pk)


def test_a_total_stops_it_unless_it_names_that_total(give, admin, refund, project):
    first = {"when": {"tool": "refund", "arguments": {"amount": {"over": 10}}}, "then": "review"}
    ok(admin.put("/policy", rules(first, {"when": {"total": TOTAL | {"over": 100}}, "then": "review"})))
    give()
    assert [is_covered(refund(50)) for _ in range(3)] == [True, True, False]

    admin.approve(refund(60), standing={"when": SMALL | {"total": TOTAL | {"at_most": 260}}, "for": "1h"})

    assert [is_covered(refund(50)) for _ in range(2)] == [True, False]
    verify(project.pk)
    with later(hours=2):
        upkeep.run_due()
        project.refresh_from_db()
        assert (project.standing_until, len(project.measures)) == (None, 1)
        verify(project.pk)


def test_erasing_its_task_revokes_it_and_removes_its_conditions(give, admin, agent, refund, project):
    path = give(when={"tool": "refund", "arguments": {"customer": "Ada Quill"}})
    used = refund(5, customer="Ada Quill")
    ok(agent.start(used))

    for ref in ("FIRST", used["task_ref"]):
        ok(admin.post(f"/tasks/{ref}/erase", {"confirm": ref}))

    assert (ok(admin.get(path))["state"], ok(admin.get(path))["when"]) == ("revoked", None)
    kept = [*Event.objects.values_list("data"), *Verdict.objects.values_list("detail")]
    assert "quill" not in json.dumps(kept).lower()
    assert admin.reread(used)["outcome"]["standing"]["ref"] == "S-1"
    assert "were erased" in admin.browser.read(f"/p/support{path}")
    assert "standing approval S-1" in admin.browser.read("/p/support/tasks/FIRST")
    verify(project.pk)


def test_verify_notices_any_change_to_one(give, refund, project):
    give(uses=2)
    refund(5)
    rows, changes = StandingApproval.objects.all(), [{"when": {"tool": ["*"]}}, {"uses": 9}, {"used": 0}]

    for change in [*changes, {"expires_at": clock.now()}, {"ended_at": clock.now()}]:
        before = rows.values(*change).get()
        rows.update(**change)
        with pytest.raises(Break, match="Standing approval S-1"):
            verify(project.pk)
        rows.update(**before)
    StandingUse.objects.all().delete()
    with pytest.raises(Break, match="list of uses"):
        verify(project.pk)


@pytest.mark.django_db(transaction=True)
def test_racing_requests_never_exceed_its_uses(give, refund, project):
    give(uses=3)

    sent = at_once(*[lambda: refund(5)] * 8)

    assert sum(map(is_covered, sent)) == 3
    verify(project.pk)
