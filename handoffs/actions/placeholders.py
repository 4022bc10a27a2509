"""Checks and fills the titles and addresses in a policy, whose placeholders stand for an agent's values."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from handoffs.actions.arguments import as_text, flatten
from handoffs.masks import has_masks
from handoffs.text import shorten

Values = Callable[[str], Any]  # gives a placeholder's value, or None if it has none
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_NAME = re.compile(r"[\w$@-]+(\.[\w$@-]+)*")
_SITE = re.compile(r"https?://([\w-]+(\.[\w-]+)*|\[[0-9a-f:]+\])(:[0-9]{1,5})?([/?#]|$)", re.IGNORECASE)
_LONGEST_LINKED = 500


def mistake_in_text(pattern: str) -> str:
    """Return what is wrong with a text's placeholders, to follow its name in an error, or an empty string."""
    for name in _PLACEHOLDER.findall(pattern):
        if not _NAME.fullmatch(name) or name == "arguments":
            return (
                f"has the placeholder `{{{shorten(name, 40)}}}`, which names no argument. "
                "Write a name or a dotted path, such as `{amount}` or `{customer.email}`."
            )
    if re.search("[{}]", _PLACEHOLDER.sub("", pattern)):
        return "has a brace that belongs to no placeholder. Write each placeholder in one pair, such as `{amount}`."
    return ""


def mistake_in_address(pattern: str) -> str:
    if mistake := mistake_in_text(pattern):
        return mistake
    if not _SITE.match(pattern):
        return (
            "must start with http:// or https:// and a host, with no user name. Placeholders can only follow the "
            "slash after the host, as in `https://shop.example/orders/{order}`."
        )
    if re.search(r"[\s\\\x00-\x1f]", pattern):
        return "has a space or a backslash, which an address cannot hold."
    return "has `.` or `..` as a step of its path. Write the path in full." if _climbs(pattern) else ""


def fill_text(pattern: str, values: Values) -> str:
    """Fill in a title. If it has placeholders and none of them has a value, return an empty string."""
    texts = {name: _in_title(values(name)) for name in _PLACEHOLDER.findall(pattern)}
    if texts and not any(texts.values()):
        return ""
    return _PLACEHOLDER.sub(lambda found: texts[found[1]] or f"(no {found[1].removeprefix('arguments.')})", pattern)


def _in_title(value: Any) -> str:
    return shorten(", ".join(each.text[:500] for each in flatten(value)), 80)


def fill_address(pattern: str, values: Values) -> str:
    """Fill in an address. Return an empty string if a value is missing, or could lead anywhere but to its own page."""
    texts = {}
    for name in _PLACEHOLDER.findall(pattern):
        value = values(name)
        text = as_text(value) if isinstance(value, str | int | float) else ""
        if not text.strip() or len(text) > _LONGEST_LINKED or has_masks(text):
            return ""
        texts[name] = quote(text, safe="", errors="replace")
    address = _PLACEHOLDER.sub(lambda found: texts[found[1]], pattern)
    return address if _SITE.match(pattern) and not _climbs(address) else ""


def _climbs(address: str) -> bool:
    # Browsers read `%2E` as a dot. Some servers also read `%2F` and `%5C` as slashes, or drop what follows a semicolon.
    steps = re.split(r"[/\\]", unquote(unquote(urlsplit(address).path)))
    return any(step.partition(";")[0] in (".", "..") for step in steps)
