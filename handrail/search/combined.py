"""Keeps a copy of every project's index entries on shared shelves, in an installation that has many projects.

Each shelf costs a lookup, so a search of hundreds of projects on their own shelves takes hundreds. The combined shelves
hold the same entries as if they were one project's, in the order in which they were made. A copy takes its key from
`Subject.numbered_in`. The table of copies remembers it, because pruning gives events new ids.

A project's `uncopied`, in the table of progress, is NULL while the project has no copies. Once it is set, the indexer
writes a copy with each entry, and `copy_older` works down through the entries that were there before. Entries with ids
up to `uncopied` may still lack a copy, and it is 0 when all have one. Both writers lock that row, so a copy always
holds the same words as its entry.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

from django.db import connection, transaction

from handoffs.db.compiled_queries import CompiledQuery, IsAmong, Param
from handoffs.db.id_lists import id_list
from handrail.search import index
from handrail.search.subjects import SUBJECTS, Subject

PROJECT_ID = 0  # The combined shelves are those of this id, which no project has.
FEW_PROJECTS = 30  # Up to this many, the copies would save too little time to be worth their room.
_BY_CODE = {subject.code: subject for subject in SUBJECTS.values()}


def unfinished() -> list[int]:
    """Return the ids of the projects that may have entries with no copy."""
    return [
        pk for (pk,) in _rows("SELECT project FROM handrail_search_progress WHERE uncopied IS NULL OR uncopied > 0")
    ]


def originals(subject: Subject, keys: list[int]) -> list[tuple[int, int]]:
    """Take the keys of copies, and return the project's id and the key of each original, newest first."""
    ids = id_list(index.id_of(PROJECT_ID, subject.code, key) for key in keys).sql
    rows = _rows(f"SELECT entry_id FROM handrail_search_copies WHERE copy_id IN ({ids}) ORDER BY copy_id DESC")
    return [(project_id, key) for project_id, _, key in (index.parts_of(entry_id) for (entry_id,) in rows)]


def keep_up(project_id: int, entries: dict[int, str]) -> None:
    """Do to the copies what `index.put` does to these entries. The caller must have locked the project's progress."""
    if entries and _uncopied(project_id) is not None:
        _put(project_id, entries)


def copy_older(project_id: int, size: int) -> int:
    """Copy the newest of the project's entries that have no copy, up to about `size` characters. Return how many."""
    with transaction.atomic(), connection.cursor() as cursor:
        first, last = index.ids_of(project_id)
        cursor.execute(
            "UPDATE handrail_search_progress SET uncopied = coalesce(uncopied, %s) WHERE project = %s",
            [last, project_id],
        )
        entries, left = dict[int, str](), 0
        for entry_id, words in index.entries_between(first, _uncopied(project_id) or 0):
            if size <= 0:
                left = entry_id
                break
            entries[entry_id], size = words, size - len(words)
        _put(project_id, entries)
        cursor.execute("UPDATE handrail_search_progress SET uncopied = %s WHERE project = %s", [left, project_id])
    return len(entries)


def forget(project_id: int) -> None:
    theirs = "FROM handrail_search_copies WHERE entry_id BETWEEN %s AND %s"
    with connection.cursor() as cursor:
        cursor.execute(
            f"DELETE FROM handrail_search_words WHERE rowid IN (SELECT copy_id {theirs})", index.ids_of(project_id)
        )
        cursor.execute(f"DELETE {theirs}", index.ids_of(project_id))


def _put(project_id: int, entries: dict[int, str]) -> None:
    known = dict(
        _rows(f"SELECT entry_id, copy_id FROM handrail_search_copies WHERE entry_id IN ({id_list(entries).sql})")
    )
    new = _new_ids(project_id, [each for each, words in entries.items() if words and each not in known])
    # A new copy's id is taken already only if a stale copy from a replaced log has it.
    freed = id_list([*new.values(), *(copy_id for each, copy_id in known.items() if not entries[each])]).sql
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM handrail_search_copies WHERE copy_id IN ({freed})")
        cursor.executemany("INSERT INTO handrail_search_copies (entry_id, copy_id) VALUES (%s, %s)", list(new.items()))
    index.put({copy_id: index.moved(entries[each], each, copy_id) for each, copy_id in (known | new).items()})


def _new_ids(project_id: int, entry_ids: Iterable[int]) -> dict[int, int]:
    """Return the id for the copy of each of the project's entries."""
    keys = defaultdict[int, list[int]](list)
    for _, code, key in map(index.parts_of, entry_ids):
        keys[code].append(key)
    return {
        index.id_of(project_id, code, key): index.id_of(PROJECT_ID, code, number)
        for code, some in keys.items()
        for key, number in _numbers_of(_BY_CODE[code]).values(project_id=project_id, keys=some)
    }


@cache
def _numbers_of(subject: Subject) -> CompiledQuery[Any]:
    rows = subject.numbered_in._default_manager.filter(IsAmong(subject.key, "keys"), project=Param("project_id"))
    return CompiledQuery(lambda: rows.values_list(subject.key, "pk"))


def _uncopied(project_id: int) -> int | None:
    rows = _rows(f"SELECT uncopied FROM handrail_search_progress WHERE project = {project_id:d}")
    return next((uncopied for (uncopied,) in rows), None)


def _rows(sql: str) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return list(cursor.fetchall())
