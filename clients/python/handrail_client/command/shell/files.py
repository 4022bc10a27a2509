"""The files that a script names for reading or writing."""

import glob
import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from handrail_client.command.shell.options import values_of
from handrail_client.command.shell.reading import Command, Reading
from handrail_client.command.shell.words import GLOB, ITEM, UNKNOWN, Words, is_known, listed, program_name

MOST_FOLDERS = 64
_READERS = listed(
    ". base64 bat cat cmp comm cut diff file head hexdump less md5sum more nl od paste sha256sum sort "
    "source strings tac tail tar uniq wc xxd zip"
)
# Their first operand is a pattern or a program, unless an option gives that.
_FILTERS = frozenset(["awk", "egrep", "fgrep", "grep", "jq", "perl", "rg", "sed", "yq"])
_WRITERS = frozenset(["chmod", "chown", "mkdir", "rmdir", "shred", "tee", "touch", "truncate", "unlink"])
_COPIERS = frozenset(["cp", "install", "ln", "mv", "rsync", "scp"])


@dataclass(frozen=True)
class Access:
    path: str  # absolute or wholly unknown, and it may have markers
    writes: bool


def files_named_in(reading: Reading, folder: Path) -> Iterator[Access]:
    folders = _folders(reading, folder)
    named = [*(("read", word) for word in reading.read), *(("write", word) for word in reading.written)]
    for how, word in [*named, *(each for command in reading.commands for each in _named_by(command))]:
        # As in Claude Code, a search through whatever `find` lists does not count as reading any one file.
        if how == "read" and ITEM in word:
            continue
        for path in {found for start in folders for found in _located(word, start)}:
            yield Access(path, writes=how != "read")
            if how == "remove" and is_known(path):
                for parent, _, names in os.walk(path):
                    yield from (Access(Path(parent, name).as_posix(), writes=True) for name in names)


def files_patched_by(patch: str) -> list[str]:
    """The files in a patch for Codex's `apply_patch`."""
    return re.findall(r"^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)\s*$", patch, re.M)


def _folders(reading: Reading, folder: Path) -> set[str]:
    """Every folder that the script could be in, since any `cd` can fail or be skipped."""
    folders = {folder.as_posix()}
    for command in reading.commands:
        if command.words[0] in ("cd", "pushd"):
            target = (_operands(command.words[1:]) or ["~"])[0]
            folders |= {found for start in folders for found in _located(target, start)}
            if len(folders) > MOST_FOLDERS:
                return {UNKNOWN}
    return folders


def _located(word: str, folder: str) -> list[str]:
    word = os.path.expanduser(word)  # noqa: PTH111
    path = word if word.startswith(UNKNOWN) else posixpath.normpath(posixpath.join(folder, word))
    if GLOB in path and is_known(path.replace(GLOB, "")):
        return glob.glob(glob.escape(path).replace(GLOB, "*")) or [path.replace(GLOB, "*")]  # noqa: PTH207
    return [path]


def _named_by(command: Command) -> Iterator[tuple[str, str]]:
    name, arguments = program_name(command.words[0]), command.words[1:]
    if name == "git" and arguments[:1] in (("rm",), ("mv",)):
        name, arguments = arguments[0], arguments[1:]
    operands = _operands(arguments)
    if name in _READERS:
        yield from (("read", word) for word in operands)
    elif name in _WRITERS or name == "rm":
        yield from (("remove" if name == "rm" else "write", word) for word in operands)
    elif name in _FILTERS:
        scripts = values_of(arguments, "-e --regexp --expression") if name not in ("jq", "yq") else []
        in_place = name in ("sed", "perl", "yq") and any(
            re.match(r"-[a-zA-Z0]*i|--in-?place", each) for each in arguments
        )
        files = [word for word in operands if word not in scripts] if scripts else operands[1:]
        yield from (("write" if in_place else "read", word) for word in files)
    elif name in _COPIERS and operands:
        target = next(iter(values_of(arguments, "-t --target-directory") if name != "rsync" else []), operands[-1])
        yield "write", target
        for source in (word for word in operands if word != target):
            yield "remove" if name == "mv" else "read", source
            yield "write", f"{target}/{posixpath.basename(source.rstrip('/'))}"
    elif name == "dd":
        yield from (
            ("write" if word[0] == "o" else "read", word[3:]) for word in operands if word[:3] in ("if=", "of=")
        )
    elif name in ("curl", "wget"):
        options = "-o --output" if name == "curl" else "-O --output-document"
        yield from (("write", word) for word in values_of(arguments, options))
    elif name == "find" and "-delete" in arguments:
        yield "write", f"{operands[0] if operands else '.'}/{ITEM}"
    elif name == "apply_patch":
        patch = command.input or " ".join(arguments) or UNKNOWN
        yield from (("write", word) for word in files_patched_by(patch) or [UNKNOWN])


def _operands(arguments: Words) -> list[str]:
    return [word for word in arguments if word and not word.startswith("-")]
