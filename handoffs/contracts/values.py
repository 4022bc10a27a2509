"""Finding a contract's field in a document."""

import json
import re
from functools import cached_property
from typing import Any

from handoffs.document import Document, is_blank
from handoffs.reading.dates import read_date, read_moment
from handoffs.reading.documents import DOCUMENT
from handoffs.reading.scalars import squash


class Values:
    """A document's values by name, however the name is spelt."""

    def __init__(self, document: Document) -> None:
        self.document = document

    @cached_property
    def _own(self) -> dict[str, Any]:
        return self.document.as_json()

    @cached_property
    def _named(self) -> dict[str, Any]:
        document = self.document
        stated = dict(text.split(":", 1) for text in document.constraints if ":" in text)
        arguments = document.arguments if isinstance(document.arguments, dict) else {}
        # The last wins: what an action will really run with outranks what its sender says beside it.
        sources = ({name: text.strip() for name, text in stated.items()}, document.state, document.fields, arguments)
        return {squash(name): value for source in sources for name, value in source.items() if not is_blank(value)}

    def get(self, name: str) -> Any:
        """None if it is missing, null, blank or empty."""
        name = squash(name)
        own = self._own.get(DOCUMENT.names[name]) if name in DOCUMENT.names else None
        value = self._named.get(name, own) if self.document.kind == "action" or own is None else own
        return None if is_blank(value) or (isinstance(value, list) and all(map(is_blank, value))) else value


def as_meant(value: Any, schema: dict[str, Any] | None) -> Any:
    """The value as its schema means it. Raises ValueError for a date that cannot be read one way only."""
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
    # The YAML reader keeps `10.50` as text, in case it is a version; here a number is plainly meant.
    if schema.get("type") in ("number", "integer") and re.fullmatch(r"-?(0|[1-9][0-9]{0,14})\.[0-9]{1,15}0", value):
        return value if re.fullmatch(r"-?[1-9][0-9]{0,2}\.[0-9]{3}", value) else float(value)
    return value


def in_words(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
