"""Comparing rules such as `Edit(/deploy/**)` with a path. They are gitignore patterns, each under a folder."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from handrail_client.command.shell.words import could_match, is_known


@dataclass(frozen=True)
class Folders:
    project: Path
    current: Path
    root: Path  # where a pattern with one leading slash starts


def compiled(lines: Iterable[str]) -> GitIgnoreSpec:
    # Claude Code ignores letter case, as the usual file systems of macOS and Windows do.
    return GitIgnoreSpec.from_lines([line.lower() for line in lines], backend="simple")


class PathPattern:
    """One rule's pattern, less the `!` patterns that follow it."""

    def __init__(self, specifier: str, exceptions: Sequence[str], folders: Folders) -> None:
        is_relative = not specifier.startswith(("/", "~/"))
        lines = [f"!{_relative(each.removeprefix('!'))}" for each in exceptions if is_relative]
        self._places = [
            (_posix(folder).rstrip("/") + "/", line, compiled([line]), compiled([line, *lines]))
            for folder, line in {place for anchored in _anchored(specifier, folders) for place in _real(*anchored)}
        ]

    def matches(self, path: str) -> bool:
        if not is_known(path):
            return any(_could_be(folder, line, path.lower()) for folder, line, *_ in self._places)
        ending = "/" if os.path.isdir(path) else ""  # noqa: PTH112
        for form in {_posix(os.path.normpath(path)), _posix(os.path.realpath(path))}:
            for folder, _, alone, with_exceptions in self._places:
                if (form + ending).startswith(folder) and alone.match_file(inside := (form + ending)[len(folder) :]):
                    # As in git, an exception cannot reopen a file whose folder is matched.
                    parents = [f"{parent.as_posix()}/" for parent in Path(inside).parents][:-1]
                    if any(map(with_exceptions.match_file, [inside, *parents])):
                        return True
        return False


def _anchored(specifier: str, folders: Folders) -> list[tuple[Path, str]]:
    top = Path(folders.project.anchor)
    if specifier.startswith("//"):
        # Claude Code writes `C:\Users` as `//c/Users`.
        drive = re.match(r"//(\w)(/.*)", specifier) if top.drive else None
        return [(Path(f"{drive[1]}:/"), drive[2]) if drive else (top, specifier[1:])]
    if specifier.startswith("~/"):
        return [(Path.home(), specifier[1:])]
    if specifier.startswith("/"):
        # People also write absolute paths so, and mean them.
        return [(folders.root, specifier), *([(top, specifier)] if re.match(r"/[^*?[/]+/", specifier) else [])]
    return [(folder, _relative(specifier)) for folder in (folders.project, folders.current)]


def _relative(specifier: str) -> str:
    line = specifier.removeprefix("./")
    # In a deny rule, `secrets/**` is a folder of that name at any depth.
    return f"**/{line}" if re.fullmatch(r"[^/]+/\*\*", line) else line


def _real(folder: Path, line: str) -> Iterator[tuple[str, str]]:
    """The pattern as written, and at the place where any symbolic links in its fixed beginning lead."""
    yield str(folder), line
    yield os.path.realpath(folder), line
    if fixed := re.fullmatch(r"(?:\*\*/|/)?([^*?[\\]+)(/.+)", line):
        yield os.path.realpath(folder / fixed[1]), fixed[2]


def _could_be(folder: str, line: str, path: str) -> bool:
    glob = re.sub(r"\*\*/|\*+|\?|\[.*?\]", "*", line.lower().strip("/"))
    glob = folder + ("" if "/" in line.rstrip("/") else "*") + glob
    # A last part with no dot in it may be a folder.
    return could_match(glob, path) or ("." not in glob.rpartition("/")[2] and could_match(f"{glob}/*", path))


def _posix(path: str) -> str:
    return Path(path).as_posix().lower()
