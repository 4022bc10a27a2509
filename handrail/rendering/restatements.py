"""Renders a restated constraint or goal beside the earlier one, with the words that change its meaning marked."""

import re
from typing import Any

from django.utils.safestring import SafeString, mark_safe

from handoffs.compare.drift import MOST_SHOWN
from handoffs.compare.meaning.kinds import WORDING
from handoffs.text import listed
from handrail.rendering.words import marked, marked_changes


def restated(flag: dict[str, Any]) -> SafeString:
    before, now, changes = flag["text"][:MOST_SHOWN], flag["now"], flag["changes"]
    old, new = (
        _places(text, [w for change in changes for w in change[side]])
        for text, side in ((before, "before"), (now, "after"))
    )
    sides = (None if old or new else marked_changes(before, now)) or (
        marked(before, old, "del"),
        marked(now, new, "ins"),
    )
    what = listed(list(dict.fromkeys(WORDING[change["what"]] for change in changes)))
    rows = (
        f'<div><dt>{name}</dt><dd><div class="prose"><bdi>{html}</bdi></div></dd></div>'
        for name, html in zip(("Before", "Now"), sides, strict=True)
    )
    return mark_safe(f'The difference is in {what}.<div class="change compared"><dl>{"".join(rows)}</dl></div>')


def _places(text: str, words: list[str]) -> list[range]:
    """Find the words. "Not" may have been read out of "don't" or "cannot"."""
    patterns = [
        r"\w*(?:not|n['’]t)" if word == "not" else re.escape(word).replace(r"\ ", r"\W+")
        for word in sorted(set(filter(None, words)), key=len, reverse=True)
    ]
    found = re.finditer(rf"(?<![A-Za-z])(?:{'|'.join(patterns)})(?![A-Za-z])", text) if patterns else ()
    return [range(*match.span()) for match in found]
