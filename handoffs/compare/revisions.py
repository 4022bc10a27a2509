"""Compare an artifact with the version that a reviewer saw before.

Two diffs are compared by the code that each would produce. A diff of their texts would mostly show moved headers.
"""

from collections import Counter
from dataclasses import dataclass, field

from handoffs.compare.diffs import CONTEXT, MAX_LINES
from handoffs.compare.patched_files import CodeLine, FilePatch, files_in, runs_of
from handoffs.compare.patches import PatchLine, lines_of

GAP = "⋯"


@dataclass
class Revision:
    # The differences, as a diff. A line's `number` is its place in the newer artifact, or 0 if it is not in it.
    lines: list[PatchLine] = field(default_factory=list)
    changed: set[int] = field(default_factory=set)  # the numbers of the older artifact's lines that were changed


def between_texts(before: str, after: str) -> Revision | None:
    """Return None if the texts are too long to compare."""
    if _too_long(before, after):
        return None
    old, new = ([CodeLine(text, n, n) for n, text in enumerate(lines_of(side), 1)] for side in (before, after))
    revision = Revision()
    _compare(old, new, "", revision)
    return revision


def between_patches(before: str, after: str) -> Revision | None:
    """Return None if the diffs are too long, or do not show that they change the same code."""
    if _too_long(before, after) or (old := files_in(before)) is None or (new := files_in(after)) is None:
        return None
    revision = Revision()
    for file in new | old:
        if file not in old:
            revision.lines += new[file].lines
            continue
        later = new.get(file, FilePatch())
        earlier = _aligned(old[file], later) if file in new else old[file]
        # A new mode or name is not code, so the comparison would hide it.
        if earlier is None or (file in new and earlier.headers != later.headers):
            return None
        base = earlier.base | later.base
        runs = runs_of(base, [*earlier.added, *later.added])
        for was, now in zip(earlier.applied(base, runs), later.applied(base, runs), strict=True):
            _compare(was, now, file, revision)
        revision.changed |= {earlier.original[position].number for position in earlier.removed - later.removed}
    return revision


def _too_long(*texts: str) -> bool:
    return any(text.count("\n") > MAX_LINES for text in texts)


def _aligned(earlier: FilePatch, later: FilePatch) -> FilePatch | None:
    """Renumber the earlier diff to fit the later one, since an edit in between may have moved the code."""
    old, new = earlier.base, later.base
    if not old and not new:
        return earlier
    places = {text: position for position, text in new.items() if text.strip()}
    offsets = Counter(places[text] - position for position, text in old.items() if text in places)
    for offset in (0, *(offset for offset, count in offsets.most_common(1) if count >= CONTEXT)):
        shared = [text == new[position + offset] for position, text in old.items() if position + offset in new]
        if shared and all(shared):
            return earlier.moved(offset)
    return None


def _compare(old: list[CodeLine], new: list[CodeLine], file: str, revision: Revision) -> None:
    from rapidfuzz.distance import Indel

    numbers: dict[str, int] = {}
    sides = [[numbers.setdefault(line.text, len(numbers)) for line in side] for side in (old, new)]
    lines: list[PatchLine] = []
    old_end = new_end = 0
    for block in Indel.opcodes(*sides).as_matching_blocks():
        gone, came = old[old_end : block.a], new[new_end : block.b]
        old_end, new_end = block.a + block.size, block.b + block.size
        revision.changed |= {line.number for line in gone if line.number}
        lines += [PatchLine(0, "removed", f"-{line.text}", file, old=line.place) for line in gone]
        lines += [PatchLine(line.number, "added", f"+{line.text}", file, new=line.place) for line in came]
        for was, now in zip(old[block.a : old_end], new[block.b : new_end], strict=True):
            lines.append(PatchLine(now.number, "same", f" {now.text}", file, was.place, now.place))
    changes = [index for index, line in enumerate(lines) if line.kind != "same"]
    shown = {index + step for index in changes for step in range(-CONTEXT, CONTEXT + 1)} & set(range(len(lines)))
    for index in sorted(shown):
        if index - 1 not in shown and revision.lines and revision.lines[-1].file == file:
            revision.lines.append(PatchLine(0, "hunk", GAP, file))
        revision.lines.append(lines[index])
