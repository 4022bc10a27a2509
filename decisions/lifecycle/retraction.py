"""Remove a handoff's reports from its task's findings when its approval ends."""

from collections.abc import Iterator

from decisions.cards.kinds import CARD_KINDS
from decisions.cards.questions import closed_by_answer
from decisions.task_state import findings
from handoffs.compare.drift import absent
from handoffs.db import compiled_queries
from handoffs.db.transaction import UnitOfWork
from handoffs.models import Finding, Handoff, Status, Task
from handoffs.models.handoffs import STANDING


def retract(handoff: Handoff, *, log: UnitOfWork) -> None:
    """Replay the task without this handoff, so that what it replaced or answered is back as it was."""
    if not (findings.reported_in(handoff) or handoff.obligations.answers):
        return
    log.flush()  # The replay must see this write's events too.
    task, latest = handoff.task, dict[str, Finding]()
    for _, reported, answered in sorted(_steps(task), key=lambda step: step[0]):
        for row in reported:
            if row.key not in latest or row.at >= latest[row.key].at:
                latest[row.key] = row
        if answered:
            questions = [row for row in latest.values() if row.state == "open"]
            unanswered = set(absent([row.text for row in questions], answered))
            for row in (row for row in questions if row.text not in unanswered):
                row.state, row.number = "answered", task.handoff_count
    task.findings.all().delete()
    compiled_queries.insert(*latest.values())


def _steps(task: Task) -> Iterator[tuple[int, list[Finding], list[str]]]:
    """Yield each change to the findings: its place in the log, what it reported, and the questions that it answered."""
    approved_at = dict(task.events.filter(type="handoff.approved").values_list("handoff_id", "seq"))
    for handoff in task.handoffs.exclude(status__in=(Status.INCOMPLETE, Status.PENDING, Status.REJECTED)):
        seq, reported = approved_at.get(handoff.pk, handoff.seq), findings.reported_in(handoff)
        if handoff.status in STANDING:
            yield seq, reported, handoff.obligations.answers
        elif handoff.pk in approved_at:
            # Briefings leave these out. They are kept so that an older pass of the same check does not come back.
            yield seq, [row for row in reported if row.state == "failed"], []
    kinds = [name for name, kind in CARD_KINDS.items() if kind.questions]
    cards = task.reviews.filter(kind__in=kinds, verdicts__verdict="answer").in_bulk()
    for card_id, seq in task.events.filter(type="review.settled", review_id__in=cards).values_list("review_id", "seq"):
        yield seq, [], closed_by_answer(cards[card_id], task)
