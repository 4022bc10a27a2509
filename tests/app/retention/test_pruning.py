"""What pruning removes, what it leaves, and how a task goes on afterwards."""

import re
import subprocess
import sys
import threading
from itertools import islice

import pytest

from decisions.audit.verify import Break, verify
from decisions.models import Verdict
from decisions.retention import planning, pruning, selection
from handoffs.models import ActionKey, Event, File, Finding, Handoff, Project, Task
from handrail.audit import exports
from handrail.models import IdempotencyKey
from handrail.search import combined, indexer
from tests.app.audit.story import WORD
from tests.app.audit.test_erasing import erase, tables_holding
from tests.app.audit.test_log_page import MANUAL
from tests.app.retention.ageing import prune
from tests.app.search.results import indexed_words
from tests.support.clients import http, later, ok, refused, texts
from tests.support.crawling import crawl
from tests.support.files import attached, upload


def checked_by_the_manual(export):
    program = re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.S)[1]
    done = subprocess.run([sys.executable, "-c", program], input=export, capture_output=True, text=True)
    return done.stdout + done.stderr


def assert_the_export_passes(admin):
    export = admin.browser.read("/p/support/settings/audit.jsonl")
    assert checked_by_the_manual(export) == "{0.last_seq}:{0.last_hash}\n".format(Project.objects.get())
    return export


@pytest.mark.parametrize("few", [0, combined.FEW_PROJECTS], ids=["with copies in the index", "without"])
def test_its_words_are_in_no_table_and_the_record_still_verifies(story, project, agent, admin, few, monkeypatch):
    monkeypatch.setattr(combined, "FEW_PROJECTS", few)
    indexer.run_due(threading.Event())
    before, activity = verify(project.pk), agent.task()["updated_at"]
    assert len(tables_holding(WORD)) >= 10

    summary = prune()

    indexer.run_due(threading.Event())
    assert (summary.tasks, summary.staying) == (2, {})
    assert {table for table in tables_holding(WORD) if "search" not in table} == set()
    assert [word for word in (WORD, "researcher") if word in indexed_words()] == []
    assert not ActionKey.objects.exists()
    assert not Finding.objects.exists()
    assert verify(project.pk, [before]).seq > before.seq
    export = assert_the_export_passes(admin)
    assert "altered" in checked_by_the_manual(export.replace('"verdict":"reject"', '"verdict":"approve"'))
    task, done = agent.task(), agent.reread(story.done)
    assert (task["updated_at"], task["erased_at"], bool(task["pruned_at"])) == (activity, None, True)
    assert all(handoff["erased"] for handoff in agent.items("/handoffs"))
    assert (done["outcome"]["approvers"], done["operation"]["state"]) == (["admin"], "succeeded")
    assert (done["document"]["tool"], done["review"]["why"]) == ("done", story.done["review"]["why"])
    assert prune().tasks == 0


@pytest.mark.once
def test_every_page_opens_after_pruning_and_after_the_task_has_gone_on(story, project, agent, admin):
    prune()
    assert "This task’s content was pruned" in admin.browser.read("/p/support/tasks/SUP-1")
    assert f'/signoffs/{story.signoff["id"]}">Signed off' in admin.browser.read("/p/support/tasks/SUP-1")
    assert "A person was asked because" in admin.browser.read(story.done["url"])
    owner = agent.task()["owner"]
    admin.reject(agent.hand_off(owner, "editor", "Edit the reply", goal="Answer again", constraints=["Be brief"]))
    agent.hand_off(owner, "editor", "Edit the new reply", artifacts=[{"path": "reply.md", "content": "Dear"}])
    agent.act(owner, "done")
    ok(agent.post("/tasks/SUP-1/signoffs", {"summary": "Ready"}))

    things = agent.items("/handoffs") + [card for card in agent.items("/reviews") if card["kind"] != "handoff"]
    pages = list(
        crawl(admin.browser, "/p/support/tasks/SUP-1", *(each["url"] for each in things), most=1, most_with_a_query=1)
    )

    assert len(pages) > 60
    assert [page.path for page in pages if page.status >= 500 or WORD in page.source] == []
    assert "earlier content was pruned" in admin.browser.read("/p/support/tasks/SUP-1")


