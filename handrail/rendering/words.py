"""Word-level comparison of two versions of a text."""

import re
from itertools import accumulate

from handrail.rendering.text import escaped

MOST_WORDS = 4_000
_WORD = re.compile(r"\w+|\r\n|.", re.DOTALL)
Ranges = tuple[list[range], list[range]]  # the characters that differ, in the old text and in the new


def marked_changes(before: str, after: str, elements: tuple[str, str] = ("del", "ins")) -> tuple[str, str] | None:
    """Return both texts as HTML with the differing words marked, or None if they are too long to compare."""
    if (ranges := _differences(before, after)) is None:
        return None
    return marked(before, ranges[0], elements[0]), marked(after, ranges[1], elements[1])


def changed_ranges(before: str, after: str) -> Ranges | None:
    """Return where two lines differ, or None if they have too little in common for marks to help."""
    ranges = _differences(before, after)
    if ranges is None:
        return None
    shorter = min(before, after, key=len)
    kept = len(before.lstrip()) - sum(map(len, ranges[0]))
    is_respaced = before.strip() == after.strip()
    return ranges if is_respaced or 2 * kept >= len(shorter.lstrip()) > 0 else None


def _differences(before: str, after: str) -> Ranges | None:
    from rapidfuzz.distance import Indel

    old, new = _WORD.findall(before), _WORD.findall(after)
    if max(len(old), len(new)) > MOST_WORDS:
        return None
    numbers = {word: number for number, word in enumerate({*old, *new})}
    blocks = Indel.opcodes([numbers[word] for word in old], [numbers[word] for word in new]).as_matching_blocks()
    old_places, new_places = (list(accumulate(map(len, words), initial=0)) for words in (old, new))
    removed, added, old_end, new_end = [], [], 0, 0
    for block in blocks:
        is_a_space = old[block.a : block.a + block.size] == [" "]
        # Ignore a match that is only a space, which would chop a changed phrase into single words.
        if is_a_space and block.a > 0 and block.a + 1 < len(old) and block.b + 1 < len(new):
            continue
        removed.append(range(old_places[old_end], old_places[block.a]))
        added.append(range(new_places[new_end], new_places[block.b]))
        old_end, new_end = block.a + block.size, block.b + block.size
    return list(filter(None, removed)), list(filter(None, added))


def marked(text: str, ranges: list[range], element: str) -> str:
    html, end = "", 0
    for part in ranges:
        html += f"{escaped(text[end : part.start])}<{element}>{escaped(text[part.start : part.stop])}</{element}>"
        end = part.stop
    return html + escaped(text[end:])
