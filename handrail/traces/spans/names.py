"""Cleans a span's text for use as a name or a ref. A span cannot be sent back for correction, so nothing is refused."""

import json
import re
from functools import lru_cache
from typing import Any

from handoffs.credentials import remove_credentials
from handoffs.digests import digest
from handoffs.errors import Unreadable
from handoffs.parsing import scalars
from handoffs.parsing.text import storable

_BREAKS = re.compile("[\x01-\x1f\x7f-\x9f\u2028\u2029]+")


def name(*choices: Any) -> str:
    """Return the first choice that is not empty once it has been cleaned."""
    texts = (_clean(str(choice)[:2000]) for choice in choices if type(choice) in (str, int))
    return next(filter(None, texts), "")


def ref(*choices: Any) -> str:
    found = name(*choices)
    try:
        return scalars.task_ref(found, "")
    except Unreadable:
        return found.replace("/", "-").replace(".", "-")


@lru_cache(1024)
def _clean(text: str) -> str:
    if text == "__REDACTED__":  # OpenInference's word for what it was told to hide
        return ""
    text = storable(text)
    found = scalars.text(_BREAKS.sub(" ", remove_credentials(text)[0]), "")
    # The digest keeps two long ids distinct after they are shortened.
    return found if len(found) <= scalars.MAX_NAME else f"{found[:180]}…{digest(found)[:12]}"


def parsed(text: str | None) -> Any:
    """Parse an attribute's JSON. Return None if it is absent, redacted or truncated."""
    try:
        return json.loads(text) if text else None
    except (ValueError, RecursionError):
        return None


def parsed_object(text: str | None) -> dict[str, Any]:
    return value if isinstance(value := parsed(text), dict) else {}
