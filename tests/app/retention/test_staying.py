"""What keeps a task from being pruned, and for how long."""

import threading

import pytest

from decisions.audit.verify import verify
from decisions.lifecycle import deadlines
from decisions.retention import pruning, selection
from handoffs.actors import COMMAND_LINE
from handoffs.models import Project
from handoffs.projects.management import change_settings, set_archived
from handrail.audit import retention
from tests.app.audit.story import WORD
from tests.app.audit.test_erasing import tables_holding
from tests.app.retention.ageing import prune
from tests.support.clients import later, ok, refused

QUARTERLY = {"of": "arguments.amount", "per": "arguments.order", "within": "90d", "over": 100}
CAPPED = {"rules": [{"when": {"tool": "refund", "total": QUARTERLY}, "then": "deny"}, {"then": "allow"}]}


def refund(agent, amount=80, ref="SUP-1"):
    return agent.act(arguments={"amount": amount, "order": WORD}, task_ref=ref)


def pay(agent, action):
    ok(agent.start(action))
    ok(agent.result(action))


def assert_stays(reason, days=0):
    with later(seconds=1):
        summary = prune(days)
    assert (summary.tasks, summary.staying) == (0, {reason: 1})
    assert tables_holding(WORD)


def assert_goes(project, **after):
    with later(seconds=1, **after):
        assert prune(0).tasks == 1
        verify(project.pk)
    assert not tables_holding(WORD)


def test_an_open_card_a_live_approval_and_a_running_operation(project, agent, admin):
    action = refund(agent)
    assert_stays("a card is open")
    admin.approve(action)
    assert_stays("a request waits, or an action may still run")
    ok(agent.start(action))
    assert_stays("a request waits, or an action may still run")
    with later(hours=1):
        deadlines.run_due()
        assert_stays("a card is open")
    ok(agent.result(action))
    assert_goes(project, hours=2)


def test_a_running_total_cannot_be_escaped(project, agent, admin):
    ok(admin.put("/policy", CAPPED))
    pay(agent, refund(agent))

    with later(days=89):
        assert_stays("a request still counts in a running total", days=30)
        assert refund(agent)["status"] == "rejected"
    assert_goes(project, days=91)


def test_a_total_that_begins_after_the_task_was_read_keeps_it_too(project, agent, admin, monkeypatch):
    pay(agent, admin.approve(refund(agent)))
    write = pruning._write
    monkeypatch.setattr(pruning, "_write", lambda *given: ok(admin.put("/policy", CAPPED)) and write(*given))

    assert_stays(selection.CHANGED)
    verify(project.pk)


def test_a_spot_check_waits_for_its_mark_and_the_rule_keeps_its_record(project, agent, admin):
    ok(admin.put("/policy", {"rules": [{"name": "small refunds", "then": "allow", "spot_check": "100%"}]}))
    action = refund(agent)
    pay(agent, action)
    assert_stays("a spot check is not marked yet")
    [check] = admin.items("/spot-checks")
    ok(admin.post(f"/spot-checks/{check['id']}/verdicts", {"verdict": "wrong", "reason": WORD}))
    record = admin.items("/policy/rules")

    assert_goes(project)

    assert admin.items("/policy/rules") == record
    assert record[0]["wrong"] == 1
    assert "small refunds" in agent.reread(action)["outcome"]["reason"]
    assert "small refunds" in admin.browser.read(check["url"])


def test_a_standing_approval_while_it_is_active(project, agent, admin):
    when = {"tool": "refund", "arguments": {"order": WORD}}
    pay(agent, admin.approve(refund(agent), standing={"when": when, "for": "8h"}))

    assert_stays("a standing approval is active")
    assert_goes(project, hours=9)
    assert "S-1" in admin.browser.read("/p/support/standing-approvals?state=expired")


