"""Import a file of observed handoffs. Importing the same file again adds nothing."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice

from decisions.intake import trace_dedup
from decisions.intake.observation import take_in
from decisions.intake.screening import prepare
from handoffs.actors import Actor
from handoffs.db.masking import keyed
from handoffs.db.transaction import project_transaction
from handoffs.digests import digest
from handoffs.document import Document, fingerprint_of
from handoffs.models import Project
from handoffs.projects.roles import require_contributor
from handoffs.text import fold

BATCH = 200  # other writers wait for one batch, which holds the lock for about a seventh of a second
_COUNT = "INSERT INTO seen VALUES (?, 1) ON CONFLICT (content) DO UPDATE SET times = times + 1 RETURNING times"


def import_handoffs(project: Project, documents: Iterable[Document], *, by: Actor) -> Iterator[tuple[int, int]]:
    """Write in batches, and yield after each how many were read and how many of those were new."""
    named = _with_origins(documents)
    while read := dict(islice(named, BATCH)):
        batch = {origin: prepare(project, document, by=by, observed=True) for origin, document in read.items()}
        stored_as = {origin: f"import:{keyed(project, origin)}" if project.masking_key else origin for origin in batch}
        with project_transaction(project.pk) as log:
            require_contributor(log.project, by, "report a handoff")
            known = log.project.handoffs.exclude(origin="").filter(origin__in={*batch, *stored_as.values()})
            seen = set(known.values_list("origin", flat=True))
            new = {origin for origin in batch if origin not in seen and stored_as[origin] not in seen}
            may_have_twin = trace_dedup.any_traced(log.project, [each.screened.document for each in batch.values()])
            for origin, observed in batch.items():
                task = log.find_task(observed.screened.document.task_ref) if origin in new else None
                if task and task.erased_at:
                    new.remove(origin)
                elif origin in new:
                    take_in(observed, by=by, origin=stored_as[origin], log=log, may_have_twin=may_have_twin)
        yield len(batch), len(new)


def _with_origins(documents: Iterable[Document]) -> Iterator[tuple[str, Document]]:
    """Give each document an id made of its content and how often that has come before, so identical lines all count."""
    with closing(sqlite3.connect("")) as counts:  # a temporary file, so that memory does not grow with the import
        counts.execute("CREATE TABLE seen (content TEXT PRIMARY KEY, times INTEGER) WITHOUT ROWID")
        for document in documents:
            stored = document.as_json()
            parts = [fingerprint_of(stored), fold(document.task_ref), stored.get("run"), document.occurred_at]
            content = digest(parts)[:32]
            [(times,)] = counts.execute(_COUNT, [content])
            yield f"import:{content}:{times}", document
