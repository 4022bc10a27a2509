"""Renders a diff or a file with line numbers, highlighting and marked words, and with comments under their lines.

Each row names its line of the artifact in `data-at`, which is what a comment refers to. Numbers and signs are drawn by
CSS, so that copying the code leaves them out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import groupby, pairwise

from django.utils.safestring import SafeString, mark_safe

from handoffs.compare.patches import PatchLine
from handrail.rendering.highlighting import LONGEST_LINE, Highlighter, Span, language_of
from handrail.rendering.text import UNSEEN, counted, escaped, spelled_out, untrusted
from handrail.rendering.words import changed_ranges

GROUP = 50  # the browser lays out a group of rows only when it nears the screen; see lines.css
_ELEMENTS = {"added": "ins", "removed": "del"}
Comments = dict[int, str]  # the HTML to put under each line. A line's entry is removed once it is used.


@dataclass
class Budget:
    """How much work one page may spend on its listings. Text that is past a limit is still shown, but more plainly."""

    highlighter: Highlighter = field(default_factory=Highlighter)
    rows: int = 20_000
    drawn: int = 0
    marked_pairs: int = 1_000
    rows_with_hidden_marks: int = 200


def diff(lines: Sequence[PatchLine], path: str, comments: Comments, budget: Budget) -> SafeString:
    """Render the lines of a diff. A file gets a heading unless it is the only one and has the artifact's own path."""
    lines, rest = _within(lines, budget)
    files = [(file, list(own)) for file, own in groupby(lines, lambda line: line.file)]
    html = []
    for file, own in files:
        if file and (file != path or len(files) > 1):
            html.append(f'<p class="file">{untrusted(file)} {counts(own)}</p>')
        shown = [line for line in own if line.number in comments or not _only_names_its_file(line)]
        rows = _rows(shown, language_of(file or path), comments, budget)
        html.append(f'<div data-file="{escape(file[-200:])}">{rows}</div>')
    return _listing("".join(html) + rest, lines, "lines two-sided")


def text(lines: Sequence[str], language: str, comments: Comments, budget: Budget, *, start: int = 1) -> SafeString:
    kept, over = lines[: budget.rows], lines[budget.rows :]
    budget.rows -= len(kept)
    rows = [PatchLine(number, "same", f" {line}", new=number) for number, line in enumerate(kept, start)]
    return _listing(_rows(rows, language, comments, budget) + _unnumbered(over), rows, "lines")


def counts(lines: Sequence[PatchLine]) -> SafeString:
    added, removed = (sum(line.kind == kind for line in lines) for kind in ("added", "removed"))
    headers = {line.text for line in lines if line.kind == "file"} if lines[0].file == lines[-1].file else set()
    state = "New file" if "--- /dev/null" in headers else "Deleted" if "+++ /dev/null" in headers else ""
    words = f"{counted(added, 'line')} added, {removed:,} removed"
    signs = f'<b class="good">+{added:,}</b> <b class="bad">−{removed:,}</b>'
    tag = f'<span class="tag">{state}</span> ' if state else ""
    return mark_safe(f'{tag}<span class="tally" role="img" aria-label="{words}">{signs}</span>')


def _within(lines: Sequence[PatchLine], budget: Budget) -> tuple[Sequence[PatchLine], str]:
    kept, over = lines[: budget.rows], lines[budget.rows :]
    budget.rows -= len(kept)
    return kept, _unnumbered([line.text for line in over])


def _unnumbered(lines: Sequence[str]) -> str:
    if not lines:
        return ""
    words = f"This page numbers no more lines. The other {len(lines):,} follow as they were written."
    joined = "\n".join(lines)
    return f'<p class="file">{words}</p><pre>\n{escaped(joined)}</pre>'


def _listing(html: str, lines: Sequence[PatchLine], classes: str) -> SafeString:
    digits = len(str(max((max(line.old or 0, line.new or 0) for line in lines), default=0)))
    return mark_safe(f'<div class="{classes}" dir="ltr" data-digits="{min(digits, 6)}">{html}</div>')


def _only_names_its_file(line: PatchLine) -> bool:
    """Return whether a header says nothing that the file's heading does not. A rename, for one, says more."""
    if line.kind != "file" or not line.file:
        return False
    name = line.file
    return line.text in (
        f"diff --git a/{name} b/{name}",
        f"--- a/{name}",
        f"+++ b/{name}",
        f"--- {name}",
        f"+++ {name}",
    )


