"""A task's constraints come from its approved transfers. Each one stands until a person lifts it."""

from collections.abc import Collection, Iterable, Sequence
from operator import itemgetter
from typing import Any

from handoffs.compare.drift import absent
from handoffs.compare.meaning import versions
from handoffs.compare.meaning.reading import LONGEST
from handoffs.db import compiled_queries, instances
from handoffs.db.compiled_queries import Batch, CompiledQuery, Param
from handoffs.models import Constraint, Handoff, Task
from handoffs.models.carried import INDEXED_CHARACTERS, TEXT_START

# The constraints of a task that new ones are compared with, oldest first, as `(text, lifted_at)`.
Known = Sequence[Sequence[Any]]
# A task with more than these has only some of them compared, and only some of them read. See `known_for`.
ALL_COMPARED, MOST_READ = 16, 200
_CLOSEST = 3
_LATEST = CompiledQuery(
    lambda: (
        Constraint.objects.filter(task=Param("task"))
        .order_by("-id")
        .values_list("id", "text", "lifted_at")[: MOST_READ + 1]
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

    Comparing meanings is slow and holds the project's lock. So a task with many is represented by those that were
    lifted, those that the texts repeat exactly, and those that are spelt most like each of the other texts. A rewording
    of any other counts as a new constraint, which repeats a limit but never loses one.
    """
    known = latest if len(latest) <= MOST_READ else _with_older(task, texts)
    if len(known) <= max(ALL_COMPARED, _CLOSEST * len(texts)):
        return known
    wordings = [text for text, _ in known]
    wanted = {*texts, *(like for text in set(texts).difference(wordings) for like in _closest(text, wordings))}
    return [(text, lifted_at) for text, lifted_at in known if text in wanted or lifted_at is not None]


def _with_older(task: Task, texts: Sequence[str]) -> Known:
    """Read the first and the latest constraints, those that were lifted, and those that the texts may repeat."""
    rows, half = task.constraints.order_by().values_list("id", "text", "lifted_at"), MOST_READ // 2
    first = rows.order_by("id")[:half]
    last = rows.order_by("-id")[: max(half, 5 * len(texts))]  # a long list may have been reworded as a whole
    repeated = rows.alias(start=TEXT_START).filter(start__in={text[:INDEXED_CHARACTERS] for text in texts})
    return in_order({*first, *last, *rows.filter(lifted_at__isnull=False), *repeated})


def _closest(text: str, wordings: list[str]) -> list[str]:
    from rapidfuzz import fuzz, process, utils

    def start_of(whole: str) -> str:
        return utils.default_process(whole[:LONGEST])

    found = process.extract(text, wordings, scorer=fuzz.token_set_ratio, processor=start_of, limit=_CLOSEST)
    return [wording for wording, *_ in found]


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
    if set(texts) <= set(earlier):
        return []
    unknown = absent(texts, earlier)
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
    return [instances.new(Constraint, task=transfer.task, handoff=transfer, text=text) for text in texts]
