"""Formats a value as exact JSON."""

import json
from typing import Any

from handoffs.text import HIDDEN
from handrail.rendering.code import MOST_LINES

MOST_INDENTED = 20_000


def has_more_parts(data: Any, most: int) -> bool:
    """Return whether `data` has more than `most` items. Lines of text count too, since code has an element per line."""
    waiting = [data]
    while waiting and most >= 0:
        part = waiting.pop()
        if isinstance(part, dict | list):
            most -= len(part)
            waiting.extend(part.values() if isinstance(part, dict) else part)
        elif isinstance(part, str):
            most -= min(part.count("\n"), MOST_LINES) // 5
    return most < 0


def exact_json(data: Any, *, indented: bool = True) -> str:
    """Return JSON with hidden characters escaped. A huge value is not indented, which could make it 60 times longer."""
    indent = 2 if indented and not has_more_parts(data, MOST_INDENTED) else None
    return HIDDEN.sub(lambda found: json.dumps(found[0])[1:-1], json.dumps(data, indent=indent, ensure_ascii=False))
