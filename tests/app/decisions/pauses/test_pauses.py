import pytest

from decisions.audit.verify import Break, verify
from decisions.lifecycle import deadlines
from decisions.pauses import setting
from handoffs.models import Event, Handoff, Project
from tests.support.clients import codes, later, ok, refused
from tests.support.races import at_once

ALLOW = "rules: [{then: allow}]"


@pytest.fixture
def allowing(admin):
    ok(admin.put("/policy", ALLOW))


def pause(person, **fields):
    return ok(person.post("/pauses", fields), 201)


def lift(person, standing):
    return ok(person.request("DELETE", f"/pauses/{standing['id']}"), 200)


def test_what_would_be_allowed_waits_without_a_card_until_the_last_pause_is_lifted(project, allowing, agent, reviewer):
    first, second = pause(reviewer, reason="Prices are wrong"), pause(reviewer, tool="refund")
    action = agent.act()

    assert (action["status"], action["review"], agent.cards()) == ("pending", None, [])
    assert action["pause"]["message"] == "reviewer paused the whole project: Prices are wrong"
    assert agent.act()["id"] == action["id"]
    refused(agent.post("/tasks/SUP-1/finish"), 409, "still_waiting")
    lift(reviewer, first)
    assert agent.reread(action)["pause"]["id"] == second["id"]
    assert [each["id"] for each in agent.items("/pauses")] == [second["id"]]
    verify(project.pk)

    lift(reviewer, second)
    assert (agent.reread(action)["status"], agent.reread(action)["pause"]) == ("approved", None)
    ok(agent.start(action), 201)
    refused(reviewer.request("DELETE", f"/pauses/{second['id']}"), 404, "not_found")
    verify(project.pk)


def test_a_pause_covers_what_matches_all_of_its_fields(allowing, agent, reviewer):
    pause(reviewer, agent=" ＢＩＬＬＩＮＧ", tool="pay_*")
    pause(reviewer, agent="worker[1]")
    pause(reviewer, task="ops-7")
    sent = {
        "both": agent.act("billing", "Pay_Out", task_ref="A"),
        "another tool": agent.act("billing", "look_up", task_ref="A"),
        "another agent": agent.act("sales", "pay_out", task_ref="B"),
        "no tool": agent.hand_off("billing", "sales", task_ref="C"),
        "from": agent.hand_off("worker[1]", "sales", task_ref="D"),
        "to": agent.delegate("sales", "worker[1]", "Check it", task_ref="E"),
        "task": agent.act(task_ref="OPS-7"),
        "longer ref": agent.act(task_ref="OPS-70"),
    }

    assert [name for name, each in sent.items() if each["status"] == "pending"] == ["both", "from", "to", "task"]


@pytest.mark.parametrize(("then", "status", "cards"), [("deny", "rejected", 0), ("review", "pending", 1)])
def test_the_policy_at_the_time_of_lifting_judges_what_was_held(allowing, agent, admin, then, status, cards):
    standing, action = pause(admin), agent.act()
    ok(admin.put("/policy", f"rules: [{{then: {then}}}]"))
    assert agent.act(task_ref="B")["status"] == status
    lift(admin, standing)

    assert (agent.reread(action)["status"], len(agent.cards(task="SUP-1"))) == (status, cards)


def test_a_person_can_reject_but_not_approve(agent, reviewer):
    earlier, standing, during = agent.act(), pause(reviewer), agent.act(task_ref="B")

    assert refused(reviewer.try_verdict(earlier, "approve"), 409, "paused")["pause"] == standing["id"]
    refused(reviewer.try_verdict(during, "approve", edit={"arguments": {"amount": 1}}), 409, "paused")
    assert "cannot be approved while it is paused" in reviewer.browser.read(f"/reviews/{during['review']['id']}")
    assert reviewer.reject(during)["status"] == "rejected"
    lift(reviewer, standing)
    assert reviewer.approve(earlier)["status"] == "approved"


def test_an_earlier_approval_cannot_start_and_a_running_attempt_is_still_recorded(project, allowing, agent, reviewer):
    unstarted, running, failing = (agent.act(tool=tool) for tool in "abc")
    ok(agent.start(running)), ok(agent.start(failing))
    standing = pause(reviewer, reason="Wait")

    assert "Wait" in refused(agent.start(unstarted, key="k"), 409, "paused")["detail"]
    refused(agent.start(agent.act(tool="d")), 409, "paused")
    assert ok(agent.result(running))["operation"]["state"] == "succeeded"
    assert not ok(agent.start(running), 200)["granted"]
    ok(agent.result(failing, "failed"))
    refused(agent.start(failing), 409, "paused")
    assert agent.act(tool="e", observed=True)["status"] == "recorded"
    lift(reviewer, standing)
    assert ok(agent.start(unstarted, key="k"), 201)["attempt"] == 1
    verify(project.pk)


def test_a_pause_makes_no_approval_last_longer(allowing, agent, reviewer):
    approved, standing, held = agent.act(), pause(reviewer), agent.act(tool="other")
    with later(days=2):
        deadlines.run_due()
        lift(reviewer, standing)
        assert [agent.reread(each)["status"] for each in (approved, held)] == ["expired", "approved"]


def test_releasing_a_loop_allows_nothing_that_is_paused(routing, agent, reviewer):
    for _ in range(6):
        last = agent.hand_off(*(("b", "a") if agent.items("/tasks") and agent.task()["owner"] == "b" else ("a", "b")))
        if last["held_by"]:
            break
    standing = pause(reviewer, task="SUP-1")
    reviewer.verdict(agent.cards()[0], "continue")

    assert (agent.reread(last)["status"], agent.cards()) == ("pending", [])
    lift(reviewer, standing)
    assert agent.reread(last)["status"] == "approved"


