"""A task's constraints come from its approved transfers. Each one stands until a person lifts it."""

from collections.abc import Collection, Iterable, Sequence
from operator import itemgetter
from typing import Any

from django.db.models import Q

from handoffs.compare.drift import absent
from handoffs.compare.meaning import versions
from handoffs.db import compiled_queries
from handoffs.db.compiled_queries import Batch, CompiledQuery, Param
from handoffs.models import Constraint, Handoff, Task

# The constraints of a task that new ones are compared with, oldest first, as `(text, lifted_at)`.
Known = Sequence[Sequence[Any]]
# A task with more than this many has only some of them compared. See `known_for`.
MOST_COMPARED = 200
_LATEST = CompiledQuery(
    lambda: (
        Constraint.objects.filter(task=Param("task"))
        .order_by("-id")
        .values_list("id", "text", "lifted_at")[: MOST_COMPARED + 1]
    )
)


def standing(task: Task) -> list[Constraint]:
    # Load little of the handoff: its document holds all of its constraints, and would be read once for each of them.
    rows = task.constraints.filter(lifted_at=None).select_related("handoff")
    return list(rows.only("task", "text", "lifted_at", "handoff__number", "handoff__sender"))


def load_known(task: Task, texts: Sequence[str]) -> Known:
    return known_for(task, texts, in_order(_LATEST.values(task=task)))


def read_latest(batch: Batch, task: Task) -> list[Sequence[Any]]:
    """Add the query to the batch. After it has run, pass the rows through `in_order` and then `known_for`."""
    return batch.values(_LATEST, task=task)


def in_order(rows: Iterable[Sequence[Any]]) -> Known:
    return [(text, lifted_at) for _, text, lifted_at in sorted(rows, key=itemgetter(0))]


def known_for(task: Task, texts: Sequence[str], latest: Known) -> Known:
    """Return the constraints to compare these texts with. For most tasks that is `latest`, which holds them all.

    Comparing meanings is slow and holds the project's lock. So a task with very many is represented by its first and
    its latest ones, those that were lifted, and those that the texts repeat exactly. A rewording of any other counts as
    a new constraint, which repeats a limit but never loses one.
    """
    if len(latest) <= MOST_COMPARED:
        return latest
    rows, half = task.constraints.values_list("id", "text", "lifted_at"), MOST_COMPARED // 2
    first = rows.order_by("id")[:half]
    last = rows.order_by("-id")[: max(half, 5 * len(texts))]  # a long list may have been reworded as a whole
    others = rows.filter(Q(lifted_at__isnull=False) | Q(text__in=set(texts)))
    return in_order({*first, *last, *others})


def new_among(known: Known, texts: Sequence[str]) -> list[str]:
    """Return the texts that the task does not have yet, in any version.

    A constraint keeps its first wording, and a lifted one stays lifted, whoever repeats it.
    """
    return _new(known, texts, binding={text for text, lifted_at in known if lifted_at is None})


def new_in(known: Known, transfer: Handoff) -> list[str]:
    """Return a transfer's new constraints. Those that its adapter passed on are not its sender's own words."""
    stated = transfer.obligations.constraints
    passed_on = {text for text, _ in known}.difference(transfer.doc.own_constraints(stated))
    return new_among(known, [text for text in stated if text not in passed_on])


def new_for_a_part(known: Known, texts: Sequence[str]) -> list[str]:
    """Return a delegation's new constraints. It may have limits of its own, so only rewordings are left out."""
    return _new(known, texts, binding=())


def _new(known: Known, texts: Sequence[str], *, binding: Collection[str]) -> list[str]:
    earlier = [text for text, _ in known]
    unknown = absent(texts, earlier) if texts else []
    repeats = versions.among(unknown, of=earlier, binding=binding, repeated=set(texts))
    return [text for text in unknown if text not in repeats]


def lifted_among(task: Task, texts: Sequence[str]) -> list[str]:
    """Return the texts that would not apply if a handoff with them were approved, because a person has lifted them."""
    known = load_known(task, texts) if texts else []
    if all(lifted_at is None for _, lifted_at in known):
        return []
    not_standing = new_among([row for row in known if row[1] is None], texts)
    new = set(new_among(known, texts))
    return [text for text in not_standing if text not in new]


def added_by(transfer: Handoff) -> list[Constraint]:
    """Return the unsaved constraints that approving this transfer would add."""
    return _rows(transfer, new_in(load_known(transfer.task, transfer.obligations.constraints), transfer))


def insert(transfer: Handoff, texts: Sequence[str]) -> None:
    compiled_queries.insert(*_rows(transfer, texts))


def _rows(transfer: Handoff, texts: Sequence[str]) -> list[Constraint]:
    return [Constraint(task=transfer.task, handoff=transfer, text=text) for text in texts]
