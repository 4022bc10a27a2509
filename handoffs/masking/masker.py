"""Replaces the personal data in JSON values with masks, and collects the originals."""

import hmac
import json
import re
from base64 import b32encode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from handoffs.actions.identifiers import CODE_NOUNS
from handoffs.masking.finding import Found, find
from handoffs.masking.settings import steps_of
from handoffs.masks import MASK, Originals, as_text, unmasked
from handoffs.parsing.scalars import fold_key
from handoffs.text import pieces

# Names, states, times and hashes in a document, which Handrail acts on.
_STRUCTURE = frozenset(
    {
        *(
            (name,)
            for name in ("kind", "task_ref", "from", "to", "tool", "phase", "previous", "occurred_at", "checksum")
        ),
        *(("checks", "result"), ("checks", "checked_at"), ("sources", "access"), ("open_questions", "resolver")),
        *(("artifacts", "sha256"), ("artifacts", "file"), ("observations", "confidence"), ("run", "trace_id")),
        *(("run", "fields", "call_id"), ("run", "fields", "call_path"), ("run", "context", "role")),
    }
)
_RUN_IDS = frozenset(("run", name) for name in ("id", "thread_id", "turn_id"))
_FREE = frozenset({"arguments", "state", "quality", "fields"})  # the parts of a document whose keys its sender chose
_EXACT = frozenset({("arguments",), ("operation_key",)})
_QUOTED_PAIR = re.compile(r"""(["'])([\w -]{1,60}+)\1 {0,2}: {0,2}(["'])((?:(?!\3)[^\\\n]|\\.){1,2000}+)\3""")
MOST_REPEATED = 200


@dataclass(frozen=True)
class _Place:
    path: tuple[str, ...] = ()  # of keys; a list's items have the path of the list
    in_document: bool = False
    is_free: bool = True  # its keys are content, and can name a field to mask
    is_named: bool = False  # it is in a field that the project names
    is_exact: bool = False  # it will be run, so a mask that arrives in it must not pass for the value

    @property
    def is_code(self) -> bool:
        """If a sender could choose what is masked in a command, it could hide part of the command from the reviewer."""
        return "arguments" in self.path[:1] and any(fold_key(key) in CODE_NOUNS for key in self.path)


_Change = Callable[[Any, _Place], Any]