def test_an_agent_that_comes_back_finds_the_decisions_and_no_old_words(project, agent, admin):
    with later(days=-40):
        first = admin.approve(agent.hand_off(goal=f"Help {WORD}", constraints=[f"Call {WORD} first"]), reason=WORD)
        rule = admin.approve(agent.propose("Never refund twice", task_ref="SUP-1", rule=True), reason="Policy")
        ok(agent.post("/tasks/SUP-1/finish"))
    prune()

    assert not tables_holding(WORD)
    assert [agent.reread(rule)[name] for name in ("text", "status", "reason")] == [rule["text"], "approved", "Policy"]
    assert texts(agent.briefing()["rules"]) == ["Never refund twice"]
    assert "earlier content was pruned" in agent.markdown()
    assert "[erased]" not in agent.markdown()
    refused(agent.post(f"/handoffs/{first['id']}/readback", {"goal": "g", "first_action": "a"}), 409, "task_erased")

    with later(seconds=1):
        again = admin.approve(agent.hand_off("drafter", "editor", "Answer", goal="A second axolotl question"))
    assert (again["number"], again["erased"], again["flags"]) == (2, False, [])
    assert [agent.task()[name] for name in ("goal", "state", "owner")] == [
        "A second axolotl question",
        "open",
        "editor",
    ]
    verify(project.pk)
    assert prune().tasks == 0

    ok(admin.post(f"/decisions/{rule['ref']}/withdraw", {"reason": "Done"}))
    with later(days=31):
        assert prune().tasks == 1
    assert not tables_holding("axolotl")
    assert not tables_holding("never refund")
    verify(project.pk)
    assert_the_export_passes(admin)


def test_a_phase_must_still_be_signed_off(project, agent, admin):
    ok(admin.put("/phases", {"phases": [{"name": "Draft", "acceptance": ["It is spelt well"]}]}))
    own = [{"name": "Draft", "acceptance": ["It is spelt well", WORD]}, {"name": WORD, "approvers": ["admin"]}]
    with later(days=-40):
        ok(admin.post("/tasks", {"ref": "SUP-1", "phases": own}))
    prune()

    phases = [(phase["name"], phase["acceptance"], phase["approvers"]) for phase in agent.task()["phases"]]
    assert phases == [("Draft", ["It is spelt well"], []), ("Phase 2", [], ["admin"])]
    refused(agent.post("/tasks/SUP-1/finish"), 409, "phase_not_signed_off")
    verify(project.pk)
    Task.objects.update(phases=[])
    with pytest.raises(Break, match="its list of phases"):
        verify(project.pk)


def test_a_pruned_refund_cannot_be_paid_again(project, agent, admin):
    def refund(**fields):
        return agent.try_hand_off("payer", None, None, kind="action", tool="refund", arguments={"to": WORD}, **fields)

    with later(days=-40):
        agent.hand_off(kind="note", summary=WORD, key="note")
        keyed, retried = ok(refund(operation_key=f"refund:{WORD}", task_ref="A")), ok(refund(key="r", task_ref="B"))
        for action in (keyed, retried):
            admin.approve(action)
            ok(agent.start(action))
            ok(agent.result(action))
    prune()

    assert [key.object_id for key in IdempotencyKey.objects.all()] == [retried["id"]]
    assert ok(refund(key="r", task_ref="B"))["id"] == retried["id"]
    assert ok(agent.start(retried))["granted"] is False
    refused(refund(operation_key=f"refund:{WORD}", task_ref="A"), 409, "operation_key_reused")
    erase(admin, "A")
    refused(refund(operation_key=f"refund:{WORD}", task_ref="C"), 409, "operation_key_reused")
    verify(project.pk)
    assert_the_export_passes(admin)


def test_the_key_of_a_batch_goes_once_all_of_its_handoffs_are_pruned(agent):
    def send(key, *refs):
        notes = [{"task_ref": ref, "kind": "note", "summary": f"Batch {key}"} for ref in refs]
        return ok(agent.post("/handoffs/batch", {"items": notes}, key=key))["items"]

    with later(days=-40):
        send("old", "A", "B")
        partly_kept = send("mixed", "A", "C")
    agent.hand_off(kind="note", summary="Still at work", task_ref="C")

    prune()

    assert partly_kept[1]["handoff"]["id"] in IdempotencyKey.objects.get().object_id
    assert [each["handoff"]["erased"] for each in send("mixed", "A", "C")] == [True, False]


