"""Verifies that events are numbered without gaps, and that each hash follows from the one before."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from django.db.models import Q

from decisions import seals
from decisions.audit.verify.rows import Break, Row, Scope, comparing, read
from handoffs.digests import digest
from handoffs.errors import Invalid
from handoffs.events import types_that_verify
from handoffs.models import Event, Project
from handoffs.models.events import chained
from handoffs.text import shorten

_BLANKED = Q(task__erased_at__isnull=False) | Q(task__pruned_seq__gt=0)
_DATA = "seq type data data_digest"


@dataclass(frozen=True)
class Head:
    """The end of a project's chain at some moment. Its hash covers every earlier event."""

    slug: str
    seq: int
    hash: str

    def __str__(self) -> str:
        return f"{self.slug}:{self.seq}:{self.hash}"

    @classmethod
    def of(cls, project: Project) -> "Head":
        return cls(project.slug, project.last_seq, project.last_hash)

    @classmethod
    def read(cls, text: str) -> "Head":
        if found := re.fullmatch(r"([\w-]+):([1-9][0-9]{0,17}):([0-9a-f]{64})", text.strip().lower()):
            return cls(found[1], int(found[2]), found[3])
        raise Invalid("bad_head", f"{shorten(text)} is not a head. One is a slug, a number and a hash, with colons.")


def check(scope: Scope, heads: Sequence[Head]) -> Head:
    end = Head(*Project.objects.values_list("slug", "last_seq", "last_hash").get(pk=scope.project_id))
    names = "seq type actor at occurred_at handoff_id review_id data data_digest hash"
    seq, previous, blanked = 0, "", _blanked(scope)
    of_task = {"ref": "task__ref", "erased": "task__erased_at", "pruned": "task__pruned_seq"}
    for event in read(scope.of(Event).order_by("seq"), names, **of_task):
        seq += 1
        if event.seq != seq:
            raise Break(f"Event {seq} was deleted: the next is {event.seq}." if event.seq else "Event 0 was added.")
        if seq > end.seq:
            raise Break(f"{_name(event)} was added: the project's chain ends at {end.seq}.")
        with comparing(_name(event)):
            if chained(event, event.ref, previous) != event.hash:
                raise Break(f"{_name(event)} was changed: its hash does not follow from it and the event before.")
        if event.ref is None and seq in blanked:
            _check_blanked(event, *blanked[seq])
        elif not (event.erased or event.pruned):
            _check_data(event)
        previous = event.hash
        if any(head.seq == seq and head.hash != previous for head in heads):
            raise Break(f"{_name(event)} is not the head that you copied: the log up to there was rewritten.")
    if (longest := max(head.seq for head in (end, *heads))) > seq:
        raise Break(f"The chain was cut off: it ends at event {seq}, but once reached {longest}.")
    if previous != end.hash:
        raise Break(f"Event {seq} was changed: the project's chain ends in another hash.")
    _check_erased_tasks(scope)
    return end


def _blanked(scope: Scope) -> dict[int, tuple[str, int]]:
    """For each blanked event without a task, return the digest of what is left, and the event that erased it."""
    found: dict[int, tuple[str, int]] = {}
    for event in scope.events(type__in=types_that_verify("erasure")):
        _check_data(event)
        with comparing(_name(event)):
            if not event.data["was_intact"]:
                raise Break(f"What event {event.seq} ({event.type}) erased had been changed before.")
            found |= {seq: (left, event.seq) for seq, left in event.data["blanked"] if seq < event.seq}
    return found


def _check_blanked(event: Row, left: str, erased_by: int) -> None:
    with comparing(_name(event)):
        if digest(event.data) != left:
            raise Break(f"{_name(event)} was changed after event {erased_by} erased its content.")


def check_data(scope: Scope) -> None:
    for event in read(scope.of(Event).exclude(_BLANKED).order_by("seq"), _DATA):
        _check_data(event)
    _check_erased_tasks(scope)


def _check_data(event: Row) -> None:
    with comparing(_name(event)):
        if digest(event.data) != event.data_digest:
            raise Break(f"{_name(event)} was changed: its data does not match its digest.")


def _check_erased_tasks(scope: Scope) -> None:
    events = read(scope.of(Event).filter(_BLANKED).order_by("task_id", "seq"), _DATA, ref="task__ref")
    for ref, own in groupby(events, lambda event: event.ref):
        _check_erased(ref, own)


def _check_erased(ref: str, events: Iterable[Row]) -> None:
    """Check the blanked events of an erased or pruned task against the digest in its latest `task.erased` event.

    An earlier one vouches for a state that the later has replaced. Each of them verified the task before it began.
    """
    remains, erasure, matches, altered = "", None, False, None
    for event in events:
        with comparing(_name(event)):
            if event.type == "task.erased":
                _check_data(event)
                erasure, matches, altered = event, event.data["remains"] == remains, None
                if not event.data["was_intact"]:
                    raise Break(f"Task {ref} had been changed before event {event.seq} erased its content.")
            elif erasure and not altered and digest(event.data) != event.data_digest:
                altered = event
            remains = seals.of_remains(remains, event.seq, event.data)
    if erasure is None:
        raise Break(f"Task {ref} is marked as erased, but no event records an erasure.")
    if not matches:
        raise Break(f"An event of task {ref} was changed after event {erasure.seq} erased its content.")
    if altered:
        _check_data(altered)


def _name(event: Row) -> str:
    return f"Event {event.seq} ({event.type})"
