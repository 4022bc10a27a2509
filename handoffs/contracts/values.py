"""Finding a contract's field in a document."""

import json
import re
from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple

from handoffs.document import Document, is_blank
from handoffs.parsing.dates import read_date, read_moment
from handoffs.parsing.documents import DOCUMENT
from handoffs.parsing.scalars import fold_key


class Found(NamedTuple):
    value: Any
    place: str  # `arguments`, `fields`, `state`, `constraints`, or `document` for a built-in field


class Values:
    """A document's values by name, however the name is spelt."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._arguments: dict[str, Any] = document.arguments if isinstance(document.arguments, dict) else {}
        stated = (text.split(":", 1) for text in document.constraints if ":" in text)
        # Later entries win, so the arguments that an action will really run with override what its sender says
        # elsewhere.
        places = {
            "constraints": {name: text.strip() for name, text in stated},
            "state": document.state,
            "fields": document.fields,
            "arguments": self._arguments,
        }
        self._named = {
            fold_key(name): Found(value, place)
            for place, values in places.items()
            for name, value in values.items()
            if not is_blank(value)
        }

    @cached_property
    def _own(self) -> dict[str, Any]:
        return self.document.as_json()

    @cached_property
    def _spellings(self) -> dict[str, list[Any]]:
        found = defaultdict(list)
        for name, value in self._arguments.items():
            if not is_blank(value):
                found[fold_key(name)].append(value)
        return found

    def find(self, name: str, within: str | None = None) -> Found | None:
        """Return the value and its place, or None if it is missing, null, blank or empty.

        With `within="arguments"` the name must match exactly, because only the exact name reaches the tool.
        """
        if within:
            found = Found(self._arguments.get(name), within)
        elif (name := fold_key(name)) in DOCUMENT.names:
            found = Found(self._own.get(DOCUMENT.names[name]), "document")
            if self.document.kind == "action" or found.value is None:
                found = self._named.get(name, found)
        elif name in self._named:
            found = self._named[name]
        else:
            return None
        value = found.value
        return None if is_blank(value) or (isinstance(value, list) and all(map(is_blank, value))) else found

    def get(self, name: str) -> Any:
        found = self.find(name)
        return found.value if found else None

    def spelt_like(self, name: str) -> list[Any]:
        """Return every argument with any spelling of this name. Given `Amount` and `amount`, a tool may read either."""
        return self._spellings.get(fold_key(name), []) if self.document.kind == "action" else []


def coerce_to_schema(value: Any, schema: dict[str, Any] | None) -> Any:
    """Convert a value to the type and format that its schema asks for. Raise `ValueError` for an ambiguous date."""
    schema = schema or {}
    if schema.get("type") == "string" and isinstance(value, int | float):
        value = json.dumps(value)
    if not isinstance(value, str):
        return value
    value = value.strip()
    if schema.get("format") == "date":
        return read_date(value).isoformat()
    if schema.get("format") == "date-time":
        return read_moment(value).isoformat().replace("+00:00", "Z")
    # The YAML reader keeps `10.50` as text in case it is a version, but here the schema asks for a number.
    if schema.get("type") in ("number", "integer") and re.fullmatch(r"-?(0|[1-9][0-9]{0,14})\.[0-9]{1,15}0", value):
        return value if re.fullmatch(r"-?[1-9][0-9]{0,2}\.[0-9]{3}", value) else float(value)
    return value


def in_words(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
