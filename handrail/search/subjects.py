"""The kinds of object that can be searched ("subjects"), and which of their texts are indexed."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import F, Model, OuterRef, QuerySet, Subquery

from decisions.models import Decision, Review, ReviewKind, Verdict
from handoffs.db.id_lists import in_projects
from handoffs.models import Event, Handoff, MemoryVersion, Task
from handoffs.models.handoffs import SEEN_TWICE

# These fields are not indexed. They hold Handrail's own fixed values, times and digests.
_UNSAID = frozenset({"kind", "observed", "occurred_at", "checked_at", "checksum", "sha256", "access", "result"})
# In these fields the sender chose the keys too, so the keys are indexed with the values.
_FREE = frozenset({"arguments", "state", "quality", "fields"})
_FIRST = ("allowed_next_action", "summary", "tool", "arguments", "reason")
_LAST = ("text", "artifacts")


@dataclass(frozen=True, eq=False)
class Subject:
    name: str
    code: int  # stored in the index, so it must never change
    rows: Callable[[], QuerySet[Any]]
    key: str  # the name of a field that increases with each new row in a project
    made_at: str
    fields: tuple[str, ...]
    texts: Callable[..., Iterator[str]]  # takes the values of `fields`, and yields the most useful texts first
    plural: str = ""  # only if it is not the name plus "s"
    # Each object has a row in this model with its project and its `key`. The rows' ids give an order across projects.
    numbered_in: type[Model] = Event

    def among(self, project_id: int, keys: list[int]) -> QuerySet[Any]:
        return self.rows().filter(project_id=project_id, **{f"{self.key}__in": keys})

    def among_projects(self, keys: Mapping[int, list[int]]) -> QuerySet[Any]:
        """Return the rows with these keys, which are given by project id, in one query."""
        if len(keys) == 1:
            return self.among(*next(iter(keys.items())))
        rows = self.rows()
        return rows.filter(in_projects(rows.model, self.key, keys))


def _of_handoff(document: dict[str, Any], outcome: dict[str, Any] | None) -> Iterator[str]:
    yield from _said({name: document[name] for name in _FIRST if name in document})
    if outcome and outcome.get("by") == "people":
        yield outcome.get("reason") or ""
        if outcome.get("edited"):
            yield from _said({name: outcome.get(name) for name in ("allowed_next_action", "arguments")})
    yield from _said({name: value for name, value in document.items() if name not in _FIRST + _LAST})
    yield from _said({name: document[name] for name in _LAST if name in document})


def _said(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            if name in _FREE:
                yield from _named("", item)
            elif name not in _UNSAID:
                yield from (item,) if isinstance(item, str) else _said(item)
    elif isinstance(value, list):
        for item in value:
            yield from (item,) if isinstance(item, str) else _said(item)
    elif isinstance(value, str):
        yield value


def _named(label: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _named(f"{label}{name}: ", item)
            label = ""
    elif isinstance(value, list):
        for item in value:
            yield from _named(label, item)
            label = ""
    elif value is not None:
        yield f"{label}{value}"


def _of_any(*fields: Any) -> Iterator[str]:
    return _said(list(fields))


def _questions() -> QuerySet[Any]:
    answer = Verdict.objects.filter(review=OuterRef("pk")).order_by("-id").values("detail")[:1]
    return Review.objects.filter(kind=ReviewKind.QUESTION).annotate(reply=Subquery(answer))


def _of_question(detail: dict[str, Any], reply: dict[str, Any] | None) -> Iterator[str]:
    given = reply or {}
    return _of_any(detail.get("question"), given.get("answer"), detail.get("options"))


def _of_comment(data: dict[str, Any]) -> Iterator[str]:
    return _of_any(data.get("text"))


def _of_memory(namespace: str, key: str, value: Any) -> Iterator[str]:
    yield from _named("", value)
    yield f"{namespace}/{key}"


HANDOFF = Subject(
    "handoff",
    0,
    lambda: Handoff.objects.exclude(SEEN_TWICE).filter(seq__gt=F("task__pruned_seq")),
    "seq",
    "created_at",
    ("document", "outcome"),
    _of_handoff,
)
TASK = Subject(
    "task", 1, Task.objects.all, "id", "created_at", ("goal", "ref", "plan", "acceptance"), _of_any, numbered_in=Task
)
DECISION = Subject(
    "decision",
    2,
    Decision.objects.all,
    "number",
    "proposed_at",
    ("text", "options", "option", "reason", "link", "end_reason"),
    _of_any,
    numbered_in=Decision,
)
QUESTION = Subject("question", 3, _questions, "seq", "opened_at", ("detail", "reply"), _of_question)
COMMENT = Subject("comment", 4, lambda: Event.objects.filter(type="comment.added"), "seq", "at", ("data",), _of_comment)
MEMORY = Subject(
    "memory",
    5,
    # A plain `is_latest=True` compiles to no comparison, and SQLite would then read all of a project's memory.
    lambda: MemoryVersion.objects.filter(is_latest__in=[True]),
    "seq",
    "at",
    ("namespace", "key", "value"),
    _of_memory,
    plural="memory",
)
SUBJECTS = {subject.name: subject for subject in (TASK, HANDOFF, DECISION, QUESTION, COMMENT, MEMORY)}
