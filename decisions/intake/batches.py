"""Submit several handoffs under one lock. Each is judged as if it had come alone, and a refusal undoes only its own.

Handoffs that cannot affect each other's judgement go through each stage together: all are loaded, then all are
decided, and then all are written, in the order in which they came.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Generic, TypeVar

from decisions.intake import loading
from decisions.intake.screening import Prepared
from decisions.intake.stages import Stages, run_alone, run_together
from decisions.intake.submission import submit, take_in
from handoffs import clock
from handoffs.actors import Actor
from handoffs.checks.screening import Screened
from handoffs.db.transaction import UnitOfWork, next_write, project_transaction, separate_write
from handoffs.errors import Refused
from handoffs.masks import unmasked
from handoffs.models import Handoff
from handoffs.text import fold

Result = TypeVar("Result")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Entry(Generic[Result]):
    prepared: Prepared
    by: Actor
    # It is given the handoff and whether that is new, before any later entry can change the handoff or its card.
    describe: Callable[[Handoff, bool], Result]


# It returns, for each entry, its refusal or its description.
Submit = Callable[[Sequence[Entry[Result]]], Sequence[Result | Refused]]


class _SomeRefused(Exception):
    pass


def in_one_transaction(project_id: int, write: Callable[[UnitOfWork, Submit[Result]], Outcome]) -> Outcome:
    """Call `write` under the project's lock, with a function that submits entries. No write may be in progress.

    Savepoints are slow and refusals are rare, so the first try has none. If an entry is refused, the whole transaction
    is rolled back, and `write` is called again with a function that gives each entry a savepoint.
    """
    with suppress(_SomeRefused), project_transaction(project_id) as log:
        return write(log, partial(_all_or_none, log=log))
    with project_transaction(project_id) as log:
        return write(log, partial(_one_by_one, log=log))


def submit_each(
    items: Sequence[Prepared], *, by: Actor, log: UnitOfWork, describe: Callable[[Handoff, bool], Result]
) -> list[Result | Refused]:
    """Submit handoffs inside a write that is in progress. `in_one_transaction` is faster."""
    return _one_by_one([Entry(item, by, describe) for item in items], log)


def _one_by_one(entries: Sequence[Entry[Result]], log: UnitOfWork) -> list[Result | Refused]:
    results: list[Result | Refused] = []
    for entry in entries:
        try:
            with separate_write(log):
                submitted = submit(log.project, entry.prepared, by=entry.by)
        except Refused as refusal:
            results.append(refusal)
        else:
            results.append(entry.describe(*submitted))
    return results


def _all_or_none(entries: Sequence[Entry[Result]], log: UnitOfWork) -> list[Result]:
    try:
        return [result for group in _on_separate_tasks(entries) for result in _submit_group(group, log)]
    except Refused:
        raise _SomeRefused from None


def _on_separate_tasks(entries: Sequence[Entry[Result]]) -> Iterator[list[Entry[Result]]]:
    """Split the entries, in order, into groups in which no two share a task or an `operation_key`."""
    group: list[Entry[Result]] = []
    taken: set[tuple[str, str]] = set()
    for entry in entries:
        names = _names_in(entry.prepared.screened)
        if group and not (names and taken and names.isdisjoint(taken)):
            yield group
            group, taken = [], set()
        group.append(entry)
        taken |= names
    if group:
        yield group


def _names_in(screened: Screened) -> set[tuple[str, str]]:
    """Return a handoff's task and operation key, or nothing if it may turn out to change any task."""
    document = screened.document
    if document.observed or not document.task_ref:
        return set()
    task = "task", fold(document.task_ref)
    return {task, ("key", unmasked(document.operation_key, screened.originals))} if document.operation_key else {task}


def _submit_group(group: list[Entry[Result]], log: UnitOfWork) -> list[Result]:
    documents, senders = [entry.prepared.screened.document for entry in group], {entry.by for entry in group}
    context = loading.context_of_all(documents, by=senders, log=log) if len(group) > 1 else None
    if context is None or context.any_traced:  # Taking the place of a traced twin can change any task.
        return [_submit_one(entry, log) for entry in group]
    now = clock.now()
    calls = (_in_stages(entry, context, now, log) for entry in group)
    if log.project.measures or log.project.standing_until:
        # Each must see what those before it have added to a total, or used of a standing approval.
        return [run_alone(call) for call in calls]
    return run_together(calls)


def _submit_one(entry: Entry[Result], log: UnitOfWork) -> Result:
    with next_write(log):
        submitted = submit(log.project, entry.prepared, by=entry.by)
    return entry.describe(*submitted)


def _in_stages(entry: Entry[Result], context: loading.Context, now: datetime, log: UnitOfWork) -> Stages[Result]:
    with next_write(log, now=now) as own:
        submitted = yield from take_in(entry.prepared, by=entry.by, log=own, context=context)
    yield
    return entry.describe(*submitted)
