"""Long text shows its beginning. The rest is in a `<details>`, which opens without a script and for find-in-page."""

from django.utils.safestring import SafeString, mark_safe

from handrail.rendering.text import UNSEEN, counted, untrusted

WIDTH = 80
ROWS = 10


def rows_in(text: str) -> int:
    """About how many lines this takes on a page."""
    return text.count("\n") + 1 + len(text) // WIDTH


def is_long(text: str, rows: int = ROWS) -> bool:
    """Only what is worth a click is folded: at least as much again as is shown."""
    return rows_in(text) > 2 * rows


def split(text: str, rows: int = ROWS) -> tuple[str, str]:
    """What to show and what to fold, parted after a line, or else after a word."""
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
    """A fold must not be a place to hide hidden characters."""
    hidden = len(UNSEEN.findall(text))
    return f' <span class="flagged bad">with {counted(hidden, "hidden character")}</span>' if hidden else ""


def fold(html: str, *, holds: str, source: str) -> str:
    return f'<details class="rest"><summary>The rest: {holds}{warning_about(source)}</summary>{html}</details>'


def folded(text: str) -> SafeString:
    """Text that is never interpreted."""
    first, rest = split(text)
    more = fold(_prose(rest), holds=size_of(rest), source=rest) if rest else ""
    return mark_safe(_prose(first) + more)


def _prose(text: str) -> str:
    return f'<div class="prose">{untrusted(text)}</div>'
