"""Removes the content from each row that belongs to a task."""

from collections.abc import Iterator
from typing import TypeVar

from django.db.models import Model, QuerySet

from decisions import seals
from decisions.audit.erase.blanks import ERASED, blank, blank_text
from decisions.lifecycle.operation_keys import erased_key
from decisions.models import Decision, Review, SpotCheck, SpotCheckState, StandingApproval, Verdict
from handoffs.digests import digest
from handoffs.models import ActionKey, Event, Handoff, OriginalValues, Readback, Task

Row = TypeVar("Row", bound=Model)
_BATCH = 100


def _batches(rows: QuerySet[Row], by: str) -> Iterator[list[Row]]:
    """Read the rows in batches, so that no cursor stays open while they are written."""
    batch = list(rows.order_by(by)[:_BATCH])
    while batch:
        yield batch
        batch = list(rows.filter(**{f"{by}__gt": getattr(batch[-1], by)}).order_by(by)[:_BATCH])


def _saving_each(rows: QuerySet[Row], by: str) -> Iterator[Row]:
    for batch in _batches(rows, by):
        for row in batch:
            yield row
            row.save()


def erase_records(task: Task) -> None:
    task.goal, task.plan, task.acceptance = blank_text(task.goal), [], []
    task.phases, task.phase_index, task.turn_id = [], 0, ""
    task.last_note_id = task.last_transfer_id = task.loop = None
    task.trail = {}
    for derived in (task.constraints, task.findings, task.artifact_versions):
        derived.all().delete()
    OriginalValues.objects.filter(task=task).delete()
    ActionKey.objects.filter(handoff__task=task).delete()
    StandingApproval.objects.filter(review__task=task).update(when={})
    Readback.objects.filter(handoff__task=task).update(reading={}, results=[])
    for handoff in _saving_each(task.handoffs.all(), "number"):
        blank_handoff(handoff)
    for review in _saving_each(task.reviews.all(), "seq"):
        blank_review(review)
    for verdict in _saving_each(Verdict.objects.filter(review__task=task), "id"):
        blank_verdict(verdict)
    checks = SpotCheck.objects.filter(handoff__task=task)
    checks.filter(state=SpotCheckState.OPEN).delete()
    checks.exclude(reason="").update(reason=ERASED)
    for decision in _saving_each(task.decisions.all(), "number"):
        blank_decision(decision)


def blank_review(review: Review) -> None:
    review.title, review.why, review.closing = map(blank_text, (review.title, review.why, review.closing))
    review.detail, review.edit = blank(review.detail), blank(review.edit)
    review.likeness, review.rank = "", 0  # These tell of its tool and its sum of money.


def blank_verdict(verdict: Verdict) -> None:
    verdict.reason, verdict.detail = blank_text(verdict.reason), blank(verdict.detail)


def blank_decision(decision: Decision) -> None:
    decision.text, decision.options, decision.option = ERASED, [], ""
    for name in ("reason", "link", "end_reason"):
        setattr(decision, name, blank_text(getattr(decision, name)))


def blank_handoff(handoff: Handoff) -> None:
    kept = {name: handoff.document[name] for name in ("kind", "task_ref", "from", "to") if name in handoff.document}
    handoff.document, handoff.headline = {**kept, "summary": ERASED}, ERASED
    handoff.problems, handoff.flags, handoff.stored_terms = [], [], {}
    handoff.outcome = handoff.outcome and blank(handoff.outcome)
    handoff.ending = handoff.ending and blank(handoff.ending)
    handoff.attempts = [blank(attempt) for attempt in handoff.attempts]
    if handoff.operation_key and not handoff.is_erased:  # A pruned handoff has the digest already.
        handoff.operation_key = erased_key(handoff.operation_key)
    handoff.due_at = None
    for name in ("loop_answer", "phase", "vocabulary", "fingerprint", "turn_id", "unpaired", "trace_id", "thread_id"):
        setattr(handoff, name, "")
    handoff.call_id = ""


def erase_events(task: Task) -> str:
    """Blank the events' data, seal the erased rows again, and return the digest of the data that remains."""
    remains = ""
    for batch in _batches(task.events.all(), "seq"):
        handoffs = task.handoffs.in_bulk({event.handoff_id for event in batch if event.handoff_id})
        reviews = task.reviews.in_bulk({event.review_id for event in batch if event.review_id})
        for event in batch:
            blank_event(event, handoffs.get(event.handoff_id), reviews.get(event.review_id))
            event.save(update_fields=["data"])
            remains = seals.of_remains(remains, event.seq, event.data)
    return remains


def blank_event(event: Event, handoff: Handoff | None, review: Review | None) -> None:
    """`handoff` and `review` are the event's own, and must have been blanked."""
    if event.type == "task.erased":
        return  # It was logged when the task was pruned, and holds no content.
    event.data = blank(event.data)
    if review:
        if "seal" in event.data:
            event.data["seal"] = seals.of_card(review)
    elif handoff:
        _reseal(event, handoff)


def _reseal(event: Event, handoff: Handoff) -> None:
    if "seal" in event.data:
        event.data["seal"] = seals.of_handoff(handoff)
    if event.type == "handoff.received":
        event.data["digest"] = seals.of_document(handoff)
    elif 0 < event.data.get("attempt", 0) <= len(handoff.attempts):
        event.data["digest"] = digest(handoff.attempts[event.data["attempt"] - 1])