def _rows(lines: Sequence[PatchLine], language: str, comments: Comments, budget: Budget) -> str:
    colours, marks = _colours(lines, language, budget.highlighter), dict(_marks(lines, budget))
    groups = []
    for start in range(0, len(lines), GROUP):
        indexes = range(start, min(start + GROUP, len(lines)))
        rows = "\n".join(
            _row(lines[index], colours.get(index, ()), marks.get(index, ()), budget)
            + comments.pop(lines[index].number, "")
            for index in indexes
        )
        # The first rows of a page are near the screen anyway. A group's height is estimated to the nearest ten rows.
        is_far, budget.drawn = budget.drawn >= 2 * GROUP, budget.drawn + len(indexes)
        full = f' class="group" data-tens="{max(round(len(indexes) / 10), 1)}"' if is_far else ""
        waits = " data-uncoloured" if any(index not in colours for index in indexes) else ""
        groups.append(f"<div{full}{waits}>{rows}</div>")
    return "".join(groups)


def _is_code(line: PatchLine) -> bool:
    return line.kind in ("added", "removed", "same")


def _colours(lines: Sequence[PatchLine], language: str, highlighter: Highlighter) -> dict[int, list[Span]]:
    """Highlight the old and the new side of each hunk separately, since only then is each of them valid code."""
    colours: dict[int, list[Span]] = {}
    for is_code, group in groupby(range(len(lines)), lambda index: _is_code(lines[index])):
        hunk = list(group)
        if not is_code:
            colours |= {index: [] for index in hunk}
            continue
        # A long hunk is taken in parts, so that the budget goes to the top of the page and not to one side.
        for part in (hunk[start : start + 4 * GROUP] for start in range(0, len(hunk), 4 * GROUP)):
            has_removals = any(lines[index].kind == "removed" for index in part)
            for other in ("added", "removed") if has_removals else ("removed",):
                side = [index for index in part if lines[index].kind != other]
                spans = highlighter.spans([lines[index].text[1:] for index in side], language)
                colours.update(zip(side, spans, strict=False))
    return colours


def _marks(lines: Sequence[PatchLine], budget: Budget) -> Iterator[tuple[int, list[range]]]:
    """Pair removed lines with the added lines that follow them, and find the words that differ in each pair."""
    blocks = [list(group) for _, group in groupby(range(len(lines)), lambda index: lines[index].kind)]
    for removed, added in pairwise(blocks):
        if (lines[removed[0]].kind, lines[added[0]].kind) != ("removed", "added"):
            continue
        start = 0
        for old in removed:
            # Lines may have been inserted before the changed one, so the next few are tried too.
            for new in added[start : start + 3]:
                before, after = lines[old].text[1:], lines[new].text[1:]
                if budget.marked_pairs <= 0:
                    return
                budget.marked_pairs -= 1
                if max(len(before), len(after)) <= 2 * LONGEST_LINE and (ranges := changed_ranges(before, after)):
                    yield from zip((old, new), ranges, strict=True)
                    start = new - added[0] + 1
                    break


def _row(line: PatchLine, colours: Sequence[Span], marks: Sequence[range], budget: Budget) -> str:
    source = line.text[1:] if _is_code(line) else line.text
    if UNSEEN.search(source):
        budget.rows_with_hidden_marks -= 1
        html = escaped(source) if budget.rows_with_hidden_marks >= 0 else spelled_out(source)
    else:
        html = _painted(source, colours, marks) or "\n"
    element = _ELEMENTS.get(line.kind, "code")
    at = f' data-at="{line.number}"' if line.number else ""
    numbers = (f' data-old="{line.old}"' if line.old else "") + (f' data-new="{line.new}"' if line.new else "")
    kind = "header" if line.kind == "file" else line.kind
    return f'<div class="row {kind}"{at}><span class="gutter"{numbers}></span><{element}>{html}</{element}></div>'


def _painted(source: str, colours: Sequence[Span], marks: Sequence[range]) -> str:
    html, end = [], 0
    for mark in marks:
        html += [_coloured(source, end, mark.start, colours), "<mark>"]
        html += [_coloured(source, mark.start, mark.stop, colours), "</mark>"]
        end = mark.stop
    return "".join(html) + _coloured(source, end, len(source), colours)


def _coloured(source: str, start: int, end: int, colours: Sequence[Span]) -> str:
    html = ""
    for first, last, name in colours:
        first, last = max(first, start), min(last, end)
        if first < last:
            html += f'{escape(source[start:first])}<span class="{name}">{escape(source[first:last])}</span>'
            start = last
    return html + escape(source[start:end])
