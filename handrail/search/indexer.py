"""Keeps the search index up to date with each project's event log. Any number of processes may do this at once."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple
from uuid import UUID

from django.db import connection, transaction

from handoffs.db.compiled_queries import CompiledQuery, IsAmong, Param
from handoffs.events import EVENT_TYPES, Reindex
from handoffs.models import Event, Handoff, MemoryVersion, Project
from handoffs.models.handoffs import HAS_CONTENT
from handrail.search import combined, index
from handrail.search.subjects import COMMENT, DECISION, HANDOFF, MEMORY, QUESTION, TASK, Subject

BATCH = 500  # events in a step
_WRITE_AT = 300_000  # characters, not counting their copies; it bounds how long SQLite's other writers wait
_REMOVAL = 6000  # what removing an entry counts as, since its words are not known

Keys = dict[Subject, Iterable[int]]
_IS_IN_LOG = CompiledQuery(
    lambda: Event.objects.filter(project=Param("project_id"), seq=Param("seq"), hash=Param("hash")).values("seq")
)


class _Event(NamedTuple):
    pk: int
    seq: int
    hash: str
    type: str
    task_id: int | None
    handoff_id: UUID | None
    review_id: UUID | None


@cache
def _events_after(most: int) -> CompiledQuery[Event]:
    later = Event.objects.filter(project=Param("project_id"), seq__gt=Param("seq")).order_by("seq")
    return CompiledQuery(lambda: later.values_list(*_Event._fields)[:most])


@cache
def _rows_of(subject: Subject) -> CompiledQuery[Any]:
    rows = subject.rows().filter(IsAmong(subject.key, "keys"), project=Param("project_id"))
    return CompiledQuery(lambda: rows.values_list(subject.key, *subject.fields))


class Place(NamedTuple):
    """The last event that has been indexed. Its hash shows whether the log has since been replaced, as by a restore."""

    seq: int = 0
    hash: str = ""


_START = Place()


def run_due(stopping: threading.Event) -> bool:
    """Index new events in the background. Always return False, because no request waits for the index."""
    while not stopping.is_set():
        places = _places()
        heads = {row[0]: Place(row[1], row[2]) for row in Project.objects.values_list("pk", "last_seq", "last_hash")}
        for gone in places.keys() - heads.keys():
            _reset_project(gone, places[gone])
        behind = [pk for pk, head in heads.items() if head != places.get(pk, _START)]
        read = sum(_step(pk, places.get(pk, _START)) for pk in behind)
        if len(heads) > combined.FEW_PROJECTS:
            read += _copy_older(stopping)
        if read < BATCH:
            break
        stopping.wait(0.01)
    return False


def _copy_older(stopping: threading.Event) -> int:
    """Give about a batch of entries their copies on the combined shelves, and return how many that was."""
    copied = 0
    for project_id in combined.unfinished():
        while copied < BATCH and (more := combined.copy_older(project_id, _WRITE_AT)) and not stopping.wait(0.01):
            copied += more
    return copied


def catch_up(projects: Iterable[Project], *, most: int) -> list[Project]:
    """Index up to about `most` events, so that a search finds recent changes. Return the projects still behind."""
    places, behind = _places(), []
    for project in projects:
        while (place := places.get(project.id, _START)) != (project.last_seq, project.last_hash):
            if most <= 0 or project.last_seq - place.seq > most:
                behind.append(project)
                break
            most -= max(1, _step(project.pk, place))
            places = _places()
            if places.get(project.pk, _START).seq > project.last_seq:
                break
    return behind


def reach_heads(stopping: threading.Event) -> None:
    """Index every event that exists now, however many that is. Later events do not prolong it."""
    places, heads = _places(), dict(Project.objects.values_list("pk", "last_seq"))
    for gone in places.keys() - heads.keys():
        _reset_project(gone, places[gone])
    for pk, last_seq in heads.items():
        while not stopping.is_set():
            place = _places().get(pk, _START)
            _step(pk, place)
            if (reached := _places().get(pk, _START)) == place or reached.seq >= last_seq:
                break
            stopping.wait(0.01)


def _places() -> dict[int, Place]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT project, seq, hash FROM handrail_search_progress")
        return {project: Place(seq, hash) for project, seq, hash in cursor.fetchall()}


def _step(project_id: int, place: Place) -> int:
    """Index the project's next batch of events, and return how many that was, or 0 if another process got there first.

    Rows are read outside any transaction. A row that changes meanwhile has a later event, so it is read again.
    """
    if place.seq and not _IS_IN_LOG.values(project_id=project_id, **place._asdict()):
        _reset_project(project_id, place)
        return 0
    events = list(map(_Event._make, _events_after(BATCH).values(project_id=project_id, seq=place.seq)))
    if not events:
        return 0
    entries, size = dict[int, str](), 0
    for entry_id, words in _entries(project_id, events):
        entries[entry_id], size = words, size + (len(words) or _REMOVAL)
        if size >= _WRITE_AT:
            if not _write(project_id, entries, place, place):
                return 0
            entries, size = {}, 0
    erasures = sum(EVENT_TYPES[event.type].erases for event in events if event.type in EVENT_TYPES)
    return len(events) if _write(project_id, entries, place, Place(events[-1].seq, events[-1].hash), erasures) else 0


def _entries(project_id: int, events: list[_Event]) -> Iterator[tuple[int, str]]:
    for subject, changed in _changed(project_id, events).items():
        keys = sorted(changed)
        # Read only a few rows at a time, because a document may be megabytes long.
        for some in (keys[start : start + 25] for start in range(0, len(keys), 25)):
            rows = {key: row for key, *row in _rows_of(subject).values(project_id=project_id, keys=some)}
            for key in some:
                yield index.entry(project_id, subject, key, subject.texts(*rows[key]) if key in rows else ())


def _changed(project_id: int, events: list[_Event]) -> dict[Subject, set[int]]:
    """Return the keys of the entries that these events have made out of date."""
    groups: dict[Reindex, list[_Event]] = defaultdict(list)
    for event in events:
        if name := _reindexes(event):
            groups[name].append(event)
    # Most handoffs are settled as they arrive, and those need not be looked up a second time.
    new = {event.handoff_id for event in groups["new_handoff"]}
    groups["handoff"] = [event for event in groups["handoff"] if event.handoff_id not in new]
    changed: dict[Subject, set[int]] = defaultdict(set)
    for name, group in groups.items():
        for subject, keys in CHANGED_ENTRIES[name](project_id, group).items() if group else ():
            changed[subject].update(keys)
    return changed


def _reindexes(event: _Event) -> Reindex | None:
    return EVENT_TYPES[event.type].reindexes if event.type in EVENT_TYPES else None


def _keys(subject: Subject, **only: Any) -> Iterable[int]:
    return subject.rows().filter(**only).values_list(subject.key, flat=True)


def _data_of(events: list[_Event]) -> Iterable[tuple[int, Any]]:
    return Event.objects.filter(pk__in=[event.pk for event in events]).values_list("seq", "data")


def _handoffs(project_id: int, events: list[_Event]) -> Keys:
    # This includes handoffs that are no longer searchable, whose entries must be removed.
    handoffs = Handoff.objects.filter(pk__in={event.handoff_id for event in events})
    return {HANDOFF: handoffs.values_list("seq", flat=True)}


def _decisions(project_id: int, events: list[_Event]) -> Keys:
    return {DECISION: [int(data["ref"].removeprefix("D-")) for _, data in _data_of(events)]}


def _memory(project_id: int, events: list[_Event]) -> Keys:
    keys = []
    for seq, data in _data_of(events):
        # Only a key's latest value is searchable, so the previous version's entry must be removed.
        versions = MemoryVersion.objects.filter(project_id=project_id, namespace=data["namespace"], key=data["key"])
        keys += [seq, *versions.filter(version=data["version"] - 1).values_list("seq", flat=True)]
    return {MEMORY: keys}


def _whole_tasks(project_id: int, events: list[_Event]) -> Keys:
    tasks = [event.task_id for event in events if event.task_id]
    return {
        TASK: tasks,
        HANDOFF: Handoff.objects.filter(task__in=tasks).exclude(HAS_CONTENT).values_list("seq", flat=True),
        **{subject: _keys(subject, task__in=tasks) for subject in (DECISION, QUESTION, COMMENT)},
    }


# One function for each value of `reindexes` in the table of event types.
CHANGED_ENTRIES: dict[Reindex, Callable[[int, list[_Event]], Keys]] = {
    "new_handoff": lambda _, events: {HANDOFF: [event.seq for event in events]},
    "handoff": _handoffs,
    "question": lambda _, events: {QUESTION: _keys(QUESTION, pk__in={event.review_id for event in events})},
    "comment": lambda _, events: {COMMENT: [event.seq for event in events]},
    "decision": _decisions,
    "memory": _memory,
    "deleted_memory": lambda _, events: {MEMORY: [seq for _, data in _data_of(events) for seq, _ in data["blanked"]]},
    "task": lambda _, events: {TASK: [event.task_id for event in events if event.task_id]},
    "whole_task": _whole_tasks,
}


def _write(project_id: int, entries: dict[int, str], start: Place, end: Place, erasures: int = 0) -> bool:
    """Store the entries and move the project's position from `start` to `end`. Return whether that was done.

    Nothing is stored if another process has moved on from `start`, because these entries may then be out of date.
    """
    with transaction.atomic(), connection.cursor() as cursor:
        if not start.seq:
            cursor.execute(
                "INSERT INTO handrail_search_progress VALUES (%s, 0, '', 0, NULL) ON CONFLICT DO NOTHING", [project_id]
            )
        cursor.execute(
            "UPDATE handrail_search_progress SET seq = %s, hash = %s, unswept = unswept + %s"
            " WHERE project = %s AND seq = %s AND hash = %s",
            [*end, erasures, project_id, *start],
        )
        if is_ours := bool(cursor.rowcount):
            combined.keep_up(project_id, entries)
            index.put(entries)
        return is_ours


def _reset_project(project_id: int, place: Place) -> None:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(
            "DELETE FROM handrail_search_progress WHERE project = %s AND seq = %s AND hash = %s", [project_id, *place]
        )
        if cursor.rowcount:
            index.forget(project_id)
            combined.forget(project_id)


def unswept_erasures() -> list[tuple[int, int]]:
    """Return the id of each project whose indexed erasures are still to be scrubbed, and their number."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT project, unswept FROM handrail_search_progress WHERE unswept > 0")
        return list(cursor.fetchall())


def mark_swept(erasures: list[tuple[int, int]]) -> None:
    """Take what `unswept_erasures` returned. A project that has had another erasure since then stays due."""
    with connection.cursor() as cursor:
        for row in erasures:
            cursor.execute("UPDATE handrail_search_progress SET unswept = 0 WHERE project = %s AND unswept = %s", row)
