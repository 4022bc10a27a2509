"""What a push would change on the remote, as a diff for each file."""

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from handrail_client.records import Json

MOST_BYTES = 1_000_000
MOST_FILES = 200
MOST_NAMED = 1_000
# The user's settings must not change what the reviewer is shown.
_SETTINGS = ("core.quotePath=false", f"core.attributesFile={os.devnull}", "core.fsmonitor=", "diff.context=3")
_GIT = ("git", "--no-replace-objects", *(word for setting in _SETTINGS for word in ("-c", setting)))
_PLAIN = ("--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/")
_WHOLE = ("--find-renames", "--submodule=short", "--ignore-submodules=none", "-O/dev/null")


def artifacts_of(ranges: Sequence[tuple[str, str, str]]) -> list[Json]:
    """Each range is a ref, with the commit or tree before and the commit after. Files that are left out are named."""
    artifacts: list[Json] = []
    left_out, room = [], MOST_BYTES
    for ref, old, new in ranges:
        for name, diff in _files(old, new):
            path = f"{ref}: {name}" if len(ranges) > 1 else name
            if diff is None:
                left_out.append(f"Changed, but git could not show it: {path}\n")
            elif (size := len(json.dumps(diff))) > room or len(artifacts) == MOST_FILES:
                left_out.append(f"Changed, but too much to show: {path}\n")
            else:
                artifacts.append({"path": path, "type": "diff", "content": diff})
                room -= size
    if not left_out:
        return artifacts
    named = "".join(left_out[:MOST_NAMED])
    return [{"path": f"Files that are not shown ({len(left_out)})", "type": "diff", "content": named}, *artifacts]


def _files(old: str, new: str) -> Iterator[tuple[str, str | None]]:
    """Each file's name and diff. The diff is None if git fails, for example because an object is missing."""
    command = [*_GIT, "diff", *_PLAIN, *_WHOLE]
    with TemporaryDirectory() as empty:
        env = _without_attributes(empty)
        # The names are asked for separately, since a diff's header does not say where one ends and the next begins.
        listing = [*command, "--name-status", "-z", old, new, "--"]
        listed = subprocess.run(listing, stdout=subprocess.PIPE, cwd=empty, env=env)
        if listed.returncode:
            yield f"everything from {old} to {new}", None
            return
        with subprocess.Popen([*command, old, new, "--"], stdout=subprocess.PIPE, cwd=empty, env=env) as git:
            diffs, fields = _diffs(git), iter(listed.stdout.split(b"\0")[:-1])
            for status in fields:
                *_, name = islice(fields, 2 if status.startswith(b"R") else 1)  # A rename gives the old name first.
                # A file that becomes a link, or the reverse, is shown as one that goes and one that comes.
                own = list(islice(diffs, wanted := 2 if status == b"T" else 1))
                yield _shown(name), "".join(own) if len(own) == wanted else None


def _without_attributes(empty: str) -> dict[str, str]:
    """An environment in which git finds no `.gitattributes`, where `-diff` would pass any file off as binary."""
    found = subprocess.run(["git", "rev-parse", "--absolute-git-dir"], stdout=subprocess.PIPE)
    return os.environ | {
        "GIT_DIR": os.fsdecode(found.stdout.removesuffix(b"\n")),
        "GIT_WORK_TREE": empty,
        "GIT_INDEX_FILE": str(Path(empty, "index")),
        "GIT_ATTR_NOSYSTEM": "1",
    }


def _diffs(git: "subprocess.Popen[bytes]") -> Iterator[str]:
    """Split git's output at each header. A diff stops growing once it is too large to send."""
    diff = bytearray()
    for line in git.stdout or ():
        if diff and line.startswith(b"diff --git "):
            yield _text(diff)
            diff = bytearray()
        if len(diff) <= MOST_BYTES:
            diff += line
    if diff and git.wait() == 0:
        yield _text(diff)


def _shown(name: bytes) -> str:
    """The name itself or, if it could be taken for another, the name in quotes and with escapes."""
    text = name.decode(errors="surrogateescape")
    return text if text.isprintable() and text == text.strip() and text[0] not in "'\"" else repr(text)


def _text(data: bytes | bytearray) -> str:
    return data.decode(errors="replace").replace("\0", "\ufffd")
