import pytest
from django.db import connection

from decisions.audit.verify import Break, Head, verify
from decisions.intake.importing import import_handoffs
from decisions.intake.observation import observe_traced
from decisions.lifecycle import deadlines
from decisions.models import Review, Verdict
from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handoffs.document import Document
from handoffs.models import Event, Handoff, Task
from handrail.connect.models import Refusal
from handrail.traces.models import Span
from tests.app.audit.story import WORD
from tests.support.clients import http, later, ok, refused


def erase(admin, ref="SUP-1"):
    return ok(admin.post(f"/tasks/{ref}/erase", {"confirm": ref, "reason": "The customer asked"}))


def tables_holding(word):
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            found |= {table for row in cursor.fetchall() if word in repr(row).lower()}
    return found


def send_trace(agent):
    attributes = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": "drafter",
        "gen_ai.conversation.id": f"{WORD} chat",
        "handrail.task_ref": "sup-1",
    }
    span = {"traceId": "a" * 32, "spanId": "b" * 16, "name": "invoke_agent", "startTimeUnixNano": "1"}
    span["attributes"] = [{"key": key, "value": {"stringValue": text}} for key, text in attributes.items()]
    with http(headers={"Authorization": f"Bearer {agent.key}"}) as client:
        ok(client.post("/v1/traces", json={"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}))


def test_its_text_is_in_no_table_and_everything_still_reads(story, project, agent, admin):
    send_trace(agent)
    refusal = {"key_prefix": "hr_", "door": "api", "code": "bad", "count": 1, "last_at": clock.now()}
    Refusal.objects.create(project=project, detail=f"{WORD} is not a kind", **refusal)
    held = {model._meta.db_table for model in (Task, Handoff, Event, Review, Verdict, Span, Refusal)}
    assert tables_holding(WORD) >= held | {"handoffs_readback", "handoffs_finding", "decisions_decision"}
    before = verify(project.pk)

    assert erase(admin)["erased_at"]

    assert tables_holding(WORD) == set()
    assert verify(project.pk, [before]).seq > before.seq
    assert agent.reread(story.other) == story.other
    last = agent.items("/events")[-1]
    assert (last["type"], last["actor"]["name"], last["data"]["reason"]) == (
        "task.erased",
        "admin",
        "The customer asked",
    )

    handoffs, reviews = agent.items("/handoffs", task="SUP-1"), agent.items("/reviews", task="SUP-1")
    assert {review["kind"] for review in reviews} == {"handoff", "question", "proposal", "signoff", "operation", "loop"}
    assert all(handoff["erased"] for handoff in handoffs)
    assert agent.items("/tasks/SUP-1/timeline")[-1]["type"] == "task.erased"
    assert "erased" in agent.markdown()
    assert agent.briefing()["erased"] is True
    assert agent.reread(story.decision)["text"] == "[erased]"
    pages = ["tasks/SUP-1", "briefing/SUP-1", "tasks", "settings/audit", f"signoffs/{story.signoff['id']}"]
    pages = [f"/p/support/{path}" for path in (*pages, f"decisions/{story.decision['ref']}")]
    for path in (*pages, *(thing["url"] for thing in (*handoffs, *reviews))):
        assert "erased" in admin.browser.read(path), path
    for path in ("/", "/p/support/phases", "/p/support/decisions", "/p/support/connect"):
        assert WORD not in admin.browser.read(path)


def test_nothing_of_it_can_go_ahead_and_no_key_is_granted_twice(story, project, agent, admin):
    erase(admin)

    assert agent.cards() == []
    refused(admin.try_verdict(story.waiting, "approve"), 409, "stale")
    refused(agent.start(story.unused), 409, "not_approved")
    refused(agent.start(story.unused, {}), 409, "not_approved")
    refused(agent.start(story.started), 409, "in_doubt")
    assert ok(agent.start(story.done))["granted"] is False
    refused(agent.try_hand_off(action=WORD), 409, "task_closed")
    refused(agent.try_hand_off(action=WORD, observed=True), 409, "task_closed")
    refused(admin.patch("/tasks/SUP-1", {"state": "open"}), 409, "task_erased")
    refused(admin.patch("/tasks/SUP-1", {"goal": WORD}), 409, "task_erased")
    assert admin.browser.post("/p/support/comment/SUP-1", text=WORD).status_code == 409
    seen = Document(task_ref="SUP-1", summary=WORD, observed=True)
    assert list(import_handoffs(project, [seen], by=COMMAND_LINE)) == [(1, 0)]
    assert observe_traced(project, seen, by=COMMAND_LINE, origin="trace:1") is None

    def again(action):
        return agent.post("/handoffs", action["document"] | {"task_ref": "SUP-3"})

    for action in (story.done, story.doubted, story.started):
        assert refused(again(action), 409, "operation_key_reused")["handoff"] == action["id"]

    # A result is a fact about the world, so it is still taken, without its words.
    assert ok(agent.result(story.started, result=WORD))["operation"]["state"] == "succeeded"
    assert ok(agent.result(story.doubted, "failed", result=WORD))["status"] == "withdrawn"
    refused(agent.start(story.doubted, {}), 409, "not_approved")
    with later(days=2):
        deadlines.run_due()
    assert agent.cards() == []
    assert tables_holding(WORD) == set()
    assert verify(project.pk) == Head.of(type(project).objects.get())
    assert again(story.doubted).status_code == again(story.unused).status_code == 201


def test_it_takes_an_admin_who_types_the_ref(project, agent, approver, admin):
    agent.hand_off(action=WORD)
    assert "/erase/" not in approver.browser.read("/p/support/tasks/SUP-1")
    assert "/p/support/erase/SUP-1" in admin.browser.read("/p/support/tasks/SUP-1")
    refused(approver.post("/tasks/SUP-1/erase", {"confirm": "SUP-1"}), 403, "role_required")
    refused(admin.post("/tasks/SUP-1/erase"), 422, "confirmation_required")
    page = admin.browser.post("/p/support/erase/SUP-1", confirm="SUP-2", reason="Asked by mail")
    assert (page.status_code, "Nothing was erased" in page.text, "Asked by mail" in page.text) == (422, True, True)
    assert tables_holding(WORD)

    assert admin.browser.post("/p/support/erase/SUP-1", confirm=" sup-1 ").status_code == 302

    assert not tables_holding(WORD)
    erase(admin)
    assert Event.objects.filter(type="task.erased").count() == 1


def test_verify_notices_an_erasure_that_was_never_logged(project, agent):
    agent.hand_off()
    Task.objects.update(erased_at=clock.now())
    Event.objects.filter(type="review.opened").update(data={"title": "[erased]"})

    with pytest.raises(Break, match="SUP-1 is marked as erased, but no event records an erasure"):
        verify(project.pk)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda: Verdict.objects.update(verdict="reject"), "Verdict .* was changed"),
        (lambda: Handoff.objects.update(operation_key=""), "operation key"),
        (lambda: Event.objects.filter(type="verdict.given").update(data={}), "SUP-1 was changed after event"),
        (lambda: Task.objects.update(erased_at=None), r"Event \d+ .* was changed"),
    ],
)
def test_what_is_left_is_still_guarded(project, agent, admin, change, named):
    admin.approve(agent.act(operation_key="refund:1"))
    erase(admin)
    change()

    with pytest.raises(Break, match=named):
        verify(project.pk)


def test_erasing_does_not_make_earlier_tampering_pass(project, agent, admin):
    admin.approve(agent.hand_off())
    Verdict.objects.update(reason="Never said")
    erase(admin)

    with pytest.raises(Break, match="had been changed before event"):
        verify(project.pk)
