"""Looks up when matches were made, so that those of different projects and subjects can be put in order."""

from functools import cache
from typing import Any, NamedTuple

from django.db.models import TextField
from django.db.models.functions import Cast

from handoffs.db.compiled_queries import CompiledQuery
from handoffs.db.joined_rows import as_pairs, is_among_pairs
from handoffs.models import Project
from handrail.search.subjects import Subject


class Hit(NamedTuple):
    at: str  # as the database writes a time in UTC. It sorts in order, and hundreds take long to parse.
    project: Project
    subject: Subject
    key: int


def dated(subject: Subject, matches: list[tuple[Project, int]]) -> list[Hit]:
    """Turn pairs of a project and a key into hits, in the same order. A key whose row is gone gives none."""
    if not matches:
        return []
    rows = _times_of(subject).values(pairs=as_pairs((project.id, key) for project, key in matches))
    times = {(project_id, key): at for key, project_id, at in rows}
    return [Hit(at, project, subject, key) for project, key in matches if (at := times.get((project.id, key)))]


@cache
def _times_of(subject: Subject) -> CompiledQuery[Any]:
    rows = subject.rows()
    rows = rows.filter(is_among_pairs(rows.model, subject.key, "pairs"))
    return CompiledQuery(lambda: rows.values_list(subject.key, "project_id", Cast(subject.made_at, TextField())))
