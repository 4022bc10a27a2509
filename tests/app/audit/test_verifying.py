from contextlib import contextmanager

import pytest
from django.db import connection, transaction

from decisions.audit.verify import Break, Head, verify
from decisions.models import Decision, Review, Verdict
from handoffs.digests import digest
from handoffs.models import Event, Handoff, Project, Task
from handrail.demo import open_demo

HANDOFF = "UPDATE handoffs_handoff SET {} WHERE number = 3"
ACTION = "UPDATE handoffs_handoff SET {} WHERE operation_state = 'succeeded'"
CHANGES = {
    HANDOFF.format("document = replace(document, 'never', 'maybe')"): r"Handoff \S+ \(number 3 of SUP-1\).*document",
    HANDOFF.format("document = '{'"): r"number 3 of SUP-1.*never writes",
    HANDOFF.format("flags = '[]'"): "number 3 .*document",
    HANDOFF.format("headline = 'Harmless'"): "number 3 .*headline",
    HANDOFF.format("stored_terms = '{}'"): "number 3 .*terms",
    HANDOFF.format("receiver = 'other'"): "number 3 .*route",
    HANDOFF.format("outcome = replace(outcome, 'narrowed', 'widened')"): "number 3 .*outcome",
    HANDOFF.format("outcome = replace(outcome, '\"edited\":true', '\"edited\":1')"): "number 3 .*outcome",
    "UPDATE handoffs_handoff SET status = 'approved' WHERE status = 'pending'": "Handoff .*its status",
    "UPDATE handoffs_handoff SET status = 'approved' WHERE status = 'rejected'": "number 2 .*its status",
    "UPDATE handoffs_handoff SET held_by = NULL": "Handoff .*its hold",
    ACTION.format("operation_key = ''"): "operation key",
    ACTION.format("operation_state = 'failed'"): "operation state",
    ACTION.format("attempts = '[]', operation_state = ''"): "its operation is",
    "DELETE FROM handoffs_handoff WHERE number = 1": r"Handoff \S+ was deleted: event \d+",
    "UPDATE decisions_review SET edit = '{\"arguments\":1}' WHERE state = 'open'": "Review .*its edit",
    "UPDATE decisions_review SET role = 'viewer' WHERE state = 'open'": "Review .*need of approvals",
    "UPDATE decisions_review SET state = 'open' WHERE kind = 'signoff'": "Review .*its state",
    "UPDATE decisions_review SET settled_by = '[\"other\"]' WHERE kind = 'signoff'": "who settled it",
    "DELETE FROM decisions_review WHERE kind = 'loop'": r"Review \S+ was deleted",
    "UPDATE decisions_verdict SET verdict = 'approve' WHERE verdict = 'reject'": r"Verdict \d+ .*its verdict",
    "UPDATE decisions_verdict SET reason = 'Fine'": r"Verdict \d+ .*its reason",
    "UPDATE decisions_verdict SET detail = '{}'": r"Verdict \d+ .*its edit",
    "UPDATE decisions_verdict SET person_id = person_id + 1": r"Verdict \d+ .*its person",
    "DELETE FROM decisions_verdict WHERE verdict = 'reject'": "A verdict on review .* was deleted",
    "UPDATE decisions_decision SET text = 'Anything goes' WHERE number = 2": "Decision D-2 .*its text",
    "UPDATE decisions_decision SET option = 'Another' WHERE number = 1": "Decision D-1 .*chosen option",
    "UPDATE decisions_decision SET status = 'withdrawn' WHERE number = 2": "Decision D-2 .*its status",
    "UPDATE decisions_decision SET decided_by = '{}' WHERE number = 2": "Decision D-2 .*its decider",
    "DELETE FROM decisions_decision WHERE number = 3": "Decision D-3 was deleted",
    "UPDATE handoffs_task SET goal = 'Other' WHERE ref = 'SUP-1'": "Task SUP-1 .*its goal",
    "UPDATE handoffs_task SET state = 'done' WHERE ref = 'SUP-2'": "Task SUP-2 .*its state",
    'UPDATE handoffs_project SET policy = \'{"default":"allow"}\'': "The policy was changed",
    "UPDATE handoffs_contractversion SET in_force = false": "contract drafting was changed",
    "UPDATE handoffs_memoryversion SET value = '1'": "memory notes/latest was changed",
    "DELETE FROM handoffs_memoryversion": "memory notes/latest was deleted",
    "UPDATE handoffs_event SET data = '{}' WHERE seq IN (9, 12)": r"Event 9 \(.*its data",
    "UPDATE handoffs_event SET data = 'x' WHERE seq = 9": r"Event 9 \(.*was changed",
    "UPDATE handoffs_event SET actor = '{}' WHERE seq = 9": r"Event 9 \(.*its hash",
    "UPDATE handoffs_event SET at = '2020-01-01 00:00:00' WHERE seq = 9": r"Event 9 \(.*its hash",
    "DELETE FROM handoffs_event WHERE seq = 9": "Event 9 was deleted",
    "DELETE FROM handoffs_event WHERE seq > 20": "cut off: it ends at event 20",
}


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def copy_of(row, **changes):
    for name, value in {"pk": None, **changes}.items():
        setattr(row, name, value)
    row.save(force_insert=True)