def test_a_pause_on_the_task(project, agent, admin):
    agent.hand_off(kind="note", summary=WORD)
    pause = ok(admin.post("/pauses", {"task": "sup-1", "reason": WORD}))

    assert_stays(selection.PAUSED)
    ok(admin.request("DELETE", f"/pauses/{pause['id']}"))
    assert_goes(project)


def test_an_admins_hold_through_the_api(project, agent, approver, admin):
    with later(days=-40):
        agent.hand_off(kind="note", summary=WORD)
    refused(approver.post("/tasks/SUP-1/hold"), 403, "role_required")

    hold = ok(admin.post("/tasks/SUP-1/hold", {"reason": f"The {WORD} case"}))["hold"]

    assert (hold["by"], hold["reason"]) == ("admin", f"The {WORD} case")
    assert ok(admin.post("/tasks/SUP-1/hold", {"reason": "Another"}))["hold"] == hold
    assert_stays("on hold", days=30)
    refused(admin.post("/tasks/SUP-1/erase", {"confirm": "SUP-1"}), 409, "task_on_hold")
    refused(approver.request("DELETE", "/tasks/SUP-1/hold"), 403, "role_required")
    verify(project.pk)
    assert ok(admin.request("DELETE", "/tasks/SUP-1/hold"))["hold"] is None
    assert prune(30).tasks == 1  # Neither the hold nor its end counts as activity.
    assert not tables_holding(WORD)
    verify(project.pk)


def test_an_admins_hold_on_the_page(project, agent, approver, admin):
    agent.hand_off()
    assert "/hold/" not in approver.browser.read("/p/support/tasks/SUP-1")
    assert "/p/support/hold/SUP-1" in admin.browser.read("/p/support/tasks/SUP-1")

    page = admin.browser.post("/p/support/hold/SUP-1", follow=True, reason="<b>Case 7</b>").text

    assert "&lt;b&gt;Case 7" in page
    assert "Lift the hold" in page
    assert "/erase/" not in page
    seen = approver.browser.read("/p/support/tasks/SUP-1")
    assert "On hold." in seen
    assert "Lift the hold" not in seen
    assert "On hold." not in admin.browser.post("/p/support/lift-hold/SUP-1", follow=True).text


@pytest.fixture
def job(monkeypatch):
    monkeypatch.setattr(retention, "_next_runs", {})
    return lambda: retention.run_due(threading.Event())


def test_the_job_follows_each_projects_period(project, agent, admin, job):
    def pruned():
        job()
        return [task["ref"] for task in agent.items("/tasks") if task["pruned_at"]]

    for days in (31, 29, 9):
        with later(days=-days):
            agent.hand_off(kind="note", summary="Hello", task_ref=f"D-{days}")
    assert pruned() == []

    assert admin.browser.post("/p/support/settings", keep_days="0").status_code == 422
    assert admin.browser.post("/p/support/settings", keep_days="30").status_code == 302
    assert pruned() == ["D-31"]
    change_settings(project, by=COMMAND_LINE, keep_days=10)
    set_archived(project, True, by=COMMAND_LINE)
    assert pruned() == ["D-31"]
    set_archived(project, False, by=COMMAND_LINE)
    assert pruned() == ["D-31", "D-29"]
    assert admin.browser.post("/p/support/settings", keep_days="").status_code == 302
    assert Project.objects.get().keep_days is None


def test_changing_the_period_stops_a_run(project, agent, job, monkeypatch):
    with later(days=-40):
        for ref in ("A", "B"):
            agent.hand_off(kind="note", summary="Hello", task_ref=ref)
    change_settings(project, by=COMMAND_LINE, keep_days=3)
    write = pruning._write

    def write_and_think_again(*given):
        events = write(*given)
        change_settings(project, by=COMMAND_LINE, keep_days=300)
        return events

    monkeypatch.setattr(pruning, "_write", write_and_think_again)
    job()

    assert sum(bool(task["pruned_at"]) for task in agent.items("/tasks")) == 1
