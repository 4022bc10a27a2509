"""Renders untrusted text so that every character is visible."""

import re
from html import escape

from django.utils.safestring import SafeString

from handoffs.text import HIDDEN

# A browser shows a lone carriage return as a line break but a shell does not treat it as one, so it counts as hidden.
UNSEEN = re.compile(f"{HIDDEN.pattern}|\r(?!\n)")
MOST_MARKS = 50
HIDDEN_MARK = '<mark class="hidden-character" title="A hidden character">'
_MARK = HIDDEN_MARK + "U+{:04X}</mark>"
# A link must read as where it leads, so it may have no user name before the host and no non-ASCII letters in the host.
_ADDRESS = re.compile(r"https?://[a-z0-9._:\[\]-]+(?:[/?#]\S*)?|mailto:[!-~]+", re.IGNORECASE | re.ASCII)


def untrusted(text: object) -> SafeString:
    """Render someone else's text: escape it, show its hidden characters and isolate its writing direction."""
    return SafeString(f"<bdi>{escaped(str(text))}</bdi>")


def escaped(text: str) -> str:
    if text.isascii() and text.isprintable():  # A page has hundreds of short names, and few need the search.
        return escape(text)
    marked, count = UNSEEN.subn(lambda found: _MARK.format(ord(found[0])), escape(text), count=MOST_MARKS)
    if count < MOST_MARKS:
        return marked
    # Mark the remaining characters in plain text, because a million elements would stall the browser.
    return UNSEEN.sub(_spelling, marked)


def spelled_out(text: str) -> str:
    """Like `escaped`, but with no element for any hidden character."""
    return UNSEEN.sub(_spelling, escape(text))


def _spelling(found: re.Match[str]) -> str:
    return f"⟨U+{ord(found[0]):04X}⟩"


def is_address(text: str) -> bool:
    """Return whether the text is a URL that is safe to show as a link."""
    return bool(_ADDRESS.fullmatch(text)) and not UNSEEN.search(text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
