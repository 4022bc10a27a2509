"""A task's constraints come from its approved transfers. Each one stands until a person lifts it."""

from collections.abc import Sequence
from typing import Any

from handoffs.compare.drift import absent
from handoffs.db import compiled_queries
from handoffs.db.compiled_queries import Batch, CompiledQuery, Param
from handoffs.models import Constraint, Handoff, Task

# Every constraint that a task has had, as `(text, lifted_at)`.
Known = Sequence[Sequence[Any]]
_KNOWN = CompiledQuery(lambda: Constraint.objects.filter(task=Param("task")).values_list("text", "lifted_at"))


def standing(task: Task) -> list[Constraint]:
    # Load little of the handoff: its document holds all of its constraints, and would be read once for each of them.
    rows = task.constraints.filter(lifted_at=None).select_related("handoff")
    return list(rows.only("task", "text", "lifted_at", "handoff__number", "handoff__sender"))


def load_known(task: Task) -> Known:
    return _KNOWN.values(task=task)


def read_known(batch: Batch, task: Task) -> Known:
    return batch.values(_KNOWN, task=task)


def new_among(known: Known, texts: Sequence[str]) -> list[str]:
    """Return the texts that the task does not have yet. A lifted constraint stays lifted, whoever repeats it."""
    return absent(texts, [text for text, _ in known]) if texts else []


def lifted_among(task: Task, texts: Sequence[str]) -> list[str]:
    """Return the texts that would not apply if a handoff with them were approved, because a person has lifted them."""
    known = load_known(task) if texts else []
    not_standing = absent(texts, [text for text, lifted_at in known if lifted_at is None])
    new = set(absent(not_standing, [text for text, _ in known]))
    return [text for text in not_standing if text not in new]


def added_by(transfer: Handoff) -> list[Constraint]:
    """Return the unsaved constraints that approving this transfer would add."""
    return _rows(transfer, new_among(load_known(transfer.task), transfer.obligations.constraints))


def insert(transfer: Handoff, texts: Sequence[str]) -> None:
    compiled_queries.insert(*_rows(transfer, texts))


def _rows(transfer: Handoff, texts: Sequence[str]) -> list[Constraint]:
    return [Constraint(task=transfer.task, handoff=transfer, text=text) for text in texts]
