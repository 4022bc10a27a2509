"""Work out what a file would contain after a diff, as far as the diff itself shows the file."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from handoffs.compare.patches import PatchLine, read_patch

_BLOB_IDS = re.compile(r"index [0-9a-f]+\.\.[0-9a-f]+(?: \d+)?")


class CodeLine(NamedTuple):
    text: str
    place: int  # its number in the changed file
    number: int  # its number in the text of the diff, or 0 if the diff does not show it


@dataclass
class FilePatch:
    """The part of a diff that changes one file. Positions are line numbers of the file before the change."""

    lines: list[PatchLine] = field(default_factory=list)
    original: dict[int, PatchLine] = field(default_factory=dict)  # the lines that it keeps or removes
    added: dict[int, list[PatchLine]] = field(default_factory=dict)  # by the position that they are inserted before

    @property
    def base(self) -> dict[int, str]:
        """The lines of the unchanged file that the diff shows."""
        return {position: line.text[1:] for position, line in self.original.items()}

    @property
    def removed(self) -> set[int]:
        return {position for position, line in self.original.items() if line.kind == "removed"}

    @property
    def headers(self) -> list[str]:
        """What it says besides the code, such as a rename or a new mode. Timestamps and blob ids are left out."""
        return [
            line.text.partition("\t")[0] if line.kind == "file" else line.text
            for line in self.lines
            if line.kind in ("file", "other") and not _BLOB_IDS.fullmatch(line.text)
        ]

    def moved(self, by: int) -> "FilePatch":
        original = {position + by: line for position, line in self.original.items()}
        return FilePatch(self.lines, original, {position + by: lines for position, lines in self.added.items()})

    def applied(self, base: dict[int, str], runs: list[range]) -> list[list[CodeLine]]:
        """Return the changed code for each run of positions. `base` may know more of the file than this diff does."""
        code: list[list[CodeLine]] = []
        growth = 0
        for run in runs:
            code.append([])
            for position in run:
                for added in self.added.get(position, ()):
                    code[-1].append(CodeLine(added.text[1:], position + growth, added.number))
                    growth += 1
                line = self.original.get(position)
                if line and line.kind == "removed":
                    growth -= 1
                elif position in base:
                    code[-1].append(CodeLine(base[position], position + growth, line.number if line else 0))
        return code


def files_in(content: str) -> dict[str, FilePatch] | None:
    """Split a diff by file. Return None if its line numbers are missing or contradict each other."""
    files: dict[str, FilePatch] = defaultdict(FilePatch)
    growth: dict[str, int] = defaultdict(int)
    reached: dict[str, int] = defaultdict(int)
    for line in read_patch(content):
        patch = files[line.file]
        patch.lines.append(line)
        if line.kind not in ("added", "removed", "same"):
            continue
        position = line.new - growth[line.file] if line.new else line.old
        if not position or position <= reached[line.file] or line.old not in (None, position):
            return None
        if line.kind == "added":
            patch.added.setdefault(position, []).append(line)
        else:
            patch.original[position] = line
        reached[line.file] = position - (line.kind == "added")
        growth[line.file] += {"added": 1, "removed": -1, "same": 0}[line.kind]
    return dict(files)


def runs_of(base: dict[int, str], insertions: Iterable[int]) -> list[range]:
    """Group the positions that are known into runs with no unknown line inside."""
    runs: list[range] = []
    for position in sorted({*base, *insertions}):
        if position - 1 in base:
            runs[-1] = range(runs[-1].start, position + 1)
        else:
            runs.append(range(position, position + 1))
    return runs