class Masker:
    """Masks the values of one request. `originals` holds what each of its masks stands for."""

    def __init__(self, key: bytes, settings: Mapping[str, Sequence[str]], known: Originals | None = None) -> None:
        self._key, self._kinds, self._regions = key, settings.get("kinds", ()), settings.get("phone_regions", ())
        self._fields = frozenset(steps_of(field) for field in settings.get("fields", ()))
        self._lengths = {len(steps) for steps in self._fields}
        self.originals: dict[str, Any] = dict(known or {})
        self.copied: list[str] = []  # the masks that arrived in an action's arguments or operation key

    def value(self, value: Any, *path: str) -> Any:
        """Mask any JSON value. Masks in it stay, so that an agent can repeat what it was told."""
        place = _Place()
        for key in path:
            place = self._inside(place, key)
        return self._mask(value, place)

    def document(self, stored: dict[str, Any]) -> dict[str, Any]:
        masked: dict[str, Any] = self._mask(stored, _Place(in_document=True, is_free=False))
        return masked

    def edit(self, changes: dict[str, Any]) -> Any:
        """Mask the parts of a document that a reviewer replaces. Masks in them stay."""
        return self._mask(changes, _Place(is_free=False))

    def keyed(self, text: str) -> str:
        """Return a digest that may be stored in place of one of unmasked content."""
        return self._digest("content", text)

    def operation_key(self, key: str) -> str:
        """Return a stand-in that does not depend on what is masked, so that new settings cannot free the key."""
        return f"masked:{self.keyed(key)}"

    def _digest(self, *parts: Any) -> str:
        return b32encode(hmac.digest(self._key, json.dumps(parts).encode(), "sha256")).decode().lower()[:40]

    def field_mask(self, value: Any) -> str:
        return self._mask_for(value, "masked", " ".join(pieces(as_text(value))))

    def _mask(self, value: Any, place: _Place) -> Any:
        masked = self._walk(value, place, self._mask_one)
        # A name that was masked in its field is often in the summary too, where nothing else would find it.
        repeatable = [
            (text, mask if isinstance(original, str) else None)
            for mask, original in self.originals.items()
            if len(text := as_text(original)) >= (6 if text.isdecimal() else 3)
            and not mask.startswith(("[email", "[copied"))
        ][:MOST_REPEATED]
        if not repeatable:
            return masked
        return self._walk(masked, place, lambda item, at: self._mask_repeats(item, at, repeatable), keys=False)

    def _walk(self, value: Any, place: _Place, change: _Change, *, keys: bool = True) -> Any:
        if isinstance(value, list | tuple):
            return [self._walk(item, place, change, keys=keys) for item in value]
        if isinstance(value, dict):
            entries: dict[str, Any] = {}
            for key, item in value.items():
                inner = self._inside(place, key)
                name = self._mask_text(key, _Place(is_exact=place.is_exact)) if keys and place.is_free else key
                while name in entries:  # One key was a value, and another was its mask.
                    name += " (2)"
                is_kept = place.in_document and inner.path in _STRUCTURE
                entries[name] = item if is_kept else self._walk(item, inner, change, keys=keys)
            return entries
        return value if value is None or isinstance(value, bool) or value == "" else change(value, place)

    def _inside(self, place: _Place, key: str) -> _Place:
        path = (*place.path, key)
        is_named = place.is_free and any(tuple(map(fold_key, path[-n:])) in self._fields for n in self._lengths)
        return _Place(
            path,
            place.in_document,
            place.is_free or key in _FREE,
            place.is_named or is_named,
            place.is_exact or (place.in_document and path in _EXACT),
        )

    def _mask_one(self, value: str | float, place: _Place) -> Any:
        if not place.is_named:
            if isinstance(value, str):
                return self._mask_text(value, place)
            return (isinstance(value, int) and value >= 100_000 and self._mask_whole(value, place)) or value
        if isinstance(value, str) and " #" in value:
            if place.is_exact:
                self.copied += MASK.findall(value)
            elif MASK.fullmatch(value):
                return value
            else:
                value = unmasked(value, self.originals)
        return self._mask_whole(value, place) or self.field_mask(value)

    def _mask_whole(self, value: str | float, place: _Place) -> str:
        """An address gets the same mask in a named field as anywhere else."""
        text = as_text(value)
        whole = next((each for each in self._find(text, place) if (each.start, each.end) == (0, len(text))), None)
        return self._mask_for(value, whole.hint, whole.normal) if whole else ""

    def _find(self, text: str, place: _Place) -> Iterator[Found]:
        # A run's ids must be masked as a task's ref is, since a thread's id is often the ref.
        label = "" if place.path in _RUN_IDS else " ".join(place.path[-2:])
        return find(text, self._kinds, label=label, regions=self._regions)

    def _mask_text(self, text: str, place: _Place) -> str:
        if len(text) < 6:
            return text
        searched, masks = _without_masks(text)
        found = list(self._find(searched, place))
        if self._fields and ":" in text and not place.is_code:
            found += self._named_in_text(searched, place)
        if place.is_exact:
            self.copied += [mask[0] for mask in masks]
            found += [Found(*mask.span(), "copied mask", mask[0]) for mask in masks]
        spans = ((each.start, each.end, each) for each in found)
        return _replaced(text, spans, lambda written, each: self._mask_for(written, each.hint, each.normal))

    def _named_in_text(self, text: str, place: _Place) -> Iterator[Found]:
        """Find named fields in JSON that is sent as text, as the result of a tool often is."""
        for pair in _QUOTED_PAIR.finditer(text):
            if (fold_key(pair[2]),) in self._fields and "\0" not in pair[4]:
                yield Found(*pair.span(4), "masked", " ".join(pieces(pair[4])))

    def _mask_repeats(self, value: Any, place: _Place, repeatable: list[tuple[str, str | None]]) -> Any:
        if not isinstance(value, str) or not (present := [pair for pair in repeatable if pair[0] in value]):
            return value
        if place.is_code or (place.in_document and place.path in _RUN_IDS):
            return value
        searched = _without_masks(value)[0]
        spans = (
            (*match.span(), mask)
            for text, mask in present
            for match in re.finditer(rf"(?<![A-Za-z0-9]){re.escape(text)}(?![A-Za-z0-9])", searched)
        )
        return _replaced(value, spans, lambda written, mask: mask or self.field_mask(written))

    def _mask_for(self, original: Any, hint: str, normal: str) -> str:
        start = f"[{hint} #{self._digest('value', normal)[:10]}"
        if original == normal:
            mask = f"{start}]"
        else:
            spelling = self._digest("spelling", original)
            mask = f"{start}-{spelling[:5]}]"
            if repr(self.originals.get(mask, original)) != repr(original):
                mask = f"{start}-{spelling}]"
        self.originals[mask] = original
        return mask


def _without_masks(text: str) -> tuple[str, list[re.Match[str]]]:
    """Blank out the masks in a text, without moving anything else."""
    masks = list(MASK.finditer(text)) if " #" in text else []
    return (MASK.sub(lambda mask: "\0" * len(mask[0]), text) if masks else text), masks


def _replaced(text: str, spans: Iterable[tuple[int, int, Any]], mask_for: Callable[[str, Any], str]) -> str:
    """Replace each span. Of two that overlap, the first and then the longer one counts."""
    parts, done = [], 0
    for start, end, detail in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done:
            parts += [text[done:start], mask_for(text[start:end], detail)]
            done = end
    return "".join(parts) + text[done:]
