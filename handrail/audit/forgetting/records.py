"""Reads the text in a project's rows, and finds the mentions in it.

The tables and columns come from the models, not from a list, so a new one is searched without anyone remembering to
add it. The search index is not used, because it leaves out many fields.
"""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from django.apps import apps
from django.db.models import CharField, Model, QuerySet, TextField
from django.db.models.functions import Cast

from decisions.audit.erase.blanks import ERASED, is_structure
from handoffs.encryption import EncryptedTextField
from handoffs.models import Event, File, MemoryVersion, Person, Project, Task
from handoffs.models.fields import ExactJSONField
from handrail.audit.forgetting.state import Mention
from handrail.audit.forgetting.terms import Terms
from handrail.models import IdempotencyKey

Path = tuple[str, ...]

# Secrets, and copies of other columns.
_SKIPPED = frozenset(
    {"password", "encrypted", "masking_key", "folded_text", "folded_author", "folded_ref", "headline", "vocabulary"}
)
_DIGEST_LENGTHS = (16, 32, 48, 64)
# These columns hold a ref, or the names of agents and accounts.
_NAMES = frozenset(
    {
        *("ref", "owner", "agents", "owner_before", "sender", "receiver", "agent", "author", "incomplete_in_a_row"),
        *("actor", "settled_by", "submitters", "required", "escalate_to", "proposed_by", "decided_by", "ended_by"),
        "revoked_by",
    }
)
_PARTLY_KEPT = frozenset({"data", "detail", "edit", "outcome", "ending", "attempts"})  # see `blanks.blank`
_KEPT_OF_A_DOCUMENT = ("kind", "task_ref", "from", "to")
_OWN_SENTENCES = ("closing", "why")  # Handrail writes these, and names accounts in them
_NOUNS = {"review": "card", "memory version": "memory", "person": "account"}


def text_columns(model: type[Model]) -> list[str]:
    def holds_text(field: Any) -> bool:
        if isinstance(field, CharField):
            is_fixed = field.choices or field.primary_key or field.name in ("type", "kind", "state", "verdict")
            return not is_fixed and field.max_length not in _DIGEST_LENGTHS
        return isinstance(field, TextField | ExactJSONField) and not isinstance(field, EncryptedTextField)

    return [field.name for field in model._meta.fields if holds_text(field) and field.name not in _SKIPPED]


@cache
def task_tables() -> dict[type[Model], str]:
    """Return the tables whose rows belong to a task, each with the lookup that leads to it. Events are left out."""
    tables = _linked({"task": "task", "handoff": "handoff__task", "review": "review__task"})
    return {Task: "pk"} | {model: lookup for model, lookup in tables.items() if model is not Event}


@cache
def other_tables() -> dict[type[Model], str]:
    """Return a project's other tables, except those found through its events, and one of digests and ids."""
    tables = _linked({"project": "project", "destination": "destination__project"})
    left_out = {*task_tables(), Event, MemoryVersion, File, IdempotencyKey}
    own: dict[type[Model], str] = {Project: "pk", Person: "memberships__project"}
    return own | {model: lookup for model, lookup in tables.items() if model not in left_out}


def _linked(lookups: dict[str, str]) -> dict[type[Model], str]:
    found = {}
    for model in apps.get_models():
        links = {field.name for field in model._meta.fields if field.is_relation}
        if text_columns(model) and (link := next((name for name in lookups if name in links), None)):
            found[model] = lookups[link]
    return found


def noun_of(model: type[Model]) -> str:
    name = "person" if model is Person else str(model._meta.verbose_name)
    return _NOUNS.get(name, name)


class Reader:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        # A reviewer who has the same name is on every task that they decided. That is no reason to erase those tasks.
        self._accounts = [name for name in Person.objects.values_list("username", flat=True) if terms.excerpt(name)]
        self.accounts_met: set[str] = set()

    def matching(self, rows: QuerySet[Any], *wanted: str) -> Iterator[tuple[tuple[Any, ...], dict[Path, Mention]]]:
        """For each row with mentions, yield its `wanted` values, and its mentions by their column and keys."""
        columns, meta = text_columns(rows.model), rows.model._meta
        raw = [Cast(name, TextField()) for name in columns]  # JSON is parsed only if it may match
        for values in rows.order_by().values_list(*wanted, *raw).iterator(chunk_size=50):
            texts = values[len(wanted) :]
            if not self.terms.may_be_in("\n".join(filter(None, texts))):
                continue
            mentions: dict[Path, Mention] = {}
            for name, text in zip(columns, texts, strict=True):
                if text and self.terms.may_be_in(text):
                    value = json.loads(text) if isinstance(meta.get_field(name), ExactJSONField) else text
                    mentions |= self._in_column(rows.model, name, value)
            if mentions:
                yield values[: len(wanted)], mentions

    def _in_column(self, model: type[Model], column: str, value: Any) -> Iterator[tuple[Path, Mention]]:
        # Handrail chose the outermost keys of these, so a person called Key or Page is not found in all of them.
        has_own_keys = column in ("document", "actor", *_PARTLY_KEPT)
        for keys, text in _texts(value, (), with_keys=not has_own_keys):
            stays = _stays(column, keys)
            if stays and text in self._accounts:
                self.accounts_met.add(text)
                continue
            if (keys[-1] if keys else column) in _OWN_SENTENCES:
                for account in self._accounts:
                    text = " ".join("" if word.strip(".,:") == account else word for word in text.split(" "))
            if text != ERASED and (excerpt := self.terms.excerpt(text)):
                field = ".".join(keys[:3]) if keys and has_own_keys else ".".join((column, *keys[:2]))
                place = f"{noun_of(model)}: {field.replace('_', ' ')[:80]}"
                yield (column, *keys), Mention(place=place, excerpt=excerpt, stays=stays)

    def in_task(self, task: Task) -> list[Mention]:
        rows = [model._default_manager.filter(**{lookup: task.pk}) for model, lookup in task_tables().items()]
        rows.append(task.events.all())
        return [mention for each in rows for _, mentions in self.matching(each) for mention in mentions.values()]


def _texts(value: Any, keys: Path, *, with_keys: bool = True) -> Iterator[tuple[Path, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            if with_keys:
                yield keys, key
            yield from _texts(item, (*keys, key))
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, keys, with_keys=with_keys)
    elif isinstance(value, str | int) and not isinstance(value, bool):
        yield keys, str(value)


def _stays(column: str, keys: Path) -> bool:
    if column == "document":
        return bool(keys) and keys[0] in _KEPT_OF_A_DOCUMENT
    return column in _NAMES or (column in _PARTLY_KEPT and is_structure(keys))
