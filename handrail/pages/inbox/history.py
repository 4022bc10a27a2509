"""The history page: a person's verdicts, and what happened after each."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from decisions.cards.kinds import verdict_type
from decisions.models import DecisionStatus, Review, ReviewKind, ReviewState, Verdict
from handoffs import clock
from handoffs.db.compiled_queries import IsAmong, Param
from handoffs.db.id_lists import id_list
from handoffs.db.joined_rows import JoinedQuery
from handoffs.models import Handoff, Status
from handoffs.text import listed
from handrail.web.auth import CurrentUser, PageRequest, page
from handrail.web.forms import CursorForm
from handrail.web.labels import OPERATIONS, Label, status_label
from handrail.web.titles import allowed_title

PAGE_LENGTH = 50
_DECISIONS: dict[str, Label] = {
    DecisionStatus.APPROVED: Label("In force", "good"),
    DecisionStatus.SUPERSEDED: Label("Replaced"),
    DecisionStatus.WITHDRAWN: Label("Withdrawn"),
    DecisionStatus.REJECTED: Label("Binds nobody"),
}
_NOT_COUNTED = Label("No longer counted", "warn")
_SHOWN = ("verdict", "digest", "actor", "reason", "detail", "at")
_SHOWN_OF_REVIEW = (
    *("kind", "state", "title", "detail", "digest", "edit", "settled_by"),
    *("project__slug", "project__name", "project__stalled_minutes"),
    *("task__ref", "task__state", "task__owner", "task__silent_since", "decision__status", "decision__end_reason"),
    *("handoff__kind", "handoff__status", "handoff__observed", "handoff__held_by", "handoff__headline"),
    *("handoff__outcome", "handoff__attempts", "handoff__operation_state"),
)
_FIELDS = (*_SHOWN, *(f"review__{name}" for name in _SHOWN_OF_REVIEW))
_LATEST_ACTIONS = JoinedQuery(
    lambda: Verdict.objects.filter(
        IsAmong("review__project_id", "projects"),
        # Search only their latest verdicts, so that the inbox never scans a long history that has no actions.
        id__in=Verdict.objects.filter(person=Param("id")).order_by("-id").values("id")[:PAGE_LENGTH],
        verdict="approve",
        at__gt=Param("since"),
        review__handoff__kind="action",
    ).order_by("-id")[:5],
    *_FIELDS,
)


@dataclass(frozen=True)
class Entry:
    verdict: Verdict
    given: Label
    outcome: Label
    detail: str
    title: str = ""  # what the verdict covered

    @property
    def counted(self) -> bool:
        return self.outcome is not _NOT_COUNTED


@page("GET")
def history(request: PageRequest) -> HttpResponse:
    rows = _loaded(Verdict.objects.filter(person=request.current_user.person), request.current_user)
    if before := CursorForm(request.GET).cleaned()["before"]:
        rows = rows.filter(id__lt=before)
    found = list(rows[: PAGE_LENGTH + 1])
    older = found[PAGE_LENGTH - 1].pk if len(found) > PAGE_LENGTH else None
    return render(
        request, "inbox/history.html", {"entries": [_entry(each) for each in found[:PAGE_LENGTH]], "older": older}
    )


def latest_actions(current_user: CurrentUser) -> list[Entry]:
    """Return the last few actions that the person approved in the past week."""
    projects, since = [project.id for project in current_user.roles], clock.now() - timedelta(days=7)
    verdicts = _LATEST_ACTIONS.all(id=current_user.person.pk, projects=projects, since=since)
    return [_entry(verdict) for verdict in {each.review_id: each for each in verdicts}.values()]


def label_of(verdict: str, review: Review) -> Label:
    found = verdict_type(review, verdict)
    return Label(found.label, found.tone)


def _loaded(verdicts: QuerySet[Verdict], current_user: CurrentUser) -> QuerySet[Verdict]:
    verdicts = verdicts.filter(review__project__in=id_list(project.pk for project in current_user.roles))
    joined = verdicts.select_related("review__project", "review__task", "review__handoff", "review__decision")
    return joined.only(*_FIELDS).order_by("-id")


def _entry(verdict: Verdict) -> Entry:
    given = Label("Edited and approved", "good") if verdict.detail.get("edit") else None
    why_not = _why_not_counted(verdict)
    outcome = (_NOT_COUNTED, why_not) if why_not else _what_came_of(verdict)
    return Entry(verdict, given or label_of(verdict.verdict, verdict.review), *outcome, _title(verdict))


def _why_not_counted(verdict: Verdict) -> str:
    review = verdict.review
    if verdict.digest != review.digest:
        return "The card changed after this"
    if review.state == ReviewState.SETTLED and verdict.actor["name"] not in review.settled_by:
        last = review.verdicts.last()
        if last and last.verdict == verdict.verdict:
            return f"It was settled by {listed(review.settled_by)}"
    return ""


def _title(verdict: Verdict) -> str:
    review = verdict.review
    if verdict.digest == review.digest or review.kind != ReviewKind.HANDOFF:
        return allowed_title(review)
    edit: dict[str, Any] = {}
    for earlier in review.verdicts.filter(id__lte=verdict.pk):
        edit |= earlier.detail.get("edit", {})
    return allowed_title(review, edit)


def _what_came_of(verdict: Verdict) -> tuple[Label, str]:
    review = verdict.review
    if review.is_open:
        return Label("Still waits", "info"), "It needs more approvals"
    if review.decision:
        return _DECISIONS[review.decision.status], review.decision.end_reason
    if review.handoff and review.task and review.kind in (ReviewKind.HANDOFF, ReviewKind.OPERATION):
        review.handoff.task = review.task
        if (found := _of_handoff(review.handoff)) and verdict.verdict != "reject":
            return found
    if review.task is None:
        return Label("Settled"), ""
    review.task.project = review.project
    if review.task.state != "open":
        return Label(f"Task {review.task.state}", "good" if review.task.state == "done" else ""), ""
    place = f"with {review.task.owner}" if review.task.owner else "without an owner"
    return Label("Task stalled", "warn") if review.task.is_stalled else Label("Task open"), f"Now {place}"


def _of_handoff(handoff: Handoff) -> tuple[Label, str] | None:
    if operation := handoff.operation:
        return OPERATIONS[handoff.operation_state], f"On attempt {operation['attempt']}"
    if handoff.status != Status.APPROVED:
        return status_label(handoff), (handoff.outcome or {}).get("reason") or ""
    return (OPERATIONS[""], "") if handoff.kind == "action" else None
