"""Verifies that events are numbered without gaps, and that each hash follows from the one before."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from decisions import seals
from decisions.audit.verify.rows import Break, Row, Scope, comparing, read
from handoffs.digests import digest
from handoffs.errors import Invalid
from handoffs.events import types_that_verify
from handoffs.models import Event, Project, Task
from handoffs.models.events import chained
from handoffs.text import shorten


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
    for event in read(scope.of(Event).order_by("seq"), names, ref="task__ref", erased="task__erased_at"):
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
        elif not event.erased:
            _check_data(event)
        previous = event.hash
        if any(head.seq == seq and head.hash != previous for head in heads):
            raise Break(f"{_name(event)} is not the head that you copied: the log up to there was rewritten.")
    if (longest := max(head.seq for head in (end, *heads))) > seq:
        raise Break(f"The chain was cut off: it ends at event {seq}, but once reached {longest}.")
    if previous != end.hash:
        raise Break(f"Event {seq} was changed: the project's chain ends in another hash.")
    for pk, ref in scope.of(Task).exclude(erased_at=None).values_list("pk", "ref").iterator():
        _check_erased(Scope(scope.project_id, pk), ref)
    return end


def _blanked(scope: Scope) -> dict[int, tuple[str, int]]:
    """For each blanked event without a task, return the digest of what is left, and the event that erased it."""
    found = {}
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
    for event in scope.events():
        _check_data(event)


def _check_data(event: Row) -> None:
    with comparing(_name(event)):
        if digest(event.data) != event.data_digest:
            raise Break(f"{_name(event)} was changed: its data does not match its digest.")


def _check_erased(scope: Scope, ref: str) -> None:
    """Check the blanked events of an erased task against the digest that its `task.erased` event holds."""
    remains, is_logged = "", False
    for event in scope.events():
        if is_logged or event.type == "task.erased":
            _check_data(event)
        if event.type == "task.erased":
            if event.data["remains"] != remains:
                raise Break(f"An event of task {ref} was changed after event {event.seq} erased its content.")
            if not event.data["was_intact"]:
                raise Break(f"Task {ref} had been changed before event {event.seq} erased its content.")
            is_logged = True
        with comparing(_name(event)):
            remains = seals.of_remains(remains, event.seq, event.data)
    if not is_logged:
        raise Break(f"Task {ref} is marked as erased, but no event records an erasure.")


def _name(event: Row) -> str:
    return f"Event {event.seq} ({event.type})"
