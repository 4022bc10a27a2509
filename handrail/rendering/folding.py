"""Folding of long text: the beginning is shown, and the rest goes in a `<details>` element.

That element opens without JavaScript, and the browser's find-in-page opens it too.
"""

from django.utils.safestring import SafeString, mark_safe

from handrail.rendering.text import UNSEEN, counted, untrusted

WIDTH = 80
ROWS = 10


def rows_in(text: str) -> int:
    """Estimate how many lines the text takes on a page."""
    return text.count("\n") + 1 + len(text) // WIDTH


def is_long(text: str, rows: int = ROWS) -> bool:
    """Return whether the text is worth folding, which it is when the fold would hide at least as much as is shown."""
    return rows_in(text) > 2 * rows


def split(text: str, rows: int = ROWS) -> tuple[str, str]:
    """Split the text into the part to show and the part to fold, at a line break or else between words."""
    if not is_long(text, rows):
        return text, ""
    end = 0
    for line in text[: rows * WIDTH].split("\n")[:-1]:
        rows -= rows_in(line)
        if rows < 0:
            rows += rows_in(line)
            break
        end += len(line) + 1
    if rows > ROWS // 2:
        room = end + rows * WIDTH * 2 // 3
        end = text.rfind(" ", (end + room) // 2, room) + 1 or room
    return text[:end], text[end:]


def size_of(text: str) -> str:
    lines = text.removesuffix("\n").count("\n") + 1
    characters = counted(len(text), "character")
    return f"{counted(lines, 'line')}, {characters}" if lines > 1 else characters


def warning_about(text: str) -> str:
    """Return a warning if the text has hidden characters, so that they cannot go unnoticed inside a fold."""
    hidden = len(UNSEEN.findall(text))
    return f' <span class="flagged bad">with {counted(hidden, "hidden character")}</span>' if hidden else ""


def fold(html: str, *, holds: str, source: str) -> str:
    return f'<details class="rest"><summary>The rest: {holds}{warning_about(source)}</summary>{html}</details>'


def folded(text: str) -> SafeString:
    """Render plain text, folded if it is long. No markup in it is interpreted."""
    first, rest = split(text)
    more = fold(_prose(rest), holds=size_of(rest), source=rest) if rest else ""
    return mark_safe(_prose(first) + more)


def _prose(text: str) -> str:
    return f'<div class="prose">{untrusted(text)}</div>'
