"""Renders commands, files and diffs as code blocks."""

import re

from django.utils.safestring import SafeString, mark_safe

from handrail.rendering.folding import fold, size_of, split
from handrail.rendering.text import escaped

ROWS = 20
MOST_LINES = 5_000
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_OPTION = re.compile(r"(?<= )--?\w{1,12}")
_DIFF = re.compile(r"^(?:@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@|diff --git |\*\*\* Begin Patch)", re.MULTILINE)


def is_diff(text: str) -> bool:
    return bool(_DIFF.search(text))


def code(text: str, *, diff: bool = False, whole: bool = False) -> SafeString:
    """Render a code block, folded if long unless `whole`. A diff keeps its + and -, so it never relies on colour."""
    diff = diff or is_diff(text)
    first, rest = (text, "") if whole else split(text, ROWS)
    more = fold(_block(rest, diff), holds=size_of(rest), source=rest) if rest else ""
    return mark_safe(f'<div class="listing">{_block(first, diff)}{more}</div>')


def _block(text: str, diff: bool) -> str:
    if text.count("\n") > MOST_LINES:
        return f'<pre dir="ltr"><span class="whole">{escaped(text)}</span></pre>'
    # Each line gets its own element so that a wrapped line can be indented, and is not mistaken for two lines.
    lines = _LINE.findall(text)
    marked = _diff_lines(lines) if diff else [f"<span>{_unbroken(line)}</span>" for line in lines]
    return f'<pre dir="ltr">{"".join(marked)}</pre>'


def _unbroken(line: str) -> str:
    """Escape a line and keep its options from wrapping, because `--force` broken as `-- force` means something else."""
    return _OPTION.sub(r'<span class="unbroken">\g<0></span>', escaped(line), count=20)


def _diff_lines(lines: list[str]) -> list[str]:
    # `---` and `+++` name files only just before a hunk. Elsewhere they are lines that remove `--` or add `++`.
    names = {
        place
        for index in range(len(lines) - 2)
        if (lines[index][:4], lines[index + 1][:4], lines[index + 2][:2]) == ("--- ", "+++ ", "@@")
        for place in (index, index + 1)
    }
    marked = []
    for index, line in enumerate(lines):
        heads = index in names or line.startswith(("@@", "diff --git ", "*** "))
        element = "b" if heads else {"+": "ins", "-": "del"}.get(line[0], "span")
        marked.append(f"<{element}>{escaped(line)}</{element}>")
    return marked
