"""Text, character for character."""

import re
from html import escape

from django.utils.safestring import SafeString, mark_safe

from handoffs.text import HIDDEN

# A browser shows a lone carriage return as a new line, which it is not to a shell.
UNSEEN = re.compile(f"{HIDDEN.pattern}|\r(?!\n)")
MOST_MARKS = 50
HIDDEN_MARK = '<mark class="hidden-character" title="A hidden character">'
_MARK = HIDDEN_MARK + "U+{:04X}</mark>"
# No name before the host, and no letters in it that pass for others: the address must read as where it leads.
_ADDRESS = re.compile(r"https?://[a-z0-9._:\[\]-]+(?:[/?#]\S*)?|mailto:[!-~]+", re.IGNORECASE | re.ASCII)


def untrusted(text: object) -> SafeString:
    """Someone else's text: escaped, with hidden characters shown, and its direction kept to itself."""
    return mark_safe(f"<bdi>{escaped(str(text))}</bdi>")


def escaped(text: str) -> str:
    marked, count = UNSEEN.subn(lambda found: _MARK.format(ord(found[0])), escape(text), count=MOST_MARKS)
    if count < MOST_MARKS:
        return marked
    # An element for each of a million would stall the browser.
    return UNSEEN.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", marked)


def is_address(text: str) -> bool:
    """Whether this may be a link."""
    return bool(_ADDRESS.fullmatch(text)) and not UNSEEN.search(text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
