"""Keeps a copy of every project's index entries on shared shelves, in an installation that has many projects.

Each shelf costs a lookup, so a search of hundreds of projects on their own shelves takes hundreds. The combined shelves
hold the same entries as if they were one project's, in the order in which they were made. A copy's key is the id of the
row that numbers its object: see `Subject.numbered_in`.

A project's `uncopied`, in the table of progress, is NULL while the project has no copies. Once it is set, the indexer
writes a copy with each entry, and `copy_older` works down through the entries that were there before. Their ids are at
most `uncopied`, which ends at 0. Both writers lock that row, so a copy always holds the same words as its entry.
"""

from collections import defaultdict
from functools import cache
from typing import Any

from django.db import connection, transaction

from handoffs.db.compiled_queries import CompiledQuery, IsAmong, Param
from handrail.search import index
from handrail.search.subjects import SUBJECTS, Subject

PROJECT_ID = 0  # The combined shelves are those of this id, which no project has.
FEW_PROJECTS = 30  # Up to this many, the copies would save too little time to be worth their room.
_BY_CODE = {subject.code: subject for subject in SUBJECTS.values()}


def copies_of(project_id: int, entries: dict[int, str]) -> dict[int, str]:
    """Return a copy of each of the project's entries. The copy of a removal is a removal."""
    by_code = defaultdict[int, dict[int, int]](dict)
    for entry_id in entries:
        code, key = index.code_and_key(entry_id)
        by_code[code][key] = entry_id
    return dict(
        index.moved(ids[key], entries[ids[key]], PROJECT_ID, number)
        for code, ids in by_code.items()
        for key, number in _numbers_of(_BY_CODE[code]).values(project_id=project_id, keys=list(ids))
    )


def originals(subject: Subject, numbers: list[int]) -> list[tuple[int, int]]:
    """Take the keys of copies, and return the project's id and the key of each original, newest first."""
    rows = _originals_of(subject).values(numbers=numbers) if numbers else []
    return [(project_id, key) for _, project_id, key in sorted(map(tuple, rows), reverse=True)]


@cache
def _numbers_of(subject: Subject) -> CompiledQuery[Any]:
    rows = subject.numbered_in._default_manager.filter(IsAmong(subject.key, "keys"), project=Param("project_id"))
    return CompiledQuery(lambda: rows.values_list(subject.key, "pk"))


@cache
def _originals_of(subject: Subject) -> CompiledQuery[Any]:
    rows = subject.numbered_in._default_manager.filter(IsAmong("pk", "numbers"))
    return CompiledQuery(lambda: rows.values_list("pk", "project_id", subject.key))


def unfinished() -> list[int]:
    """Return the ids of the projects that have entries with no copy."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT project FROM handrail_search_progress WHERE uncopied IS NULL OR uncopied > 0")
        return [project_id for (project_id,) in cursor.fetchall()]


def has_begun(project_id: int) -> bool:
    """The caller must have locked the project's row of progress."""
    return _uncopied(project_id) is not None


def copy_older(project_id: int, size: int) -> int:
    """Copy the newest of the project's entries that have no copy, up to about `size` characters. Return how many."""
    with transaction.atomic(), connection.cursor() as cursor:
        first, last = index.ids_of(project_id)
        cursor.execute(
            "UPDATE handrail_search_progress SET uncopied = coalesce(uncopied, %s) WHERE project = %s",
            [last, project_id],
        )
        entries, left = dict[int, str](), _uncopied(project_id)
        while left and size > 0:
            some = index.newest_between(first, left)
            entries |= some
            size -= sum(map(len, some.values()))
            left = min(some, default=1) - 1
        index.put(copies_of(project_id, entries))
        cursor.execute("UPDATE handrail_search_progress SET uncopied = %s WHERE project = %s", [left, project_id])
    return len(entries)


def start_again() -> None:
    """Remove every copy. Once a project's log has been replaced, nothing tells its copies from the others."""
    with connection.cursor() as cursor:
        cursor.execute("UPDATE handrail_search_progress SET uncopied = NULL")
    index.forget(PROJECT_ID)


def _uncopied(project_id: int) -> int | None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT uncopied FROM handrail_search_progress WHERE project = %s", [project_id])
        return next((uncopied for (uncopied,) in cursor.fetchall()), None)
