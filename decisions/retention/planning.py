"""Works out, without the lock, the short steps that prune some tasks. Each step leaves a record that verifies."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, TypeVar

from django.db.models import Model, QuerySet

from decisions import seals
from decisions.audit.erase import rows
from decisions.audit.erase.blanks import blank_text
from decisions.models import Decision, DecisionStatus, Review, SpotCheck, StandingApproval, Verdict
from decisions.retention import remains
from handoffs.db.rewriting import Deletion, Rewrite
from handoffs.digests import digest
from handoffs.models import (
    ActionKey,
    ArtifactVersion,
    Constraint,
    Event,
    FileUse,
    Finding,
    Handoff,
    Project,
    Readback,
    Task,
)

STEP = 60  # rows that one step changes
# Each step's seal covers all of the task's events, so a very long task gets larger steps rather than more of them.
MOST_STEPS = 200
_FIRST = 0  # the place of rows that must change together with the task's own row
_COLUMNS: dict[type[Model], Sequence[str]] = {
    Handoff: remains.HANDOFF,
    Review: remains.REVIEW,
    Verdict: remains.VERDICT,
    Decision: remains.DECISION,
    Readback: ("reading", "results"),
    SpotCheck: ("reason",),
    StandingApproval: ("when",),
    Event: ("data",),
}
Row = TypeVar("Row", bound=Model)


@dataclass(frozen=True)
class Step:
    changes: list[Rewrite | Deletion]
    pruned_seq: int  # the task's handoffs and cards up to this event are pruned once the step is done
    remains: str  # the seal of the task's events as the step leaves them
    is_last: bool
    deletes_files: bool


@dataclass
class Plan:
    """The pruned form of each row of one task.

    A row must change in the same step as the events that `verify` compares it with. So each has a place, which is the
    `seq` of its card or else of its handoff, and a step takes all the rows of some consecutive places.
    """

    task: Task
    has_files: bool = False
    last_seq: int = 0  # of the task's latest event
    _changed: list[tuple[int, Model]] = field(default_factory=list)
    _digests: dict[int, str] = field(default_factory=dict)  # of each event's data as it is stored, by its `seq`

    def prune(self, row: Row, place: int, how: Callable[[Row], object]) -> None:
        before = [getattr(row, name) for name in _COLUMNS[type(row)]]
        how(row)
        if before != [getattr(row, name) for name in _COLUMNS[type(row)]]:
            self._changed.append((place, row))

    def note(self, event: Event) -> None:
        """Call this for each of the task's events in order, including those that its steps append."""
        # Nothing has touched the events of a task that was never pruned, and they have just been verified.
        self._digests[event.seq] = digest(event.data) if self.task.pruned_seq else event.data_digest
        self.last_seq = event.seq

    def steps(self) -> Iterator[Step]:
        """Yield each step. It must have been written, and its event noted, before the next is asked for."""
        groups = list(self._groups())
        for index, (place, changed) in enumerate(groups):
            is_last, changes = index == len(groups) - 1, list[Rewrite | Deletion]()
            for model, columns in _COLUMNS.items():
                if some := [row for row in changed if type(row) is model]:
                    changes.append(Rewrite(some, *columns, may_renumber=model is Event))
            if actions := [row.pk for row in changed if isinstance(row, Handoff) and row.kind == "action"]:
                changes.append(Deletion(ActionKey, "handoff", actions))
            if index == 0:
                changes += [Deletion(model, "task", [self.task.pk]) for model in (Constraint, Finding, ArtifactVersion)]
            self._digests |= {row.seq: digest(row.data) for row in changed if isinstance(row, Event)}
            pruned_seq = self.last_seq if is_last else max(place, self.task.pruned_seq)
            yield Step(changes, pruned_seq, seals.of_digests(self._digests), is_last, self.has_files and is_last)

    def _groups(self) -> Iterator[tuple[int, list[Model]]]:
        size, group, reached = max(STEP, len(self._changed) // MOST_STEPS), list[Model](), _FIRST
        for place, alike in groupby(sorted(self._changed, key=lambda pair: pair[0]), lambda pair: pair[0]):
            if len(group) >= size and reached != _FIRST:
                yield reached, group
                group = []
            group, reached = [*group, *(row for _, row in alike)], place
        yield reached, group


def plan(project: Project, ids: Sequence[int]) -> list[Plan]:
    """Read the tasks and all their rows. Call this in a snapshot, in which they have been verified."""
    tasks = Task.objects.in_bulk(ids)
    plans = {pk: Plan(tasks[pk]) for pk in ids}
    for task in tasks.values():
        remains.prune_task(task, project)
    for pk in FileUse.objects.filter(task__in=ids).values_list("task", flat=True):
        plans[pk].has_files = True

    handoffs: dict[Any, Handoff] = {}
    for handoff in _each(Handoff.objects.filter(task__in=ids)):
        handoffs[handoff.pk], handoff.task = handoff, tasks[handoff.task_id]
        plans[handoff.task_id].prune(handoff, handoff.seq, remains.prune_handoff)
    reviews: dict[Any, Review] = {}
    for review in _each(Review.objects.filter(task__in=ids)):
        reviews[review.pk] = review
        plans[review.task_id or 0].prune(review, review.seq, remains.prune_review)
    for model, how in _OF_HANDOFFS.items():
        for row in _each(model.objects.filter(handoff__task__in=ids)):
            plans[handoffs[row.handoff_id].task_id].prune(row, handoffs[row.handoff_id].seq, how)
    for model, how in _OF_REVIEWS.items():
        for row in _each(model.objects.filter(review__task__in=ids)):
            plans[reviews[row.review_id].task_id or 0].prune(row, reviews[row.review_id].seq, how)

    in_force = set()
    for decision in _each(Decision.objects.filter(task__in=ids)):
        if decision.status == DecisionStatus.APPROVED:
            in_force.add(decision.ref)
        else:
            plans[decision.task_id or 0].prune(decision, _FIRST, rows.blank_decision)
    for event in _each(Event.objects.filter(task__in=ids).order_by("seq")):
        own = plans[event.task_id or 0]
        own.note(event)
        if not (event.type.startswith("decision.") and event.data["ref"] in in_force):
            _prune_event(own, event, handoffs.get(event.handoff_id), reviews.get(event.review_id))
    return list(plans.values())


def _prune_event(own: Plan, event: Event, handoff: Handoff | None, review: Review | None) -> None:
    if event.type in ("task.described", "task.edited") or event.type.startswith("decision."):
        place = _FIRST
    else:
        place = (review or handoff or event).seq
    own.prune(event, place, lambda row: remains.prune_event(row, handoff, review))


def _each(found: QuerySet[Row]) -> Iterator[Row]:
    """Read a few rows at a time, since a row can be megabytes long until it is pruned."""
    return found.iterator(chunk_size=50)


def _blank_readback(readback: Readback) -> None:
    readback.reading, readback.results = {}, []


def _blank_spot_check(check: SpotCheck) -> None:
    check.reason = blank_text(check.reason)


def _blank_standing_approval(standing: StandingApproval) -> None:
    standing.when = {}


_OF_HANDOFFS: dict[Any, Callable[[Any], None]] = {Readback: _blank_readback, SpotCheck: _blank_spot_check}
_OF_REVIEWS: dict[Any, Callable[[Any], None]] = {
    Verdict: rows.blank_verdict,
    StandingApproval: _blank_standing_approval,
}
