"""A finding is the latest report on one piece of work, check or question of a task. Briefings are built from them."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from handoffs.compare.drift import absent
from handoffs.db import compiled_queries, instances
from handoffs.digests import digest
from handoffs.document import Kind
from handoffs.models import Finding, Handoff, Task
from handoffs.text import fold

WORK = ("planned", "awaiting_approval", "attempted", "completed")
_UNLESS_LATER_IS_KNOWN = """
    ON CONFLICT (task_id, key) DO UPDATE SET state = excluded.state, text = excluded.text, detail = excluded.detail,
        agent = excluded.agent, number = excluded.number, position = excluded.position, at = excluded.at
    WHERE excluded.at >= handoffs_finding.at
"""


def reported_in(handoff: Handoff) -> list[Finding]:
    """Return the handoff's findings, unsaved. If it says two things about one subject, the less reassuring one wins."""
    found: dict[str, Finding] = {}
    for position, (subject, state, text, detail, at) in enumerate(_reports(handoff)):
        key = digest([subject, " ".join(fold(text).rstrip(".?!").split())])
        found.setdefault(
            key,
            instances.new(
                Finding,
                task=handoff.task,
                key=key,
                state=state,
                text=text,
                detail=detail,
                agent=handoff.sender,
                number=handoff.number,
                position=position,
                at=time_of(at, handoff),
            ),
        )
    return list(found.values())


def time_of(checked_at: str, handoff: Handoff) -> datetime:
    """Return when a check was made. A future date is capped, or it would outrank every later result."""
    return min(datetime.fromisoformat(checked_at), handoff.occurred_at) if checked_at else handoff.occurred_at


def _reports(handoff: Handoff) -> Iterator[tuple[str, str, str, str, str]]:
    document = handoff.doc
    if document.kind in (Kind.NOTE, Kind.RETURN) and handoff.next_action:
        yield "work", "planned", handoff.next_action, "", ""
    for state in WORK:
        for text in getattr(document, state):
            yield "work", state, text, "", ""
    for check in sorted(document.checks, key=lambda check: check.result):  # failed, not_performed, passed
        detail = ", ".join(filter(None, (check.detail, check.source, check.version and f"version {check.version}")))
        yield "check", check.result, check.claim, detail, check.checked_at
    for item in document.open_questions:
        yield "question", "open", item.question, item.resolver, ""


def save_findings(handoff: Handoff) -> None:
    """Save what an approved or recorded handoff reports, except where a later report is stored already."""
    compiled_queries.insert(*reported_in(handoff), on_conflict=_UNLESS_LATER_IS_KNOWN)
    close_questions(handoff.task, handoff.obligations.answers)


def close_questions(task: Task, answered: Sequence[str]) -> None:
    if answered:
        questions = dict(task.findings.filter(state="open").values_list("text", "pk"))
        closed = questions.keys() - set(absent(list(questions), answered))
        rows = task.findings.filter(pk__in=[questions[text] for text in closed])
        rows.update(state="answered", number=task.handoff_count)
