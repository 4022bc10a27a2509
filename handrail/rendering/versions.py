"""Renders the line-by-line changes between two versions of a file."""

from django.utils.safestring import SafeString, mark_safe

from handrail.rendering.text import escaped
from handrail.rendering.words import marked_changes

MOST_PAIRS = 200
_ELEMENTS = {"added": "ins", "removed": "del", "gap": "i", "same": "span"}


def changed_lines(lines: list[tuple[str, str]]) -> SafeString:
    """Render a line diff. Where one line replaced exactly one other, the words that differ are highlighted."""
    kinds = ["same", *(kind for kind, _ in lines), "same", "same"]
    texts = [escaped(text) for _, text in lines]
    pairs = [
        index
        for index in range(len(lines))
        if kinds[index + 1 : index + 3] == ["removed", "added"]
        and kinds[index] != "removed"
        and kinds[index + 3] != "added"
    ]
    for index in pairs[:MOST_PAIRS]:
        if marked := marked_changes(lines[index][1], lines[index + 1][1], elements=("b", "b")):
            texts[index : index + 2] = marked
    html = "".join(
        f"<{_ELEMENTS[kind]}>{text}</{_ELEMENTS[kind]}>" for (kind, _), text in zip(lines, texts, strict=True)
    )
    return mark_safe(f'<pre class="diff" dir="ltr">{html}</pre>')