def test_every_change_by_sql_is_named(story, project, subtests):
    assert verify(project.pk) == Head.of(Project.objects.get())
    for statement, named in CHANGES.items():
        with subtests.test(statement), undone(), connection.cursor() as cursor:
            cursor.execute(statement)
            assert cursor.rowcount
            with pytest.raises(Break, match=named):
                verify(project.pk)

    additions = {
        "Handoff": lambda: copy_of(Handoff.objects.get(number=3), number=99, seq=999),
        "Review": lambda: copy_of(Review.objects.get(kind="signoff"), seq=999),
        "Verdict": lambda: copy_of(Verdict.objects.first()),
        "Decision D-9": lambda: copy_of(Decision.objects.get(number=2), number=9),
        "Task X": lambda: copy_of(Task.objects.first(), ref="X", folded_ref="x"),
        "Event": lambda: copy_of(Event.objects.first(), seq=Project.objects.get().last_seq + 1),
    }
    for named, add in additions.items():
        with subtests.test(named), undone():
            add()
            with pytest.raises(Break, match=f"^{named}.* was added"):
                verify(project.pk)


def end_chain_at(event):
    Event.objects.filter(seq__gt=event.seq).delete()
    Project.objects.update(last_seq=event.seq, last_hash=event.hash)


def test_a_cut_that_also_moves_the_head_leaves_records_without_events(project, agent, admin):
    handoff = agent.hand_off()
    last = Event.objects.latest("seq")
    admin.approve(handoff)
    end_chain_at(last)

    with pytest.raises(Break, match="its status"):
        verify(project.pk)


def test_only_a_head_copied_earlier_shows_a_thorough_rewrite(project, agent, admin):
    agent.hand_off()
    before = Event.objects.latest("seq")
    admin.browser.post("/p/support/comment/SUP-1", text="I object")
    copied, comment = verify(project.pk), Event.objects.latest("seq")

    comment.data = {"text": "I agree"}
    comment.data_digest = digest(comment.data)
    comment.hash = comment.chained_to(before.hash)
    comment.save()
    end_chain_at(comment)
    assert verify(project.pk) != copied
    with pytest.raises(Break, match="not the head that you copied"):
        verify(project.pk, [copied])

    end_chain_at(before)
    assert verify(project.pk).seq == before.seq
    with pytest.raises(Break, match="cut off"):
        verify(project.pk, [copied])


@pytest.mark.once
def test_the_demo_is_intact(db):
    open_demo()
    project = Project.objects.get()

    assert verify(project.pk) == Head.of(project)
