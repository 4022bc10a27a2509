"""Check that an action's artifacts show what its arguments would do.

An artifact is the sender's account, and the arguments are what runs. A card may fold an argument away only if this
module finds that an artifact says the same.
"""

from collections.abc import Sequence
from typing import Any

from handoffs.compare.diffs import CONTEXT, MAX_LINES
from handoffs.compare.patched_files import FilePatch, files_in, runs_of
from handoffs.compare.patches import lines_of

OLD_AND_NEW = (("old_string", "new_string"), ("old_str", "new_str"), ("old_text", "new_text"))


def arguments_shown(arguments: Any, *, texts: Sequence[str], diffs: Sequence[str]) -> set[str]:
    """Return the names of the arguments whose whole effect can be read in these artifacts' contents."""
    if not isinstance(arguments, dict):
        return set()
    # A line's closing carriage return is not displayed, so an argument that has one is never left to an artifact.
    given = {name: text for name, text in arguments.items() if isinstance(text, str) and "\r" not in text}
    contents = {*texts, *diffs}
    shown = {name for name, text in given.items() if "\n" in text and text in contents}
    files = files_in(diffs[0]) if len(diffs) == 1 and diffs[0].count("\n") <= MAX_LINES else None
    if not files or len(files) > 1:
        return shown
    [patch] = files.values()
    if given.get("content") and _writes(patch, given["content"]):
        shown.add("content")
    for old, new in OLD_AND_NEW:
        # With `replace_all` the diff could leave out some of the places, and the server does not have the file.
        is_one_edit = given.get(old) and new in given and not arguments.get("replace_all")
        if is_one_edit and _replaces(patch, given[old], given[new]):
            shown |= {old, new}
    return shown


def _writes(patch: FilePatch, content: str) -> bool:
    runs = runs_of(patch.base, patch.added)
    if len(runs) != 1 or runs[0].start != 1:
        return False
    return [line.text for line in patch.applied(patch.base, runs)[0]] == lines_of(content)


def _replaces(patch: FilePatch, old: str, new: str) -> bool:
    changes, old_lines = [*patch.added, *patch.removed], old.split("\n")
    if not changes or len(old_lines) > MAX_LINES:
        return False
    # The old text may reach beyond the lines that the diff shows, so it is laid over the file to fill in the rest.
    pairs = enumerate(zip(old_lines, new.split("\n"), strict=False))
    same = next((index for index, (was, now) in pairs if was != now), min(old.count("\n"), new.count("\n")))
    likely = min(changes) - same
    for start in range(max(likely - CONTEXT, 1), likely + CONTEXT + 1):
        base = dict(enumerate(old_lines, start)) | patch.base
        runs = runs_of(base, patch.added)
        if len(runs) == 1:
            before = "".join(f"{base[position]}\n" for position in sorted(base))
            after = "".join(f"{line.text}\n" for line in patch.applied(base, runs)[0])
            if old in before and before.replace(old, new, 1) == after:
                return True
    return False
