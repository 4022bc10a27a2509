"""Briefing items from people's verdicts and revocations, limited to those that still apply."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db.models import F

from decisions.briefings.model import MOST, Item
from decisions.cards import approvals
from decisions.cards.kinds import function, verdict_type
from decisions.models import ReviewState, Verdict
from handoffs.models import Status, Task, TaskState
from handoffs.phases import position
from handoffs.text import fold


def verdicts(task: Task, left_out: Counter[str]) -> Iterator[Item]:
    states = (ReviewState.OPEN, ReviewState.SETTLED)
    spoken = Verdict.objects.filter(review__task=task, review__state__in=states).exclude(reason="", detail={})
    if task.pruned_seq:
        spoken = spoken.filter(review__seq__gt=task.pruned_seq)
    joined = spoken.select_related("review").annotate(
        handoff_status=F("review__handoff__status"), operation_state=F("review__handoff__operation_state")
    )
    rows = list(joined.order_by("-id")[:MOST])[::-1]
    if len(rows) == MOST:
        left_out["answers"] += spoken.count() - MOST
    latest = {_subject(verdict): verdict for verdict in rows}
    rejected = {verdict.review_id for verdict in rows if verdict_type(verdict.review, verdict.verdict).is_rejection}
    for verdict in rows:
        is_overruled = verdict.verdict == "approve" and verdict.review_id in rejected
        if latest[_subject(verdict)] is verdict and not is_overruled and _stands(verdict, task):
            yield from _words_of(verdict)


def _subject(verdict: Verdict) -> object:
    """Return a key for what the verdict is about, so that a new answer to a repeated question replaces the old one."""
    detail = verdict.review.detail
    return (detail.get("asked_by"), fold(detail["question"])) if "question" in detail else verdict.pk


def _stands(verdict: Any, task: Task) -> bool:
    """Return whether the verdict still applies. It must be annotated with `handoff_status` and `operation_state`."""
    review = verdict.review
    if verdict.digest != review.digest:
        return False
    if review.is_open:
        return verdict.actor["name"] in approvals.counted(review)
    if verdict.actor["name"] not in review.settled_by:
        return False
    test = verdict_type(review, verdict.verdict).still_stands
    return not test or bool(function(test)(verdict, task))


# The table in `decisions.cards.kinds` names the following functions, as a verdict's `still_stands`.


def while_handoff_is_approved(verdict: Any, task: Task) -> bool:
    return bool(verdict.handoff_status == Status.APPROVED)


def while_phase_is_unsigned(verdict: Verdict, task: Task) -> bool:
    """The reason for sending a phase back applies until that phase is signed off or removed."""
    return position(task.phase_list[task.phase_index :], verdict.review.detail["phase"]["name"]) is not None


def while_task_is_closed(verdict: Verdict, task: Task) -> bool:
    return task.state == TaskState.CLOSED


def until_operation_succeeds(verdict: Any, task: Task) -> bool:
    return bool(verdict.operation_state != "succeeded")


def unless_made_a_decision(verdict: Verdict, task: Task) -> bool:
    """An answer that became a decision is shown as that decision."""
    return not verdict.detail.get("decide")


def never(verdict: Verdict, task: Task) -> bool:
    """An approved proposal's reason is shown with the decision instead, for as long as that is in force."""
    return False


def _words_of(verdict: Verdict) -> Iterator[Item]:
    review, name = verdict.review, verdict.actor["name"]
    facts: dict[str, Any] = {"about": review.detail.get("question") or review.title}
    if verdict_type(review, verdict.verdict).is_rejection:
        facts["kind"] = verdict_type(review, verdict.verdict).briefing_note
        yield Item("rejections", verdict.reason or "See the comments.", name, verdict.at, facts)
    elif words := " — ".join(filter(None, (verdict.answer, verdict.reason))):
        if verdict.verdict != "answer":
            # Leave out the card's title, which may describe a wider request than the person allowed.
            facts = {"kind": f"said with the verdict {verdict.verdict}"}
        if review.is_open:
            facts["note"] = "more approvals are needed, so it is not allowed yet"
        yield Item("answers", words, name, verdict.at, facts)
    for comment in verdict.detail.get("comments", ()):
        place = {key: value for key, value in comment.items() if key not in ("text", "by")}
        yield Item("comments", comment["text"], name, verdict.at, place)


def revocations(task: Task) -> Iterator[Item]:
    """Yield the handoffs that a person ended, by revoking them or by reassigning or closing the task."""
    ended = task.handoffs.filter(status__in=(Status.WITHDRAWN, Status.SUPERSEDED), observed=False)
    ended = ended.filter(seq__gt=task.pruned_seq)
    for headline, outcome, at in reversed(
        ended.order_by("-number").values_list("headline", "outcome", "settled_at")[:MOST]
    ):
        if outcome["by"] == "people":
            yield Item("revocations", outcome["reason"], outcome["actor"]["name"], at, {"about": headline})
