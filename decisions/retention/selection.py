"""Finds the tasks that are old enough to be pruned, and the reasons why some of them must stay."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Case, Exists, F, OuterRef, Q, Value, When

from decisions.models import Review, ReviewState, SpotCheck, SpotCheckState, StandingApproval, TotalPart
from handoffs import clock
from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.models import Event, Handoff, Project, Status, Task
from handoffs.models.handoffs import IN_FLIGHT
from handoffs.text import fold

# Each reason completes "Kept 3 tasks: …".
PAUSED = "paused"
CHANGED = "active again since this run began"
BROKEN = "not as the event log records, so run `handrail verify`"


class Idle(NamedTuple):
    id: int
    handoffs: int
    updated_at: datetime


def idle_tasks(project: Project, before: datetime) -> list[Idle]:
    """Return the tasks that have content, and have had no event since `before`. The longest idle comes first."""
    has_content = Q(pruned_at=None) | Q(pruned_at__lte=F("updated_at"))
    tasks = project.tasks.filter(has_content, erased_at=None, updated_at__lt=before).order_by("updated_at")
    return [Idle(*row) for row in tasks.values_list("pk", "handoff_count", "updated_at").iterator()]


def reasons_to_stay(project: Project, ids: Sequence[int]) -> dict[int, str]:
    """Return the first reason of each of these tasks that cannot be pruned yet."""
    task, now = OuterRef("pk"), clock.now()
    is_live = Q(status=Status.PENDING) | Q(due_at__isnull=False) | Q(operation_state__in=IN_FLIGHT)
    checks = SpotCheck.objects.filter(handoff__task=task, state=SpotCheckState.OPEN)
    reasons = {
        "on hold": Q(hold__isnull=False),
        "a card is open": Exists(Review.objects.filter(task=task, state=ReviewState.OPEN)),
        "a request waits, or an action may still run": Exists(Handoff.objects.filter(is_live, task=task)),
        "a spot check is not marked yet": Exists(checks),
        "a standing approval is active": _has_standing_approval(now),
        "a request still counts in a running total": _counts_in_a_total(now),
    }
    first = Case(*(When(applies, then=Value(reason)) for reason, applies in reasons.items()), default=Value(""))
    paused = {fold(pause.task) for pause in project.standing_pauses}
    rows = Task.objects.filter(pk__in=ids).values_list("pk", "folded_ref", first)
    return {pk: reason or PAUSED for pk, ref, reason in rows if reason or ref in paused}


def is_still_idle(task: Task, last_seq: int, now: datetime) -> bool:
    """Whether a task that had no reason to stay at its event `last_seq` still has none. Call this under the lock."""
    return bool(_STILL_IDLE.values(id=task.pk, last_seq=last_seq, now=now))


def _has_standing_approval(now: Any) -> Q:
    active = StandingApproval.objects.filter(StandingApproval.active(now), project=OuterRef("project"))
    return Q(Exists(active.filter(Q(review__task=OuterRef("pk")) | Q(only_task=OuterRef("pk")))))


def _counts_in_a_total(now: Any) -> Q:
    """A total is worked out from its requests' arguments, so those must outlast their part in it."""
    counts = Q(leaves_at=None) | Q(leaves_at__gt=now)
    return Q(Exists(TotalPart.objects.filter(counts, handoff__task=OuterRef("pk"))))


# Only the last two reasons can arise without an event on the task itself: through a new rule, or another task's card.
_STILL_IDLE = CompiledQuery(
    lambda: Task.objects.filter(
        ~Exists(Event.objects.filter(task=OuterRef("pk"), seq__gt=Param("last_seq"))),
        ~_has_standing_approval(Param("now")),
        ~_counts_in_a_total(Param("now")),
        pk=Param("id"),
    ).values_list("pk")
)
