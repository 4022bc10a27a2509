"""Read a unified diff line by line. No line is ever dropped: one that fits no pattern is kept as `other`."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
# Git quotes a name with unusual characters as C does, with each byte that is not ASCII in octal. A name with a line
# break or another control character is left in its quotes.
_QUOTED = re.compile(r'"(?:[^"\\\ud800-\udfff]|\\[t"\\]|\\[23][0-7]{2})*"')


class PatchLine(NamedTuple):
    number: int  # in the text of the diff, from 1
    kind: Literal["file", "hunk", "added", "removed", "same", "other"]
    text: str  # the whole line, with its leading sign
    file: str = ""  # the file that it belongs to, if the diff names one
    old: int | None = None  # its number in the file before the change
    new: int | None = None  # its number in the file after the change


def lines_of(content: str) -> list[str]:
    """Split an artifact's content as comments count it. `splitlines` would also split at hidden characters."""
    return [line.removesuffix("\r") for line in content.removesuffix("\n").split("\n")] if content else []


def read_patch(content: str) -> Iterator[PatchLine]:
    lines, file = lines_of(content), ""
    old = new = old_left = new_left = 0
    for index, text in enumerate(lines):
        number, sign = index + 1, text[:1]
        # Inside a hunk the counts decide, since a removed line can itself begin with `--`.
        if sign == "-" and old_left:
            yield PatchLine(number, "removed", text, file, old=old)
            old, old_left = old + 1, old_left - 1
        elif sign == "+" and new_left:
            yield PatchLine(number, "added", text, file, new=new)
            new, new_left = new + 1, new_left - 1
        elif sign in (" ", "") and old_left and new_left:
            yield PatchLine(number, "same", text, file, old, new)
            old, new, old_left, new_left = old + 1, new + 1, old_left - 1, new_left - 1
        elif hunk := _HUNK.match(text):
            old, old_left, new, new_left = (int(part or 1) for part in hunk.groups())
            yield PatchLine(number, "hunk", text, file)
        elif text.startswith("--- ") and number < len(lines) and lines[number].startswith("+++ "):
            file, old_left, new_left = _name(lines[number][4:]) or _name(text[4:]), 0, 0
            yield PatchLine(number, "file", text, file)
        elif text.startswith("+++ ") and index and lines[index - 1].startswith("--- "):
            yield PatchLine(number, "file", text, file)
        elif text.startswith("diff --git "):
            file, old_left, new_left = _name_in_git_header(text), 0, 0
            yield PatchLine(number, "file", text, file)
        elif sign in ("+", "-"):
            # A diff that a model wrote by hand often has wrong counts, or none.
            yield PatchLine(number, "added" if sign == "+" else "removed", text, file)
        else:
            yield PatchLine(number, "other", text, file)


def _name_in_git_header(header: str) -> str:
    """Two names follow `diff --git`. They may hold spaces, but are the same unless the file was renamed."""
    names = header.removeprefix("diff --git ")
    first, second = names[: len(names) // 2], names[len(names) // 2 + 1 :]
    if _name(first) == _name(second):
        return _name(second)
    return _name(names[max(names.rfind(" b/"), names.rfind(' "b/')) + 1 :])


def _name(given: str) -> str:
    name = given.partition("\t")[0].strip()
    if _QUOTED.fullmatch(name):
        name = name[1:-1].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
    return "" if name == "/dev/null" else re.sub(r"^[ab]/", "", name)