def test_a_file_goes_with_the_last_task_that_names_it(project, agent):
    with later(days=-40):
        own, shared = upload(agent, b"own"), upload(agent, b"shared", "b.bin")
        agent.hand_off(kind="note", summary="Old", artifacts=[*attached(own), *attached(shared)])
    agent.hand_off(kind="note", summary="New", artifacts=attached(shared), task_ref="SUP-2")

    prune()

    assert [file.name for file in File.objects.all()] == ["b.bin"]
    verify(project.pk)


def test_a_long_task_verifies_after_every_step_and_is_finished_by_a_later_run(story, project, admin, monkeypatch):
    monkeypatch.setattr(planning, "STEP", 25)
    write, steps = pruning._write, []

    def die_after_one_step(*arguments):
        steps.append(write(*arguments))
        raise KeyboardInterrupt

    monkeypatch.setattr(pruning, "_write", die_after_one_step)
    for _ in islice(iter(lambda: Task.objects.filter(pruned_at=None).exists(), False), 30):
        with pytest.raises(KeyboardInterrupt):
            prune()
        verify(project.pk)
        if len(steps) == 3:
            assert 0 < Handoff.objects.filter(task__ref="SUP-1", headline__contains=WORD).count() < 12
            assert_the_export_passes(admin)

    assert 4 < len(steps) < 30
    assert not tables_holding(WORD)


def test_work_that_arrives_between_two_steps_stops_the_rest(story, project, agent, monkeypatch):
    monkeypatch.setattr(planning, "STEP", 25)
    write = pruning._write

    def write_and_come_back(plan, *arguments):
        if plan.task.ref == "SUP-1" and plan.task.pruned_seq:
            agent.hand_off("drafter", None, None, kind="note", summary="Back again")
        return write(plan, *arguments)

    monkeypatch.setattr(pruning, "_write", write_and_come_back)

    assert prune().staying == {selection.CHANGED: 1}
    assert "Back again" in agent.markdown()
    verify(project.pk)


def test_pruning_waits_for_an_export_of_the_log(project, agent, admin, monkeypatch):
    with later(days=-40):
        admin.approve(agent.hand_off(action=WORD))
    monkeypatch.setattr(exports, "BATCH", 3)
    path = "/p/support/settings/audit.jsonl"
    with http(cookies=admin.browser.cookies) as client, client.stream("GET", path) as response:
        parts = response.iter_bytes()
        export = [next(parts)]
        # Whenever pruning rests, the export gets one part further.
        monkeypatch.setattr(threading.Event, "wait", lambda *_: export.append(next(parts, b"")))

        assert prune().tasks == 1

        whole = b"".join([*export, *parts]).decode()
    assert WORD in whole
    assert re.fullmatch(r"\d+:\w{64}\n", checked_by_the_manual(whole))


@pytest.mark.once
@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda: Verdict.objects.update(verdict="approve"), "Verdict .* was changed"),
        (lambda: Handoff.objects.update(operation_key=""), "operation key"),
        (lambda: Event.objects.filter(type="verdict.given").update(data={}), "SUP-1 was changed after event"),
        (lambda: Event.objects.filter(type="comment.added").update(data={"text": "Forged"}), "comment.added"),
        (lambda: Task.objects.update(pruned_seq=10**6), "its pruning is not as event"),
        (lambda: Task.objects.update(hold={"by": "admin"}), "its hold is not as event"),
    ],
)
def test_what_is_left_and_what_comes_later_is_still_guarded(project, agent, admin, change, named):
    with later(days=-40):
        admin.reject(agent.act(operation_key="refund:1"))
    prune()
    admin.browser.post("/p/support/comment/SUP-1", text="Later")
    verify(project.pk)
    change()

    with pytest.raises(Break, match=named):
        verify(project.pk)


def test_a_task_that_was_tampered_with_is_kept_as_evidence(project, agent, admin):
    with later(days=-40):
        for ref in ("SUP-1", "SUP-2"):
            admin.approve(agent.hand_off(task_ref=ref))
    Verdict.objects.filter(review__task__ref="SUP-1").update(reason="Never said")

    summary = prune()

    assert (summary.tasks, summary.staying) == (1, {selection.BROKEN: 1})
    with pytest.raises(Break, match=r"of SUP-1.* its reason is not as"):
        verify(project.pk)
