"""Codex's `apply_patch` format, which has no line numbers. Applying it in memory gives a diff that has them."""

import re
from dataclasses import dataclass, field


@dataclass
class Hunk:
    anchor: str = ""  # a line, such as a function's first, that comes before the change
    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    is_at_end: bool = False


@dataclass
class FilePatch:
    verb: str  # Add, Update or Delete
    path: str
    moved_to: str = ""
    hunks: list[Hunk] = field(default_factory=list)

    def applied_to(self, text: str | None) -> str | None:
        """Raises ValueError unless every hunk fits exactly. Codex would also try a looser match."""
        if self.verb == "Delete":
            return None
        lines = text.removesuffix("\n").split("\n") if text and self.verb == "Update" else []
        start = 0
        for hunk in self.hunks:
            if hunk.anchor:
                start = [line.strip() for line in lines].index(hunk.anchor, start) + 1
            if hunk.old:
                start = _find(hunk.old, lines, max(len(lines) - len(hunk.old), start) if hunk.is_at_end else start)
                lines[start : start + len(hunk.old)] = hunk.new
                start += len(hunk.new)
            else:
                lines += hunk.new
        return "".join(f"{line}\n" for line in lines)


def read(patch: str) -> list[FilePatch]:
    """Raises ValueError or IndexError for a line that has no place in the format."""
    files: list[FilePatch] = []
    for line in patch.strip().replace("\r\n", "\n").split("\n"):
        if header := re.fullmatch(r"\*\*\* (Add|Update|Delete) File: *(.+?)\s*", line):
            files.append(FilePatch(header[1], header[2]))
        elif line.startswith("*** Move to:"):
            files[-1].moved_to = line.partition(":")[2].strip()
        elif line.strip() == "*** End of File":
            files[-1].hunks[-1].is_at_end = True
        elif line.startswith("@@"):
            files[-1].hunks.append(Hunk(line[2:].strip()))
        elif line[:1] in ("+", "-", " ", ""):
            hunks = files[-1].hunks = files[-1].hunks or [Hunk()]
            hunks[-1].old += [] if line.startswith("+") else [line[1:]]
            hunks[-1].new += [] if line.startswith("-") else [line[1:]]
        elif line.strip() not in ("*** Begin Patch", "*** End Patch"):
            raise ValueError(f"This line is not part of a patch: {line}")
    return files


def _find(wanted: list[str], lines: list[str], start: int) -> int:
    while lines[(start := lines.index(wanted[0], start)) : start + len(wanted)] != wanted:
        start += 1
    return start
