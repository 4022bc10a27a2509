"""`python -m benchmarks.growing TASKS FIRST LAST`: copy the first tasks' rows in SQL, as writing them would take hours.

The copies have ids, refs and event numbers of their own but the same hashes, so `verify` would refuse them.
"""

import os
import sys
import threading
from collections.abc import Callable
from typing import Any

import django

# When things happened. Deadlines are not among them, or the server would begin by expiring every copy.
_TIMES = (
    "at",
    "occurred_at",
    "created_at",
    "updated_at",
    "last_occurred_at",
    "settled_at",
    "opened_at",
    "closed_at",
    "silent_since",
)


def grow(tasks: int, first: int, last: int, seconds_apart: int = 0, copies: int = 0) -> None:
    """With `seconds_apart`, the originals move into the past, so that the last of all the `copies` falls on today."""
    from django.db import connection, transaction

    from decisions.models import Review, Verdict
    from handoffs.models import Constraint, Event, Finding, Handoff, Project, Task
    from handrail.notifications.models import Cursor
    from handrail.search import indexer

    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:  # for this process only
            for setting in ("synchronous=OFF", "cache_size=-2000000", "wal_autocheckpoint=200000"):
                cursor.execute(f"PRAGMA {setting}")
    indexer.run_due(threading.Event())
    project, last_task = Project.objects.get(), Task.objects.latest("id").pk
    seqs = Event.objects.filter(task_id__lte=tasks).latest("seq").seq

    def originals(model: Any) -> str:
        rows = f"{'id' if model is Task else 'task_id'} <= {tasks}"
        return f"review_id IN (SELECT id FROM {Review._meta.db_table} WHERE {rows})" if model is Verdict else rows

    def later(column: str, seconds: int) -> str:
        if connection.vendor == "sqlite":
            return f"datetime(substr({column}, 1, 19), '{seconds} seconds') || substr({column}, 20)"
        return f"{column} + interval '{seconds} seconds'"

    def copied(model: Any, field: Any, copy: int) -> str:
        column = connection.ops.quote_name(field.column)
        if seconds_apart and field.name in _TIMES:
            return later(column, copy * seconds_apart)
        if (field.target_field if field.is_relation else field).get_internal_type() == "UUIDField":
            # Where a random UUID has its version, so that no copy meets an original.
            digits = f"replace(CAST({column} AS text), '-', '')"
            other = f"substr({digits}, 1, 12) || 'f{copy:03x}' || substr({digits}, 17)"
            return other if connection.vendor == "sqlite" else f"CAST({other} AS uuid)"
        if field.name == "task" or (model is Task and field.primary_key):
            return f"{column} + {last_task + (copy - first) * tasks}"
        if field.name == "seq":
            return f"{column} + {project.last_seq + (copy - first) * seqs}"
        return f"{column} || '-{copy}'" if field.name in ("ref", "folded_ref") else column

    if seconds_apart and first == 1:
        for kind in (Task, Handoff, Event, Review, Verdict):
            times = (field.name for field in kind._meta.concrete_fields if field.name in _TIMES)
            changes = ", ".join(f"{name} = {later(name, -copies * seconds_apart)}" for name in times)
            connection.cursor().execute(f"UPDATE {kind._meta.db_table} SET {changes} WHERE {originals(kind)}")
    index = _indexer(project.pk, tasks)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:  # building it afterwards is many times faster than adding to it
            cursor.execute("SELECT pg_get_indexdef('handrail_search_gin'::regclass)")
            (word_index,) = cursor.fetchone()
            cursor.execute("DROP INDEX handrail_search_gin")
    for copy in range(first, last + 1):
        with transaction.atomic(), connection.cursor() as cursor:
            for model in (Task, Handoff, Event, Constraint, Finding, Review, Verdict):
                meta = model._meta
                fields = [f for f in meta.concrete_fields if model is Task or f.get_internal_type() != "BigAutoField"]
                rows = originals(model)
                names = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
                values = ", ".join(copied(model, field, copy) for field in fields)
                cursor.execute(
                    f"INSERT INTO {meta.db_table} ({names}) SELECT {values} FROM {meta.db_table} WHERE {rows}"
                )
            index(last_task + (copy - first) * tasks, project.last_seq + (copy - first) * seqs)
    head = Event.objects.filter(project=project).latest("seq")
    Cursor.objects.update(seq=head.seq)  # or notifications would begin by reading every copy
    Project.objects.update(
        last_seq=head.seq, last_hash=head.hash, open_cards=Review.objects.filter(state="open").count()
    )
    with connection.cursor() as cursor:
        cursor.execute("UPDATE handrail_search_progress SET seq = %s, hash = %s", [head.seq, head.hash])
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            # The copies were given their ids, so a new task would otherwise get one of those.
            cursor.execute("SELECT setval(pg_get_serial_sequence('handoffs_task', 'id'), max(id)) FROM handoffs_task")
            cursor.execute("SET maintenance_work_mem = '512MB'")
            cursor.execute(word_index)
            cursor.execute("VACUUM ANALYZE")  # as autovacuum would have done by now


def _indexer(project_id: int, tasks: int) -> Callable[[int, int], None]:
    """Puts a copy in the search index, given how far its ids and event numbers are shifted. Words are split once."""
    from handrail.search import index
    from handrail.search.subjects import HANDOFF, TASK
    from handrail.search.words import tokens_in

    originals = [
        (subject, key, list(dict.fromkeys(tokens_in(subject.texts(*fields)))))
        for subject, rows in ((TASK, {"id__lte": tasks}), (HANDOFF, {"task_id__lte": tasks}))
        for key, *fields in subject.rows().filter(**rows).values_list(subject.key, *subject.fields)
    ]

    def put(task_shift: int, seq_shift: int) -> None:
        entries = {}
        for subject, key, tokens in originals:
            entry_id, probe = index.entry(
                project_id, subject, key + (task_shift if subject is TASK else seq_shift), "x"
            )
            shelf = probe.removesuffix("x")
            entries[entry_id] = shelf + f" {shelf}".join(tokens)
        index.put(entries)

    return put


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "handrail.settings"
    django.setup()
    grow(*map(int, sys.argv[1:]))
