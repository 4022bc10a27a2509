"""Reads a tool's arguments as a flat list of named values, whatever their nesting and style of spelling."""

import re
from collections import deque
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from handoffs.text import fold

MOST_READ = 400
Path = tuple[str | int, ...]
_BOUNDARY = re.compile(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# A name that ends in one of these refers to a record, as `order_id` and `invoiceNumber` do.
_ID_WORDS = frozenset({"id", "uuid", "guid", "number", "no", "num", "nr", "ref", "reference", "key", "arn", "iid"})
# Alone, these names say nothing without the name of the object that holds them.
_NEEDS_PARENT = _ID_WORDS | {"name", "value", "code", "address"}
_WRAPPERS = frozenset({"input", "params", "parameters", "args", "arguments", "request", "data", "body", "payload"})
_PRIVATE = re.compile(
    r"\b(pass(word|wd|phrase|code)|pwd|secret|token|credential|authorization|auth|cookie|pin|otp|cvv|cvc|ssn|pan"
    r"|(api|access|private|signing) ?key|card (number|no)|social security|passport|tax id|birth|dob)s?\b"
)
_PLUMBING = re.compile(
    r"\b(idempoten\w+|nonce|timeout|timestamp|cursor|etag|headers|api version"
    r"|(trace|span|correlation|call|session|run|client request) id)\b"
)


def words_of(name: str) -> list[str]:
    """Split `orderId`, `order_id` or `Order-ID` into `order` and `id`."""
    return [fold(word) for word in _BOUNDARY.split(name[:100]) if word]


def singular(word: str) -> str:
    if word.endswith(("sses", "ches", "xes")):
        return word[:-2]
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    return word[:-1] if word.endswith("s") and len(word) > 2 and not word.endswith(("ss", "tus", "is")) else word


@dataclass(frozen=True)
class Argument:
    """One text, number or boolean, at any depth of the arguments."""

    path: Path
    value: str | int | float | bool

    @cached_property
    def names(self) -> list[list[str]]:
        return [words for step in self.path if isinstance(step, str) and (words := words_of(step))]

    @cached_property
    def words(self) -> list[str]:
        """The words of its name. Those of `customer.id` are the same as those of `customer_id`."""
        *parents, own = self.names or [[]]
        if parents and len(own) == 1 and own[0] in _NEEDS_PARENT and " ".join(parents[-1]) not in _WRAPPERS:
            return [*parents[-1], *own]
        return own

    @property
    def is_id(self) -> bool:
        return bool(self.words) and singular(self.words[-1]) in _ID_WORDS

    @cached_property
    def label(self) -> str:
        """What a person would call it: `order` for `order_id`."""
        return " ".join(self.words[:-1] if self.is_id and self.words[1:] else self.words)

    @cached_property
    def noun(self) -> str:
        """The last word of its label, in the singular: `order` for `purchase_order_ids`."""
        words = self.label.split()
        if words[1:] and words[-1] in ("name", "code", "slug"):
            words.pop()
        return singular(words[-1]) if words else ""

    @property
    def is_listed(self) -> bool:
        return any(isinstance(step, int) for step in self.path)

    @cached_property
    def is_incidental(self) -> bool:
        """Whether it is private, as a password is, or says nothing about the request, as a trace id does."""
        spelt = " ".join(word for words in self.names for word in words)
        return bool(_PRIVATE.search(spelt) or _PLUMBING.search(spelt))

    @property
    def is_private(self) -> bool:
        return bool(_PRIVATE.search(" ".join(word for words in self.names for word in words)))

    @property
    def text(self) -> str:
        return as_text(self.value)


def as_text(value: str | int | float | bool) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e16 else value)


def flatten(arguments: Any) -> list[Argument]:
    """Return the values that are not blank, the least nested first. Only the first `MOST_READ` parts are read."""
    found: list[Argument] = []
    waiting: deque[tuple[Path, Any]] = deque([((), arguments)])
    room = MOST_READ
    while waiting:
        path, value = waiting.popleft()
        if isinstance(value, dict | list):
            # One long list must leave room for the objects beside it.
            parts = value.items() if isinstance(value, dict) else enumerate(value[: MOST_READ // 4])
            taken = [((*path, step), part) for _, (step, part) in zip(range(room), parts, strict=False)]
            room -= len(taken)
            waiting.extend(taken)
        elif value is not None and (not isinstance(value, str) or value.strip()):
            found.append(Argument(path, value))
    return found


def locate(arguments: Any, name: str) -> tuple[Path, Any] | None:
    """Find a dotted path such as `refund.amount` or `items.0.sku`. Return its steps and its value, if it has one."""
    if isinstance(arguments, dict) and arguments.get(name) is not None:
        return (name,), arguments[name]
    path: Path = ()
    for step in name.split("."):
        if isinstance(arguments, dict) and step in arguments:
            path, arguments = (*path, step), arguments[step]
        elif isinstance(arguments, list) and re.fullmatch("[0-9]{1,6}", step) and int(step) < len(arguments):
            path, arguments = (*path, int(step)), arguments[int(step)]
        else:
            return None
    return None if arguments is None else (path, arguments)
