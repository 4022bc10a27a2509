"""The constraints that stand for a task."""

from collections.abc import Sequence

from handoffs.compare.drift import absent
from handoffs.db import compiled_queries
from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.models import Constraint, Handoff, Task

_KNOWN = CompiledQuery(lambda: Constraint.objects.filter(task=Param("task")).values_list("text", "lifted_at"))


def standing(task: Task) -> list[Constraint]:
    # Nothing more of the handoff: it holds all of its constraints, and is read once for each.
    rows = task.constraints.filter(lifted_at=None).select_related("handoff")
    return list(rows.only("task", "text", "lifted_at", "handoff__number", "handoff__sender"))


def new_among(task: Task, texts: Sequence[str]) -> list[str]:
    """Those that neither stand already nor were lifted. A lifted one stays lifted, whoever repeats it."""
    return absent(texts, [text for text, _ in _KNOWN.values(task=task)]) if texts else []


def lifted_among(task: Task, texts: Sequence[str]) -> list[str]:
    """Those that would not stand if a handoff with them were approved, because a person has lifted them."""
    known = _KNOWN.values(task=task) if texts else []
    not_standing = absent(texts, [text for text, lifted_at in known if lifted_at is None])
    new = set(absent(not_standing, [text for text, _ in known]))
    return [text for text in not_standing if text not in new]


def added_by(transfer: Handoff, texts: Sequence[str] | None = None) -> list[Constraint]:
    """Those that this transfer would add, unsaved."""
    new = new_among(transfer.task, transfer.obligations.constraints if texts is None else texts)
    return [Constraint(task=transfer.task, handoff=transfer, text=text) for text in new]


def add_from(transfer: Handoff, texts: Sequence[str] | None = None) -> None:
    compiled_queries.insert(*added_by(transfer, texts))
