"""Reads the import files that hold one document each: a Markdown note, a YAML handoff, or a folder of notes."""

import os
from collections.abc import Iterator
from pathlib import Path

from handoffs.document import Document
from handoffs.errors import Unreadable
from handoffs.parsing.documents import read_document
from handoffs.parsing.formats import Format, declared_format
from handoffs.parsing.text import decode, open_text
from handoffs.parsing.values import MAX_BYTES

# These hold other people's Markdown, or none.
_SKIPPED_FOLDERS = frozenset({".git", ".hg", ".svn", ".venv", "venv", "node_modules", "site-packages"})


def is_one_document(path: Path, name: str) -> bool:
    """Return whether a file is Markdown or YAML, by its name or else by starting with a heading or front matter."""
    if declared := declared_format("", name):
        return declared is not Format.JSON
    if name.lower().endswith((".jsonl", ".ndjson")):
        return False
    try:
        with open_text(path) as file:
            return file.read(1000).lstrip("\ufeff \t\r\n").startswith(("#", "---"))
    except UnicodeError:
        return False  # the JSON reader names the line with the bad bytes


def read_one(path: Path, name: str) -> Document:
    return read_document(_bytes_of(path), filename=name)


def read_folder(folder: Path) -> Iterator[tuple[str, Document | None]]:
    """Yield the name and the document of each Markdown file in a folder, in order of path. An empty file has none."""
    paths = sorted(_notes_in(folder))
    if not paths:
        raise Unreadable("empty", "The folder has no Markdown files (.md or .markdown).")
    for path in paths:
        name = path.relative_to(folder).as_posix()
        try:
            raw = _bytes_of(path)
            document = read_document(raw, filename=name) if decode(raw).strip() else None
        except Unreadable as error:
            raise Unreadable(error.code, f"{name}: {error.message}") from None
        yield name, document


def _notes_in(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise Unreadable("cannot_open", f"Cannot read {error.filename}: {error.strerror}.")

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if name not in _SKIPPED_FOLDERS]
        paths = (Path(parent, name) for name in files if declared_format("", name) is Format.MARKDOWN)
        # A link could lead to any file, and macOS writes a binary `._NAME` beside each file on some disks.
        yield from (path for path in paths if path.is_file() and not (path.is_symlink() or path.name.startswith("._")))


def _bytes_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Unreadable("cannot_open", f"Cannot read it: {error.strerror}.") from None
    if len(raw) > MAX_BYTES:
        raise Unreadable("too_large", "It is over the 2 MB limit for one handoff.")
    return raw