def test_a_sign_off_releases_nothing_that_is_paused(allowing, agent, admin):
    ok(admin.post("/tasks", {"ref": "SUP-1", "phases": ["Plan", "Build"]}))
    early, standing = agent.hand_off(phase="Build"), pause(admin, agent="drafter")
    admin.approve(agent.cards()[0])

    assert agent.reread(early)["status"] == "pending"
    lift(admin, standing)
    assert agent.reread(early)["status"] == "approved"


@pytest.mark.parametrize(("rival", "status", "owner"), [(False, "approved", "bot"), (True, "superseded", "other")])
def test_a_paused_agent_cannot_claim_a_task(project, allowing, agent, reviewer, rival, status, owner):
    offer, standing = agent.hand_off(to=None), pause(reviewer, agent="bot")
    refused(agent.post(f"/handoffs/{offer['id']}/readback", {"agent": "bot"}), 409, "paused")
    action = agent.act("bot")
    assert agent.task()["owner"] is None
    if rival:
        agent.act("other")
    lift(reviewer, standing)

    assert (agent.reread(action)["status"], agent.task()["owner"]) == (status, owner)
    verify(project.pk)


def test_what_a_lift_leaves_is_judged_by_the_job_in_order(project, allowing, agent, reviewer, monkeypatch):
    monkeypatch.setattr(deadlines, "BATCH", 2)
    monkeypatch.setattr(setting, "BATCHES_AT_ONCE", 1)
    standing, held = pause(reviewer), [agent.act(task_ref=f"T-{n}") for n in range(5)]
    lift(reviewer, standing)
    assert [agent.reread(each)["status"] for each in held] == ["approved"] * 2 + ["pending"] * 3
    ok(agent.post(f"/handoffs/{held[2]['id']}/withdraw"))
    pause(reviewer, task="T-3")
    deadlines.run_due()

    assert [agent.reread(each)["status"] for each in held[2:]] == ["withdrawn", "pending", "approved"]
    assert not deadlines.run_due()
    verify(project.pk)


def test_a_mistake_pauses_nothing_and_an_unknown_name_gets_a_warning(agent, reviewer):
    agent.act("billing")
    for body, field in (({"agents": "billing"}, "agents"), ({"agent": " "}, "agent"), ({"task": ""}, "task")):
        assert field in refused(reviewer.post("/pauses", body), 422, "invalid_request")["detail"]
    refused(reviewer.post("/pauses?agent=billing"), 422, "invalid_request")
    refused(reviewer.post("/pauses", {"tool": ["refund"]}), 400, "invalid_field")
    refused(reviewer.post("/pauses", {"reason": "x" * 501}), 422, "reason_too_long")
    assert agent.items("/pauses") == []

    warnings = pause(reviewer, agent="biling", tool="refund", task="SUP-9")["warnings"]
    assert codes(warnings) == ["unknown_agent", "unknown_task"]
    assert "Did you mean billing?" in warnings[0]["message"]


def test_repeating_a_request_sets_one_pause(reviewer, monkeypatch):
    first = ok(reviewer.post("/pauses", {"tool": "a"}, key="k"), 201)
    assert ok(reviewer.post("/pauses", {"tool": "A"}), 200)["id"] == first["id"]
    monkeypatch.setattr(setting, "MAX_STANDING", 1)
    refused(reviewer.post("/pauses", {"tool": "b"}), 409, "too_many_pauses")
    pause(reviewer)
    lift(reviewer, first)

    refused(reviewer.post("/pauses", {"tool": "a"}, key="k"), 409, "already_lifted")


def test_erasing_a_task_removes_its_pauses_and_their_reasons(project, allowing, agent, admin):
    pause(admin, task="SUP-1", reason="Before Quillfeather wrote")
    action = agent.act()
    pause(admin, task="sup-1", reason="Quillfeather complained")
    refused(agent.start(action), 409, "paused")
    ok(admin.post("/tasks/SUP-1/erase", {"confirm": "SUP-1"}))

    assert agent.items("/pauses") == []
    assert "Quillfeather" not in str(list(Event.objects.values_list("data")))
    verify(project.pk)
    admin.browser.read("/p/support/tasks/SUP-1")


@pytest.mark.parametrize(
    "tamper",
    [
        lambda pauses: Project.objects.update(pauses=[]),
        lambda pauses: Project.objects.update(pauses=[pauses[0] | {"tool": "other"}]),
        lambda pauses: Project.objects.update(pauses=[*pauses, pauses[0] | {"id": "new"}]),
        lambda pauses: Handoff.objects.update(paused_by=None),
    ],
)
def test_verify_notices_a_changed_pause(project, allowing, agent, reviewer, tamper):
    pause(reviewer), agent.act()
    tamper(Project.objects.get().pauses)

    with pytest.raises(Break, match=r"(?i)pause"):
        verify(project.pk)


def test_nothing_is_allowed_or_started_after_a_pause_that_races_it(transactional_db, allowing, agent, reviewer):
    approved = [agent.act(task_ref=f"T-{n}") for n in range(3)]
    starts = [lambda each=each: agent.start(each) for each in approved]
    at_once(*starts, lambda: pause(reviewer), *(lambda n=n: agent.act(task_ref=f"U-{n}") for n in range(3)))

    types = list(Event.objects.order_by("seq").values_list("type", flat=True))
    assert not {"operation.started", "handoff.approved"} & set(types[types.index("pause.set") :])

    [standing] = agent.items("/pauses")
    at_once(lambda: lift(reviewer, standing), *(lambda n=n: agent.act(task_ref=f"V-{n}") for n in range(3)))
    assert agent.items("/handoffs", status="pending") == []
