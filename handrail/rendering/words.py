"""Word-level comparison of two versions of a text."""

import re

from handrail.rendering.text import escaped

MOST_WORDS = 4_000
_WORD = re.compile(r"\w+|\r\n|.", re.DOTALL)


def marked_changes(before: str, after: str, elements: tuple[str, str] = ("del", "ins")) -> tuple[str, str] | None:
    """Return both texts as HTML with the differing words marked, or None if they are too long to compare."""
    from rapidfuzz.distance import Indel

    old, new = _WORD.findall(before), _WORD.findall(after)
    if max(len(old), len(new)) > MOST_WORDS:
        return None
    numbers = {word: number for number, word in enumerate({*old, *new})}
    blocks = Indel.opcodes([numbers[word] for word in old], [numbers[word] for word in new]).as_matching_blocks()
    removed, added, old_end, new_end = [], [], 0, 0
    for block in blocks:
        same = "".join(old[block.a : block.a + block.size])
        # Ignore a match that is only a space, which would chop a changed phrase into single words.
        if same == " " and block.a > 0 and block.a + 1 < len(old) and block.b + 1 < len(new):
            continue
        removed += [_within(elements[0], old[old_end : block.a]), escaped(same)]
        added += [_within(elements[1], new[new_end : block.b]), escaped(same)]
        old_end, new_end = block.a + block.size, block.b + block.size
    return "".join(removed), "".join(added)


def _within(element: str, words: list[str]) -> str:
    return f"<{element}>{escaped(''.join(words))}</{element}>" if words else ""
